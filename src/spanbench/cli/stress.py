"""`spanbench stress-test`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from spanbench.calling import plugins
from spanbench.cli import checking
from spanbench.cli.checking import DATA, number, option
from spanbench.cli.reading import with_reading_options
from spanbench.errors import InputError

_TIME, _SPACES = "Rollouts", "On the built-in spaces"
_AMPLITUDES = "0.5,1,2,4"


@with_reading_options
@checking.with_shared_options
def stress_test(
    context: typer.Context,
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE.py:NAME",
            help="A trained function, estimator or module. For several, LABEL=FILE.py:NAME each; "
            "repeat a label for its seeds.",
        ),
    ],
    shared: checking.Shared,
    symmetry: Annotated[
        list[str] | None,
        option(DATA, "NAME", "translate, reflect, reflect-odd, transpose or linear."),
    ] = None,
    shift: Annotated[list[str] | None, option(DATA, "NAME", "Try only these shifts.")] = None,
    rollout: Annotated[int | None, option(_TIME, "STEPS", "Also roll the test sets out.")] = None,
    history: Annotated[int | None, option(_TIME, "N", "The states that the model takes.")] = None,
    given: Annotated[
        list[str] | None, option(_TIME, "CHANNEL", "One that is not predicted.")
    ] = None,
    spaces: Annotated[str | None, option(_SPACES, "NAMES", "Default: the paper's 25.")] = None,
    amplitudes: Annotated[str | None, option(_SPACES, "SIZES", f"Default: {_AMPLITUDES}.")] = None,
    grids: Annotated[str | None, option(_SPACES, "INTERVALS", "Default: the model's.")] = None,
    n_grid: Annotated[
        int | None, option(_SPACES, "N", "The model's. Default: FILE's, or the equation's.")
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where a trained model fails. Nothing is trained, and no equation is assumed.

    It is tested on your own data if you say how to read that, as with --axes, or give a --test.
    Otherwise it is tested on the built-in spaces, against --equation.
    """
    from spanbench.api.reports import report
    from spanbench.api.stress import problem_and_choices
    from spanbench.checks.rollout.run import run_rollouts
    from spanbench.checks.rollout.starts import Stepping
    from spanbench.checks.stress.planning import Choices
    from spanbench.checks.stress.run import run_stress_test
    from spanbench.solves.sets import given_sets

    if (history or given) and not rollout:
        raise InputError("--history and --given are for --rollout")
    is_on_own_data = bool(reading.keys() - {"f"} or shared.test or symmetry or shift or rollout)
    train, tests = shared.data(reading if is_on_own_data else reading | {"samples": "rows"})
    if not is_on_own_data:
        train, amplitudes = train and train.f, amplitudes or _AMPLITUDES
    model, measures = _models(models), shared.measures()
    solves, seed, stress, rollouts = shared.solves, shared.seed, None, None

    with shared.solving() as solving:
        problem, choices = problem_and_choices(
            train,
            tests,
            solving.equation,
            shared.kinds(),
            checking.within_of(shared.within),
            Choices(shift or None, symmetry, seed=seed),
            [name.strip() for name in spaces.split(",")] if spaces else None,
            _numbers("--amplitudes", amplitudes, float),
            _numbers("--grids", grids, int),
            n_grid,
        )
        has_truth = tests or solving.equation or symmetry
        if not rollout or (has_truth and not (history or given)):
            # With rollouts too, it takes a quarter of their common budget.
            budget = solves // 4 if solves and rollout else solves
            stress = run_stress_test(
                model, problem, choices, replace(solving, solves=budget), measures
            )
        if rollout:
            budget = solves - solves // 4 if solves and stress else solves
            if not problem.tests:
                problem = replace(problem, tests=given_sets({"train": train}))
            channels = [int(word) if word.isdecimal() else word for word in given or []]
            stepping = Stepping(rollout, history or 1, channels, seed=seed)
            rollouts = run_rollouts(
                model, problem, stepping, replace(solving, solves=budget), measures
            )
    report(stress, rollouts, shared.out, checking.command_of(context), seed)
    checking.show(shared.out, "stress")


def _numbers(flag: str, text: str | None, kind: type) -> list[Any] | None:
    return [number(flag, word, kind) for word in text.split(",")] if text else None


def _models(words: list[str]) -> Any:
    if len(words) == 1 and "=" not in words[0]:
        return plugins.load(words[0])
    found: dict[str, list[Any]] = {}
    for word in words:
        label, _, source = word.partition("=") if "=" in word else (word, "", word)
        found.setdefault(label, []).append(plugins.load(source))
    return {label: seeds if len(seeds) > 1 else seeds[0] for label, seeds in found.items()}
