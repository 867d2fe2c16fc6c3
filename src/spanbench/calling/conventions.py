"""How a user's model wants to be called: the order of axes, the type of array, and any points.

`find_convention` tries the usual ways. One counts only if the answer has the right shape and does
not depend on the rest of its batch, which is how a wrong order of axes shows when nothing raises.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spanbench.calling.callees import Callee, Cast, is_out_of_memory
from spanbench.data.datasets import Dataset
from spanbench.data.layouts import POINTS, ROWS, SPACE, Layout, as_array, real_answer
from spanbench.errors import InputError, describe, tell

_SAME = 1e-4  # two answers that differ by less than this, of their size, differ by rounding
HOW_TO_STATE = 'set the model\'s `axes`, as in model.axes = "sample,channel,x,y"'


class MixesSamples(InputError):
    """An answer depends on the other inputs of its batch."""


@dataclass(frozen=True)
class Convention:
    axes: tuple[str, ...]  # of the input; () for the data's own, in the answer too
    cast: Cast
    points: str = ""  # for a second argument: "line" is (n,), "list" (n, d), "batch" like the input

    def call(self, function: Callable[..., Any], f: Any, like: Dataset) -> Any:
        """Rows of u for rows `f`, which lie on the grid of `like` and have its parameters."""
        form, count = replace(like.layout_f, axes=self.axes or like.layout_f.axes), len(f)
        arguments = [self.cast(form.arrange(f))]
        if self.points:
            arguments.append(self.cast(self._points(form, like.layout_u, count)))
        named = {name: self.cast(values) for name, values in like.parameters.items()}
        answer = real_answer(function(*arguments, **named))
        for layout_u in self._answer_forms(like.layout_u):
            if layout_u.fits(answer, count):
                return layout_u.rows(answer, count)
        raise WrongShape(tuple(answer.shape))

    def described(self, like: Dataset) -> str:
        form = replace(like.layout_f, axes=self.axes or like.layout_f.axes)
        points = {"": "", "line": "(points,)", "list": "(points, dimension)", "batch": "channels"}
        second = f", and the points as {points[self.points]}" if self.points else ""
        return f"{self.cast} with {form.described()}{second}"

    def _points(self, layout_f: Layout, layout_u: Layout, count: int) -> np.ndarray:
        if self.points == "line":
            return layout_u.grid.points
        if self.points == "list":  # in the order of the model's own arrays
            located = replace(layout_u, axes=self.axes or layout_u.axes)
            return located.coordinates().reshape(layout_u.grid.size, -1)
        located = Layout(layout_f.grid, layout_f.grid.dimension, layout_f.axes).with_channel_axis()
        return located.arrange(np.tile(layout_f.grid.points.ravel(), (count, 1)))

    def _answer_forms(self, form: Layout) -> list[Layout]:
        """A model that was not told the axes may answer in its input's, or with channels last."""
        if not self.axes:
            return [form]
        space = SPACE[: len(form.grid.shape)]
        options = [self.axes, ("sample", *space, "channel"), ("sample", POINTS, "channel"), ROWS]
        if self.axes[:2] == ("sample", "channel"):
            options[1:1] = [("sample", "channel", *space), ("sample", "channel", POINTS)]
        return [replace(form, axes=axes) for axes in options if _can_hold(axes, form)]


class WrongShape(InputError):
    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(f"gave shape {shape}")
        self.shape = shape


def find_convention(make: Callable[[], Callee], like: Dataset) -> Convention:
    """`make` gives the model for each try, since a failed one may leave its mark on a module."""
    first, probe = make(), _probe(like)
    passed: list[tuple[Convention, Callee]] = []
    failures: list[Exception] = []
    for cast in first.casts:
        for convention in _conventions(first, cast, like):
            if passed and not _is_rival(convention, *passed[0], like):
                continue
            callee = make()
            try:
                check_independence(convention, callee, probe)
            except Exception as error:
                if is_out_of_memory(error):
                    raise
                failures.append(error)
            else:
                passed.append((convention, callee))
        if passed:
            found = _choose([convention for convention, _ in passed], passed[0][1], probe)
            if found.axes not in ((), ROWS) or found.points or found.cast != first.casts[0]:
                tell(f"The model gets {found.described(like)}. To overrule that, {HOW_TO_STATE}.")
            return found
        if any(isinstance(error, InputError) for error in failures):
            break  # it ran, so the type was not at fault
    raise _refusal(failures, first, probe)


def check_independence(convention: Convention, callee: Callee, like: Dataset) -> None:
    """Half of a batch is changed, and the other half's answers must stay."""
    probe = _probe(like)
    u, again = (_answers(convention, callee, probe.f, probe) for _ in range(2))
    noise = _distance(again, u)
    if noise > _SAME:
        tell(f"The model's answers change by {noise:.1%} from call to call. Is it in train mode?")
    for changed, kept in itertools.permutations([slice(0, None, 2), slice(1, None, 2)]):
        f = probe.f.copy()
        f[changed] = np.roll(f, 1, axis=0)[changed] / 2
        change = _distance(_answers(convention, callee, f, probe)[kept], u[kept])
        if change > max(_SAME, 10 * noise):
            raise MixesSamples(
                f"given {convention.described(like)}, the model's answer to one input changes by "
                f"{change:.1%} with the other inputs of its batch. If it takes other axes, "
                f"{HOW_TO_STATE}. If it normalizes by the batch, give it fixed statistics"
            )


def _probe(like: Dataset) -> Dataset:
    """A few samples. No other axis has their number, so no two axes can be taken for each other."""
    sizes = {*like.layout_f.shape(0), *like.layout_f.grid.shape, *like.layout_u.grid.shape}
    count = min({7, 9, 11, 13, 15} - sizes - set(like.channels), default=17)
    return like.subset(np.linspace(0, len(like.f) - 1, count).astype(int))


def _conventions(callee: Callee, cast: Cast, like: Dataset) -> Iterator[Convention]:
    form, space = like.layout_f, SPACE[: len(like.layout_f.grid.shape)]
    if callee.axes:
        if not _can_hold(callee.axes, form):
            raise InputError(
                f"the model's axes {','.join(callee.axes)!r} cannot hold {form.channels} "
                f"channel(s) on a grid of shape {form.grid.shape}"
            )
        layouts = [callee.axes]
    elif form.axes != ROWS:  # loaded data
        layouts = [()]
    else:
        layouts = [ROWS, ("sample", "channel", *space), ("sample", *space, "channel")]
        if len(space) > 1:
            layouts += [("sample", *space), ("sample", "channel", POINTS)]
            layouts += [("sample", POINTS, "channel")]
        layouts = [axes for axes in layouts if _can_hold(axes, form)]
    ways = ["line", "list", "batch"] if like.layout_u.grid.dimension == 1 else ["list", "batch"]
    for axes in layouts:
        for points in ways if callee.takes_points(like) else [""]:
            yield Convention(axes, cast, points)


def _can_hold(axes: tuple[str, ...], form: Layout) -> bool:
    if axes == ROWS:
        return True
    space = sorted(axis for axis in axes if axis not in ("sample", "time", "channel"))
    has_points = space in ([POINTS], list(SPACE[: len(form.grid.shape)]))
    return has_points and "sample" in axes and ("channel" in axes or form.channels == 1)


def _is_rival(other: Convention, found: Convention, callee: Callee, like: Dataset) -> bool:
    """A module with no layer of a fixed size may run on several layouts of a scalar field."""
    if found.axes == ROWS and (not callee.is_module or len(like.layout_f.grid.shape) == 1):
        return False
    is_gridded = POINTS not in other.axes and other.axes != found.axes
    return is_gridded and other.points == found.points and like.channels[0] == 1


def _choose(passed: list[Convention], callee: Callee, probe: Dataset) -> Convention:
    """On a wrong layout, a module takes an axis of length 1 for one of the grid's.

    A change at one point then reaches fewer others. If that does not settle it, the user must.
    """
    if len(passed) == 1:
        return passed[0]
    nudged = probe.f.copy()
    nudged[:, np.abs(probe.f).mean(axis=0).argmax()] *= 1.1
    u = [_answers(each, callee, probe.f, probe) for each in passed]
    reach = [np.sum(_answers(each, callee, nudged, probe) != u[i]) for i, each in enumerate(passed)]
    best = 0 if passed[0].axes == ROWS else int(np.argmax(reach))
    noise = _distance(_answers(passed[best], callee, probe.f, probe), u[best])
    for index, other in enumerate(passed):
        is_as_likely = passed[best].axes == ROWS or reach[index] == reach[best]
        if is_as_likely and _distance(u[index], u[best]) > max(_SAME, 10 * noise):
            raise InputError(
                f"the model takes both {passed[best].described(probe)} and "
                f"{other.described(probe)}, and answers them differently: {HOW_TO_STATE}"
            )
    return passed[best]


def _answers(convention: Convention, callee: Callee, f: np.ndarray, like: Dataset) -> np.ndarray:
    return answer_in_batches(convention, callee, replace(like, f=f))


def answer_in_batches(convention: Convention, callee: Callee, inputs: Dataset) -> np.ndarray:
    """Theirs may overwrite its argument, and may reuse one array for every answer."""
    count, u = len(inputs.f), np.empty((len(inputs.f), inputs.layout_u.size))
    size = callee.batch_size(inputs.layout_f.size)
    with callee.running():
        for start in range(0, count, size):
            rows = np.arange(start, min(start + size, count))
            # Filled up for a model with a fixed batch, or one whose `squeeze` drops a batch of one.
            filled = np.resize(rows, callee.fixed_batch or max(len(rows), 2))
            parameters = {
                n: v[filled] for n, v in inputs.parameters.items() if n in callee.arguments
            }
            batch = inputs.with_inputs(inputs.f[filled], **parameters)
            u[rows] = as_array(convention.call(callee.function, batch.f, batch))[: len(rows)]
    return u


def _distance(found: np.ndarray, expected: np.ndarray) -> float:
    """Relative. What is not finite is left to be scored as the failure that it is."""
    is_finite = np.isfinite(found) & np.isfinite(expected)
    size = np.abs(expected[is_finite]).max(initial=0) or 1
    return float(np.abs(found[is_finite] - expected[is_finite]).max(initial=0) / size)


def _refusal(failures: Sequence[Exception], callee: Callee, probe: Dataset) -> InputError:
    """From the try that got furthest."""
    kinds = (MixesSamples, InputError, Exception)
    error = next(error for kind in kinds for error in failures if isinstance(error, kind))
    if isinstance(error, MixesSamples):
        return error
    form = replace(probe.layout_f, axes=callee.axes or probe.layout_f.axes)
    shapes = form.arrange(probe.f).shape, probe.layout_u.shape(len(probe.f))
    what = str(error) if isinstance(error, InputError) else f"raised {describe(error)}"
    if form.axes != ROWS and "channel" not in form.axes:
        what += ". If it wants an axis of channels, add `channel` to `axes`, even for one"
    refusal = InputError(f"the model must map shape {shapes[0]} to {shapes[1]}, but {what}")
    refusal.__cause__ = error
    return refusal
