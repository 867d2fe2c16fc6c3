"""Find how a user's model wants to be called, by trying the usual ways on a few samples.

A way counts only if the answer has the right shape and does not depend on the rest of its batch,
which is how a wrong order of axes shows when nothing raises.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from spanbench.calling.candidates import HOW_TO_STATE, candidates
from spanbench.calling.conventions import Convention
from spanbench.calling.failures import BadAnswer, MixesSamples, WrongShape, is_out_of_memory
from spanbench.calling.user_models import UserModel
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import POINTS, ROWS
from spanbench.errors import InputError, describe, tell
from spanbench.words import listed

_SAME = 1e-4  # two answers that differ by less than this, of their size, differ by rounding
_NOISY_CALLS = 5  # to measure the scatter of a model that samples its answer
Failure = tuple[Convention, Exception]


def find_convention(
    make: Callable[[], UserModel], template: Dataset, *, is_mesh: bool = False
) -> Convention:
    """`make` gives the model for each try, since a failed one may leave its mark on a module.

    `template` is any set with the layouts that the model was trained on. If `is_mesh`, each sample
    has its own points, and the model gets one at a time.
    """
    first, probe = make(), _probe(template)
    passed: list[tuple[Convention, UserModel]] = []
    failures: list[Failure] = []
    for group in candidates(first, template, is_mesh=is_mesh):
        for convention in group:
            if passed and not _is_rival(convention, *passed[0], template):
                continue
            model = make()
            try:
                check_independence(convention, model, probe)
            except Exception as error:
                if is_out_of_memory(error):
                    raise
                failures.append((convention, error))
            else:
                passed.append((convention, model))
        if passed:
            found = _choose([convention for convention, _ in passed], passed[0][1], probe)
            _announce(found, first, template)
            return found
        if any(isinstance(error, MixesSamples | BadAnswer) for _, error in failures):
            break  # it ran, so the type of array was not at fault
    raise _refusal(failures, first, probe)


def check_independence(convention: Convention, model: UserModel, template: Dataset) -> None:
    """Half of a batch is changed, and the other half's answers must stay."""
    if convention.one_at_a_time:
        convention.answers(model, template.subset([0]))
        return
    probe = _probe(template)
    u = convention.answers(model, probe)
    noise = _noise(convention, model, probe, u)
    for changed, kept in itertools.permutations([slice(0, None, 2), slice(1, None, 2)]):
        again = convention.answers(model, _with_others(probe, changed))
        change = _distance(again[kept], u[kept], probe)
        if change > max(_SAME, 10 * noise):
            raise MixesSamples(
                f"given {convention.described(template)}, the model's answer to one input changes "
                f"by {change:.1%} with the other inputs of its batch. If it takes other axes, "
                f"{HOW_TO_STATE}. If it normalizes by the batch, give it fixed statistics"
            )


def _noise(convention: Convention, model: UserModel, probe: Dataset, u: np.ndarray) -> float:
    """How far two answers to the same inputs lie apart."""
    noise = _distance(convention.answers(model, probe), u, probe)
    if noise <= _SAME:
        return noise
    tell("The model's answer changes from call to call. One answer to each input is scored.")
    more = [_distance(convention.answers(model, probe), u, probe) for _ in range(_NOISY_CALLS)]
    return max(noise, *more)


def _probe(template: Dataset) -> Dataset:
    """A few samples. No other axis has their number, so no two axes can be taken for each other."""
    layout_f, layout_u = template.layout_f, template.layout_u
    sizes = {*layout_f.shape(0), *layout_f.grid.shape, *layout_u.grid.shape, *template.channels}
    count = min({7, 9, 11, 13, 15} - sizes - {len(template.parameters)}, default=17)
    return template.subset(np.linspace(0, template.count - 1, count).astype(int))


def _with_others(probe: Dataset, changed: slice) -> Dataset:
    """The probe with other inputs in the rows `changed`."""
    f, parameters = probe.f.copy(), {name: v.copy() for name, v in probe.parameters.items()}
    f[changed] = np.roll(f, 1, axis=0)[changed] / 2
    for values in parameters.values() if probe.is_table else ():
        values[changed] = np.roll(values, 1)[changed]
    return replace(probe, f=f, parameters=parameters)


def _is_flat(convention: Convention, template: Dataset) -> bool:
    """Whether it flattens loaded data, which has axes of its own."""
    is_loaded = (template.layout_u if template.is_table else template.layout_f).axes != ROWS
    return is_loaded and (convention.is_flattened or convention.axes == ROWS)


def _is_rival(other: Convention, found: Convention, model: UserModel, template: Dataset) -> bool:
    """Whether `other` may pass too, and mean something else.

    Flat rows have two possible orders. And a module with no layer of a fixed size may run on
    several layouts of a scalar field.
    """
    if replace(other, axes=found.axes, is_flattened=found.is_flattened) != found:
        return False
    if _is_flat(found, template) or _is_flat(other, template):
        return _is_flat(found, template)
    if found.axes == ROWS and (not model.is_module or len(template.layout_f.grid.shape) == 1):
        return False
    return POINTS not in other.axes and template.channels[0] == 1


def _choose(passed: list[Convention], model: UserModel, probe: Dataset) -> Convention:
    """On a wrong layout, a module takes an axis of length 1 for one of the grid's.

    A change at one point then reaches fewer others. If that does not settle it, the user must.
    """
    if len(passed) == 1:
        return passed[0]
    u = [each.answers(model, probe) for each in passed]
    if _is_flat(passed[0], probe):  # the right order is the one that fits the true solutions
        misses = [np.linalg.norm(each - probe.u) if probe.is_solved else 0 for each in u]
        return passed[int(np.argmin(misses))]
    nudged = replace(probe, f=probe.f.copy())
    nudged.f[:, np.abs(probe.f).mean(axis=0).argmax()] *= 1.1
    noise = _noise(passed[0], model, probe, u[0])
    reach = [np.sum(each.answers(model, nudged) != u[n]) for n, each in enumerate(passed)]
    best = 0 if passed[0].axes == ROWS else int(np.argmax(reach))
    for index, other in enumerate(passed):
        is_as_likely = passed[best].axes == ROWS or reach[index] == reach[best]
        if is_as_likely and _distance(u[index], u[best], probe) > max(_SAME, 10 * noise):
            raise InputError(
                f"the model takes both {passed[best].described(probe)} and "
                f"{other.described(probe)}, and answers them differently: {HOW_TO_STATE}"
            )
    return passed[best]


def _distance(found: np.ndarray, expected: np.ndarray, probe: Dataset) -> float:
    """Relative, and for named outputs each on its own scale.

    What is not finite is left to be scored as the failure that it is.
    """
    is_finite = np.isfinite(found) & np.isfinite(expected)
    found, expected = np.where(is_finite, found, 0), np.where(is_finite, expected, 0)
    size = np.abs(expected).max(axis=0 if probe.layout_u.grid.size == 1 else None)
    return float((np.abs(found - expected) / np.where(size > 0, size, 1)).max())


def _announce(found: Convention, model: UserModel, template: Dataset) -> None:
    """Print what was inferred, unless it is the plainest reading."""
    if template.is_table:
        tell(f"The model gets {found.described(template)}.")
    elif (
        found.axes not in ((), ROWS)
        or found.is_flattened
        or found.points
        or found.array_type != model.array_types[0]
    ):
        tell(f"The model gets {found.described(template)}. To overrule that, {HOW_TO_STATE}.")
    if _is_flat(found, template) and not model.axes:
        order = "the data's own axes" if found.is_flattened else "the data's `u`"
        tell(f"The model gives a flat row for each sample, read in the order of {order}.")
    told = {*found.binding.parameters.values(), *found.columns.values()}
    for name in template.parameters:
        if name not in told:
            tell(f"The model has no argument {name}, so it is not told that parameter.")


def _refusal(failures: list[Failure], model: UserModel, probe: Dataset) -> Exception:
    """From the try that got furthest. If the model raised in every try, its own exception."""
    for kind in (MixesSamples, BadAnswer):
        for convention, error in failures:
            if isinstance(error, kind):
                return error if kind is MixesSamples else _bad_answer(convention, error, probe)
    errors = [error for _, error in failures]
    # A function around a torch module meets NumPy's arrays first, and then the tensors it wants.
    telling = [error for error in errors if not isinstance(error, TypeError | AttributeError)]
    error = telling[0] if telling and model.modules else errors[0]
    others = {describe(e)[:200]: c for c, e in reversed(failures) if describe(e) != describe(error)}
    for text, convention in list(others.items())[:-4:-1]:
        error.add_note(f"Given {convention.described(probe)}, it raised {text}")
    if advice := _advice(failures[0][0], probe):
        error.add_note(advice)
    return error


def _bad_answer(convention: Convention, error: Exception, probe: Dataset) -> InputError:
    count, layout_u = 1 if convention.one_at_a_time else probe.count, probe.layout_u
    if probe.is_table:
        names = f", with {listed(layout_u.named_channels())}" if layout_u.names else ""
        wanted = f"must give shape {layout_u.shape(count)} for {count} of the samples{names}"
    else:
        layout_f = replace(probe.layout_f, axes=convention.axes or probe.layout_f.axes)
        wanted = f"must map shape {layout_f.shape(count)} to {layout_u.shape(count)}"
    advice = _advice_on_several(error, probe, count) or _advice(convention, probe)
    refusal = InputError(f"the model {wanted}, but {error}{'. ' if advice else ''}{advice}")
    refusal.__cause__ = error
    return refusal


def _advice(convention: Convention, probe: Dataset) -> str:
    """What the model may want, that the data was not loaded with."""
    axes, advice = convention.axes or probe.layout_f.axes, []
    if probe.trajectory is not None and "time" in axes and probe.f.ndim == 2:
        advice.append(
            "If it takes several states in time, give `rollout` their number as `history`."
        )
    if not (probe.is_table or axes == ROWS or "channel" in axes):
        advice.append("If it wants an axis of channels, add `channel` to `axes`, even for one.")
    return " ".join(advice)


def _advice_on_several(error: Exception, probe: Dataset, count: int) -> str:
    """For an answer that holds several solutions along one axis: later steps, or an ensemble."""
    if not isinstance(error, WrongShape) or error.names or not probe.is_solved:
        return ""
    shape, layout = error.shape, probe.layout_u
    time = layout.axes.index("time") if "time" in layout.axes and layout.times == 1 else -1
    wanted = [size for size in layout.shape(count) if size != 1]
    for axis in sorted(range(len(shape)), key=lambda axis: axis != time):
        before, after = ([n for n in part if n != 1] for part in (shape[:axis], shape[axis + 1 :]))
        is_whole = before + after == wanted
        is_multiple = shape[axis] % layout.channels == 0
        is_stacked = is_multiple and [*before, layout.channels, *after] == wanted
        if shape[axis] == 1 or not (is_whole or is_stacked):
            continue
        index = ":, " * axis + ("0" if is_whole else f":{layout.channels}")
        if time >= 0:
            return (
                "If it gives several steps at once, keep the first, which is then fed back, as in "
                f"`lambda f: model(f)[{index}]`."
            )
        if is_whole:
            return (
                f"If its axis {axis} holds several answers, pass a function that takes one, as "
                f"`model(f)[{index}]` does, or their mean, as `model(f).mean({axis})` does."
            )
    return ""
