"""Check a solver against the user's data and symmetries, before the budget is spent on it."""

from dataclasses import replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import evenly
from spanbench.errors import InputError
from spanbench.inputs.symmetries import Symmetries
from spanbench.measures.criteria import Criteria
from spanbench.measures.reference import Reference
from spanbench.measures.samples import measure
from spanbench.solves.solver import ReferenceSolver
from spanbench.words import percent

PROBES = 2  # of the data's inputs


def probe(solver: ReferenceSolver, data: Dataset, symmetries: Symmetries = ()) -> list[str]:
    """Solves a few of the data's own inputs. A solver of another problem is refused.

    Returns what makes later errors mean less than they seem to.
    """
    known = data.subset(evenly(data.count, PROBES))
    (solved,) = solver.solve([replace(known, u=known.u[:, :0])])
    if not solved.is_solved.any():
        if solver.calls:
            solver.calls.stop("it failed on the data's own inputs", solved.problems[0])
        return []
    solver.screen.learn_from(solved.good)
    doubts, tolerance = [], solver.tolerance
    if data.is_solved:
        distance = distance_to(known.subset(solved.is_solved), solved.good.u, data)
        said = f"{solver.name} differs from the data's own solutions by {percent(distance)}"
        if distance > tolerance:
            raise InputError(
                f"{said}, so it seems to solve another problem: check its units, domain and time "
                "step. To test against it all the same, load the inputs without u"
            )
        if distance > tolerance / 10:
            doubts.append(f"Errors under {percent(distance)} mean little: {said}.")

    def solutions(inputs: Dataset) -> np.ndarray:
        (moved,) = solver.solve([inputs])
        if solver.calls and not moved.is_solved.all():
            problem = max(moved.problems)
            raise InputError(f"the symmetry {symmetry.name} makes inputs for which {problem}")
        return moved.data.u

    for symmetry in symmetries:
        comparison = symmetry.compare(solutions, solved.good, solved.good.u)
        if not np.isfinite(comparison.expected.u + comparison.given).all():
            continue  # an outside solver has yet to answer
        if (
            distance := distance_to(comparison.expected, comparison.given, solved.good)
        ) > tolerance / 10:
            raise InputError(
                f"{symmetry.name} is no symmetry of this equation: {solver.name} contradicts it "
                f"by {percent(distance)}"
            )
    return doubts


def distance_to(solved: Dataset, u: np.ndarray, usual: Dataset) -> float:
    """The error of `u` as answers to `solved`, where solutions are like those of `usual`."""
    criteria = Criteria.of(solved)
    return float(measure(solved, u, criteria, Reference.of(usual, criteria))["error"].mean())
