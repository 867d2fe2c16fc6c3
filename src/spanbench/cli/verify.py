"""`spanbench verify`."""

from typing import Annotated, Any

import typer

from spanbench.calling import plugins
from spanbench.cli import checking
from spanbench.cli.checking import option
from spanbench.cli.reading import with_reading_options

_CLAIM = "The claim"
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


@with_reading_options
def verify(
    context: typer.Context,
    model: Annotated[
        str, typer.Argument(metavar="FILE.py:NAME", help="A trained function, estimator or module.")
    ],
    reading: dict[str, Any],
    out: checking.Out,
    share: Annotated[
        float, option(_CLAIM, "FRACTION", "Of the inputs, that must be within tolerance.")
    ] = 0.95,
    confidence: Annotated[float, option(_CLAIM, "LEVEL", "With which that must be shown.")] = 0.95,
    never_above: Annotated[
        float | None, option(_CLAIM, "ERROR", "Also fail if any input is this far off.")
    ] = None,
    steps: Annotated[int, option(_CLAIM, "N", "For a stepper, the length of its rollouts.")] = 1,
    trained_on: checking.TrainedOn = None,
    test: checking.Test = None,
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
) -> None:
    """Sign a model off: is a share of inputs within a tolerance, with a stated confidence?

    It exits with 0 on a pass, 1 on a fail, 3 if the result is inconclusive, and 2 if there is no
    result: on bad input, or if your model or solver raises.
    """
    from spanbench.api.verify import problem_to_verify, verified
    from spanbench.checks.verify.claims import Claim
    from spanbench.solves.solver import Solving

    claim = Claim(share, confidence, never_above, steps)
    train, tests = checking.read_data(trained_on, test, out, reading)
    problem = problem_to_verify(train, tests, checking.kinds_of(kind), checking.within_of(within))
    measures, call = (
        checking.measures_of(tolerance, atol, quantity, metric),
        checking.command_of(context),
    )
    with checking.solver_of(equation, jobs, time_limit) as (solver, executor):
        solving = Solving(solver, solves, store, executor, out)
        result = verified(plugins.load(model), problem, claim, solving, measures, seed, call)
    checking.show(out, "verify")
    raise typer.Exit(EXIT_CODES[result.verdict])
