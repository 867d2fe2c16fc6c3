"""An experiment: where its train and test sets come from, and which models it wants."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spanbench.problems.equation import SolvedEquation, SteppedEquation
from spanbench.problems.recipe import Case, Recipe, equation_of


@dataclass(frozen=True)
class Files:
    """A user's measured data."""

    paths: dict[str, Path]  # by the name of their row or column
    beside: list[Path]  # further files, if each array has its own
    keys: dict[str, Any]  # how to read them


@dataclass(frozen=True)
class Experiment:
    """Each of `spaces` is a train set and a test set, made by `recipe` or read from `files`."""

    spaces: list[str]
    models: list[str]  # "all" stands for every model that can take the data
    recipe: Recipe | None = None
    files: Files | None = None
    title: str = ""  # in figures; by default its name
    trains: list[str] | None = None  # if only some of `spaces` are trained on
    model_changes: dict[str, Any] = field(default_factory=dict)
    train_count: int = 0  # for generated data
    test_count: int = 0
    # Further test sets, each of which differs from the training data in that one way.
    amplitudes: list[float] = field(default_factory=list)
    test_grids: list[int] = field(default_factory=list)
    base: str = ""  # the experiment that this one varies,
    shares: tuple[str, ...] = ()  # and which of its sets this one uses: "train", "test" or both

    @property
    def shifts(self) -> list[str]:
        """The keys of the further test sets, such as `a2` and `n44`."""
        cases = [Case("", amplitude=size) for size in self.amplitudes]
        return [case.key for case in cases + [Case("", n_grid=grid) for grid in self.test_grids]]

    @property
    def is_solved(self) -> bool:
        """Whether a solver computes each sample, so that there is no Green's function."""
        kinds = SolvedEquation, SteppedEquation
        return self.recipe is not None and isinstance(equation_of(self.recipe), kinds)

    @property
    def is_stepped(self) -> bool:
        """Whether its equation is one in time, so that its sets hold trajectories."""
        return self.recipe is not None and isinstance(equation_of(self.recipe), SteppedEquation)


@dataclass(frozen=True)
class Board(Experiment):
    """The experiment `base` under the leaderboard's protocol, with its seeds and learning rates."""

    seeds: int = 1
    rates: list[float] = field(default_factory=list)
    rollout_steps: int = 0  # for an equation in time, whose models are ranked by rollout


def board_of(experiment: str) -> str:
    """The name of the experiment's variant for the leaderboard."""
    return f"{experiment}-board"


def remedy_of(experiment: str) -> str:
    """The name of the variant whose train sets are mended."""
    return f"{experiment}-remedy"
