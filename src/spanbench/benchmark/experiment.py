"""An experiment: where its train and test sets come from, and which models it wants."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spanbench.problems.recipe import Recipe


@dataclass(frozen=True)
class Experiment:
    """Each of `spaces` is a train set and a test set, made by `recipe` or read from `files`."""

    spaces: list[str]
    models: list[str]  # "all" stands for every model that can take the data
    recipe: Recipe | None = None
    files: dict[str, Path] = field(default_factory=dict)  # by space
    beside: list[Path] = field(default_factory=list)  # further files, if each array has its own
    keys: dict[str, Any] = field(default_factory=dict)  # how to read those files
    title: str = ""  # in figures; by default its name
    train_from: str | None = None  # another experiment, whose sets this one uses
    test_from: str | None = None
    trains: list[str] | None = None  # if only some of `spaces` are trained on
    model_changes: dict[str, Any] = field(default_factory=dict)
    # Further test sets, each of which differs from the training data in that one way.
    amplitudes: list[float] = field(default_factory=list)
    test_grids: list[int] = field(default_factory=list)
    train_count: int = 0  # for generated data
    test_count: int = 0
    is_solved: bool = False  # sample by sample: it has no Green's function, and a solver's error
    fits_parameters: bool = False  # whether models that learn k alone may join
    # On the leaderboard, where the protocol sets the seeds and the learning rates to choose from.
    seeds: int = 0
    rates: list[float] = field(default_factory=list)

    @property
    def shifts(self) -> list[str]:
        """The names of the further test sets, such as `a2` and `n44`."""
        return [f"a{size:g}" for size in self.amplitudes] + [f"n{grid}" for grid in self.test_grids]


def shifted(recipe: Recipe, shift: str) -> Recipe:
    if shift.startswith("a"):
        return replace(recipe, amplitude=float(shift[1:]))
    return replace(recipe, sample_grid=int(shift[1:])) if shift else recipe
