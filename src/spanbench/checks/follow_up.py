"""What a check's page offers for afterwards: a guard, and the inputs to solve next."""

from dataclasses import dataclass, replace

from spanbench.checks.subjects import Model, Problem
from spanbench.data.datasets import Dataset
from spanbench.errors import InputError
from spanbench.guards.candidates import Candidates
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import with_forecast
from spanbench.guards.next_inputs import aim_for, choose_next, most_next_inputs
from spanbench.inputs.symmetries import Symmetries
from spanbench.measures.criteria import Criteria
from spanbench.solves.sets import DRAWN, TestSet

NEXT = 50  # inputs that are offered


@dataclass(frozen=True, eq=False)
class FollowUp:
    guard: Guard
    next_inputs: Dataset | None  # None where no new inputs can be made
    is_aimed: bool  # whether those come from where the model is wrong, and not from novelty alone
    train_count: int


def follow_up(
    problem: Problem,
    models: list[Model],
    sets: list[TestSet],
    criteria: Criteria,
    seed: int,
    symmetries: Symmetries = (),
) -> FollowUp | None:
    """It costs no solve: the guard learns from the `sets` that the check has solved."""
    guard, train = problem.guard, problem.train
    if guard is None or train is None:
        return None
    if not isinstance(train, Dataset):
        return FollowUp(guard, None, False, train.count)
    predictor = models[0].predictor if len(models) == 1 else None
    solved = [each.solved for each in sets if each.is_solved.any()]
    why = "it is made for one model at a time" if len(models) > 1 and solved else ""
    if predictor and solved:
        notes = [
            f"The new inputs that it learned from may flatter the model: {each.flatters}."
            for each in sets
            if each.kind == DRAWN and each.flatters
        ]
        try:
            guard = with_forecast(
                guard,
                train,
                predictor,
                [each for each in solved if isinstance(each, Dataset)],
                criteria,
                notes,
            )
        except InputError as error:
            why = str(error)
    if why:
        notes = [*guard.inputs.notes, f"The guard goes by the inputs alone, since {why}."]
        guard = replace(guard, inputs=replace(guard.inputs, notes=notes))
    aim = aim_for(train, guard, predictor, symmetries)
    candidates = Candidates(train, guard, problem.kinds, problem.within, problem.source)
    count = min(NEXT, most_next_inputs(train))
    more = choose_next(train, count, guard=guard, candidates=candidates, aim=aim, seed=seed)
    return FollowUp(guard, more, aim is not None, train.count)
