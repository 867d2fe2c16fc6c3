"""`spanbench stress-test`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from spanbench.calling import plugins
from spanbench.cli import checking
from spanbench.cli.checking import number, option
from spanbench.cli.reading import with_reading_options
from spanbench.errors import InputError

_DATA, _TIME, _SPACES = "What to test on", "Rollouts", "On the built-in spaces"
_AMPLITUDES = "0.5,1,2,4"


@with_reading_options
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
    out: checking.Out,
    reading: dict[str, Any],
    trained_on: checking.TrainedOn = None,
    test: Annotated[
        list[str] | None,
        option(
            _DATA,
            "NAME=FILE",
            "A test set; repeat it for several. Or an earlier --out, for the same sets.",
        ),
    ] = None,
    symmetry: Annotated[
        list[str] | None,
        option(_DATA, "NAME", "translate, reflect, reflect-odd, transpose or linear."),
    ] = None,
    shift: Annotated[list[str] | None, option(_DATA, "NAME", "Try only these shifts.")] = None,
    kind: checking.Kind = None,
    within: checking.Within = None,
    seed: checking.Seed = 0,
    tolerance: checking.Tolerance = None,
    atol: checking.Atol = None,
    quantity: checking.Quantity = None,
    metric: checking.Metric = None,
    equation: checking.Equation = None,
    solves: checking.Solves = None,
    store: checking.Store = None,
    jobs: checking.Jobs = None,
    time_limit: checking.TimeLimit = None,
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
) -> None:
    """Say where a trained model fails. Nothing is trained, and no equation is assumed.

    It is tested on your own data if you say how to read that, as with --axes, or give a --test.
    Otherwise it is tested on the built-in spaces, against --equation.
    """
    from spanbench.api.reports import write_page
    from spanbench.api.stress import problem_and_choices
    from spanbench.checks.rollout.run import Stepping, run_rollouts
    from spanbench.checks.stress.planning import Choices
    from spanbench.checks.stress.run import run_stress_test
    from spanbench.solves.sets import given_sets
    from spanbench.solves.solver import Solving

    if (history or given) and not rollout:
        raise InputError("--history and --given are for --rollout")
    is_on_own_data = bool(reading.keys() - {"f"} or test or symmetry or shift or rollout)
    train, tests = checking.read_data(
        trained_on, test, out, reading if is_on_own_data else reading | {"samples": "rows"}
    )
    if not is_on_own_data:
        train, amplitudes = train and train.f, amplitudes or _AMPLITUDES
    model, measures = _models(models), checking.measures_of(tolerance, atol, quantity, metric)

    with checking.solver_of(equation, jobs, time_limit) as (solver, executor):
        problem, choices = problem_and_choices(
            train,
            tests or None,
            solver,
            checking.kinds_of(kind),
            checking.within_of(within),
            Choices(shift or None, symmetry, seed=seed),
            [name.strip() for name in spaces.split(",")] if spaces else None,
            _numbers("--amplitudes", amplitudes, float),
            _numbers("--grids", grids, int),
            n_grid,
        )
        solving, stress, rollouts = Solving(solver, solves, store, executor, out), None, None
        tests_one_step = not rollout or (
            not (history or given) and bool(tests or solver or symmetry)
        )
        if tests_one_step:  # with rollouts too, it takes a quarter of their common budget
            budget = solves // 4 if solves and rollout else solves
            stress = run_stress_test(
                model, problem, choices, replace(solving, solves=budget), measures
            )
        if rollout:
            planned = solves - solves // 4 if solves and stress else solves
            problem = (
                problem if problem.tests else replace(problem, tests=given_sets({"train": train}))
            )
            channels = [int(word) if word.isdecimal() else word for word in given or []]
            rollouts = run_rollouts(
                model,
                problem,
                Stepping(rollout, history or 1, channels, seed=seed),
                replace(solving, solves=planned),
                measures,
            )
    write_page(out, stress, rollouts, checking.command_of(context), seed)
    checking.show(out, "stress")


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
