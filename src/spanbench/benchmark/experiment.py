"""An experiment: where its train and test sets come from, and which models it wants."""

from dataclasses import dataclass, field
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
    keys: dict[str, Any] = field(default_factory=dict)  # how to read those files
    title: str = ""  # in figures; by default its name
    train_from: str | None = None  # another experiment, whose sets this one uses
    test_from: str | None = None
    model_changes: dict[str, Any] = field(default_factory=dict)
    fits_parameters: bool = False  # whether models that learn k alone may join
