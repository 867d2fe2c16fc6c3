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
@checking.with_shared_options
def verify(
    context: typer.Context,
    model: Annotated[
        str, typer.Argument(metavar="FILE.py:NAME", help="A trained function, estimator or module.")
    ],
    share: Annotated[
        float, option(_CLAIM, "FRACTION", "Of the inputs, that must be within tolerance.")
    ] = 0.95,
    confidence: Annotated[float, option(_CLAIM, "LEVEL", "With which that must be shown.")] = 0.95,
    never_above: Annotated[
        float | None, option(_CLAIM, "ERROR", "Also fail if any input is this far off.")
    ] = None,
    steps: Annotated[int, option(_CLAIM, "N", "For a stepper, the length of its rollouts.")] = 1,
    *,
    shared: checking.Shared,
    reading: dict[str, Any],
) -> None:
    """Sign a model off: is a share of inputs within a tolerance, with a stated confidence?

    It exits with 0 on a pass, 1 on a fail, 3 if the result is inconclusive, and 2 if there is no
    result: on bad input, or if your model or solver raises.
    """
    from spanbench.api.reports import report_verification
    from spanbench.checks.subjects import Problem
    from spanbench.checks.verify.claims import Claim
    from spanbench.checks.verify.run import run_verification
    from spanbench.solves.sets import given_sets

    claim, seed = Claim(share, confidence, never_above, steps), shared.seed
    train, tests = shared.data(reading)
    problem = Problem.of(
        train, given_sets(tests), shared.kinds(), checking.within_of(shared.within)
    )
    measures = shared.measures()
    with shared.solving() as solving:
        found = run_verification(plugins.load(model), problem, claim, solving, measures, seed)
    report_verification(found, shared.out, checking.command_of(context), seed)
    checking.show(shared.out, "verify")
    raise typer.Exit(EXIT_CODES[found.verdict])
