"""True trajectories, made by a solver of one step from given starts."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.solves.solver import ReferenceSolver


@dataclass(frozen=True, eq=False)
class Followed:
    starts: Dataset
    states: np.ndarray  # (starts, 1 + steps, values); NaN from where the solver failed
    problems: list[str]  # why each ended early; empty if it did not

    def pairs(self, fewest: int = 1) -> Dataset:
        """The trajectories that have at least `fewest` steps, numbered as their starts are."""
        is_known = ~np.isnan(self.states[:, :, 0])
        which, times = np.nonzero(is_known[:, 1:] & is_known[:, [fewest]])
        f, u = self.states[which, times], self.states[which, times + 1]
        return replace(self.starts.subset(which), f=f, u=u, trajectory=which)


def follow(solver: ReferenceSolver, starts: list[Dataset], steps: int) -> list[Followed]:
    """All take each step together, so that an executor has many solves to run at once."""
    found = []
    for inputs in starts:
        states = np.full((inputs.count, 1 + steps, inputs.f.shape[1]), np.nan)
        states[:, 0] = inputs.f
        found.append(
            Followed(inputs.with_inputs(inputs.f, **inputs.parameters), states, [""] * inputs.count)
        )
    for time in range(steps):
        going = [np.flatnonzero(~np.isnan(each.states[:, time, 0])) for each in found]
        now = [
            replace(each.starts, f=each.states[:, time]).subset(rows)
            for each, rows in zip(found, going, strict=True)
        ]
        for each, rows, solved in zip(found, going, solver.solve(now), strict=True):
            for row, u, problem in zip(rows, solved.data.u, solved.problems, strict=True):
                # The screen allows a solution in proportion to its input, which has grown too.
                fault = problem or solver.screen.fault(u, each.starts.subset([int(row)]))
                each.problems[row] = problem or (fault and "the solver's states run away")
                each.states[row, time + 1] = np.nan if fault else u
    return found
