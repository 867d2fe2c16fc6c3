"""`spanbench.verify`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.api.calls import described_call
from spanbench.api.reports import report_verification
from spanbench.calling.solvers import Solver
from spanbench.checks.subjects import Measures, Problem
from spanbench.checks.verify.claims import Claim
from spanbench.checks.verify.run import run_verification
from spanbench.data.folders import make_folder
from spanbench.data.meshes import Data
from spanbench.inputs.parameters import Within
from spanbench.measures.criteria import Limits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.quantities import Quantity
from spanbench.solves.sets import given_sets
from spanbench.solves.solver import Folder, Solving


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    verdict: str  # "pass", "fail" or "inconclusive"
    share_low: float  # the share that is within tolerance is at least this, in every population
    share_high: float  # and in one of them, at most this
    confidence: float  # of the verdict, over all the looks at this claim on one store
    worst_error: float  # of the worst input that was met, by the draws or the search
    worst: Data | None  # the worst inputs with their solutions, worst first
    table: pd.DataFrame  # a row for each sample
    summary: str

    def __repr__(self) -> str:
        return self.summary

    def __bool__(self) -> bool:
        """So that `assert spanbench.verify(...)` holds only on a pass."""
        return self.verdict == "pass"


def verify(
    model: Any,
    *,
    trained_on: Any = None,
    equation: str | Solver | None = None,
    tests: Any = None,
    within: Within | None = None,
    tolerance: Limits = TOLERANCE,
    atol: Limits | None = None,
    quantities: Mapping[str, Quantity] | None = None,
    metrics: Sequence[str] | None = None,
    share: float = 0.95,
    confidence: float = 0.95,
    never_above: float | None = None,
    steps: int = 1,
    kinds: Mapping[Any, str] | None = None,
    solves: int | None = None,
    store: Folder | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    out: Folder | None = None,
    progress: bool = True,
) -> Result:
    """Test the claim that a share of inputs is within a tolerance, and search for the worst one.

    Args:
        model: A function, a fitted estimator or a torch module.
        trained_on: The training data, from `spanbench.load`.
        equation: Your solver. With it, the claim is about new inputs like the training ones.
        tests: Held-out data, or several sets by name. The claim must hold for each.
        within: By a parameter's name, its (lowest, highest) value. The claim is then about inputs
            that are spread evenly between those, and no input crosses them.
        tolerance, atol, quantities, metrics: What is measured, as for `stress_test`.
        share: Of the inputs, that must be within the tolerance.
        confidence: With which that must be shown.
        never_above: A relative error that fails the model if any input that is met exceeds it.
        steps: For a model that steps in time, the length of the rollouts that the claim is about.
        kinds: In place of what is inferred, by a channel's number or a parameter's name.
        solves: The most samples that the solver is given. By default 100 for each step.
        store, executor: Where solves are kept and run, as for `stress_test`.
        seed: Of the draws and the search.
        out: A folder for the page and for verify.json.
        progress: Whether to show progress bars.

    Returns:
        An object with the `verdict`, which is "pass", "fail" or "inconclusive"; `share_low` and
        `share_high`, the bounds on the share; the `confidence`; `worst_error`; the `worst` inputs
        as loaded data; a `table` with a row for each sample; and a `summary` in sentences.

    Example:
        >>> import numpy as np, spanbench
        >>> k = np.linspace(1, 2, 20)
        >>> train = spanbench.load(parameters={"k": k}, u={"y": k**2})
        >>> model, solve = (lambda k: 1.01 * k**2), (lambda k: k**2)
        >>> result = spanbench.verify(model, trained_on=train, equation=solve, tolerance=0.02)
        >>> print(result.verdict, round(result.share_low, 3), round(result.worst_error, 3))
        pass 0.95 0.01
    """
    call = described_call(verify, locals())
    if out is not None:
        make_folder(Path(out))
    problem = Problem.of(trained_on, given_sets(tests), kinds, within)
    claim = Claim(share, confidence, never_above, steps)
    solving = Solving(equation, solves, store, executor, out, progress)
    measures = Measures(tolerance, atol, quantities, metrics)
    found = run_verification(model, problem, claim, solving, measures, seed)
    return Result(
        found.verdict,
        min(each.share_low for each in found.evidence),
        min(each.share_high for each in found.evidence),
        found.claim.overall_confidence,
        found.worst_error,
        found.worst,
        found.samples,
        report_verification(found, out, call, seed),
    )
