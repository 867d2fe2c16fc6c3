"""For a claim over several steps: each input becomes a trajectory, of the solver and the model."""

from dataclasses import replace

import numpy as np

from spanbench.checks.rollout.measuring import Stepper
from spanbench.checks.subjects import Model
from spanbench.data.datasets import Dataset
from spanbench.data.trajectories import Trajectories
from spanbench.measures.rollouts import roll_out
from spanbench.solves.following import follow
from spanbench.solves.sets import TestSet
from spanbench.solves.solver import ReferenceSolver


def solved_set(name: str, inputs: Dataset, solver: ReferenceSolver, steps: int) -> TestSet:
    """`steps` rows for each input. If the solver fails on one, none of them has a solution."""
    if steps == 1:
        (solved,) = solver.solve([inputs])
        return TestSet(name, name, solved.data, problems=solved.problems)
    (followed,) = follow(solver, [inputs], steps)
    which, states = np.arange(inputs.count).repeat(steps), np.nan_to_num(followed.states)
    f, u = (part.reshape(len(which), -1) for part in (states[:, :-1], states[:, 1:]))
    data = replace(followed.starts.subset(which), f=f, u=u, trajectory=which)
    return TestSet(name, name, data, problems=[followed.problems[row] for row in which])


def from_the_start(test: TestSet, steps: int) -> TestSet:
    """The same set, in which each row's input is the first state of its trajectory."""
    if steps == 1:
        return test
    data = test.data.parts[0]
    return replace(test, data=replace(data, f=data.f[::steps].repeat(steps, axis=0)))


def rolled_out(model: Model, steps: int) -> Model:
    """A model that answers such a set by stepping on its own output."""
    if steps == 1:
        return model

    def predict(data: Dataset) -> np.ndarray:
        states = [step.u for step in roll_out(Stepper(model), Trajectories(data), steps)]
        return np.stack(states, axis=1).reshape(data.count, -1)

    return replace(model, predictor=replace(model.predictor, predict=predict, any_grid=True))
