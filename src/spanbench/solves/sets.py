"""A set that a model is tested on, in memory and in the `out` folder of a check."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.alignment import aligned
from spanbench.data.datasets import Dataset
from spanbench.data.groups import input_keys
from spanbench.data.meshes import Data, Meshes
from spanbench.data.packing import DATA_TYPES, Stored, read_packed, write_packed
from spanbench.errors import InputError

# The kinds of set: the training samples; new inputs like them; the edges of a design's range; one
# of the user's own; a shift at one size; a built-in space; and inputs that a search has found.
TRAIN, DRAWN, EDGES, GIVEN, SHIFT, SPACE, SEARCHED = (
    "train", "drawn", "edges", "given", "shift", "space", "searched",
)  # fmt: skip
_FOLDER = "sets"


@dataclass(frozen=True, eq=False)
class TestSet:
    name: str
    kind: str
    data: Data
    size: float = np.nan  # of a shift
    columns: dict[str, Any] = field(default_factory=dict)  # what else its rows say of it
    flatters: str = ""  # why a model that holds on it may still fail on real inputs
    problems: list[str] = field(default_factory=list)  # why each sample has no solution, if any

    @property
    def label(self) -> str:
        return self.name if np.isnan(self.size) else f"{self.name} {self.size:g}"

    @property
    def is_solved(self) -> np.ndarray:
        """For each sample."""
        if self.problems:
            return np.array([not problem for problem in self.problems], bool)
        return np.full(self.data.count, self.data.is_solved)

    @property
    def solved(self) -> Data:
        """The samples that have a solution."""
        return self.data if self.is_solved.all() else self.data.subset(self.is_solved)

    @property
    def digest(self) -> str:
        """A short name for its inputs, by which two tables show that they had the same."""
        return "#" + hashlib.sha256("".join(input_keys(self.data)).encode()).hexdigest()[:8]


_TYPES = DATA_TYPES | {"test set": Stored(TestSet, "name kind data size columns flatters problems")}


def given_sets(tests: Any, lone: str = "test") -> list[TestSet]:
    """From the argument `tests`: loaded data, several by name, or an earlier call's `out`."""
    if isinstance(tests, str | os.PathLike):
        return read_sets(Path(tests))
    if isinstance(tests, list | tuple):
        tests = {f"{lone} {number}": each for number, each in enumerate(tests, start=1)}
    named = tests if isinstance(tests, Mapping) else {} if tests is None else {lone: tests}
    for name, data in named.items():
        if not isinstance(data, Dataset | Meshes):
            raise InputError(
                f"{name} must come from spanbench.load, and is a {type(data).__name__}"
            )
    return [TestSet(str(name), GIVEN, data) for name, data in named.items()]


def aligned_sets(sets: list[TestSet], template: Dataset) -> list[TestSet]:
    """Each in the order of the data that the model was trained on."""
    found = []
    for each in sets:
        parts = [aligned(each.name, part, template) for part in each.data.parts]
        found.append(
            replace(
                each,
                data=Meshes(parts, each.data.meta) if isinstance(each.data, Meshes) else parts[0],
            )
        )
    return found


def write_sets(folder: Path, sets: list[TestSet]) -> None:
    for number, each in enumerate(sets):
        write_packed(folder / _FOLDER / f"{number:03}.npz", "set", each, _TYPES)


def read_sets(folder: Path) -> list[TestSet]:
    paths = sorted((folder / _FOLDER).glob("*.npz"), key=lambda path: (len(path.name), path))
    if not paths:
        raise InputError(
            f"{folder} is not the `out` folder of an earlier stress test or verify. To test on a "
            "file of data, give what spanbench.load returns"
        )
    try:
        return [read_packed(path, "set", _TYPES) for path in paths]
    except (KeyError, TypeError) as error:
        raise InputError(f"the sets in {folder / _FOLDER} are damaged") from error
