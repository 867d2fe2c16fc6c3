"""Objects as one .npz file of plain arrays, with a JSON header that says how they fit together.

A file can make only the types that its reader lists, so opening one never runs code.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.data.meshes import Meshes
from spanbench.data.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class Stored:
    """How a type is stored. Its keys are part of the file format, and never change."""

    kind: type
    keys: str  # separated by spaces
    fields: Mapping[str, str] = field(
        default_factory=dict
    )  # for a key whose field is called otherwise


_GRID = Stored(Grid, "points periods is_located stated_weights counts names")
DATA_TYPES = {
    "bent grid": _GRID,
    "grid": _GRID,
    "form": Stored(Layout, "grid channels axes names times repeats_end"),
    "dataset": Stored(
        Dataset,
        "f u form_f form_u parameters trajectory precision mask",
        {"form_f": "layout_f", "form_u": "layout_u"},
    ),
    "meshes": Stored(Meshes, "parts"),
}


def write_packed(path: Path, name: str, content: Any, types: Mapping[str, Stored]) -> None:
    """`content` is made of lists, tuples, dicts, arrays, plain values and objects of `types`."""
    arrays, names = dict[str, np.ndarray](), {stored.kind: key for key, stored in types.items()}

    def packed(thing: Any, place: str) -> Any:
        if isinstance(thing, np.ndarray):
            arrays[place] = thing
            return {"array": place}
        if is_dataclass(thing):
            stored = types[names[type(thing)]]
            values = {
                key: getattr(thing, stored.fields.get(key, key)) for key in stored.keys.split()
            }
            return {names[type(thing)]: packed(values, place)}
        if isinstance(thing, dict):
            return {"dict": [[key, packed(v, f"{place}/{key}")] for key, v in thing.items()]}
        if isinstance(thing, list | tuple):
            items = [packed(each, f"{place}/{number}") for number, each in enumerate(thing)]
            return items if isinstance(thing, list) else {"tuple": items}
        return thing.item() if isinstance(thing, np.generic) else thing

    write_arrays(path, arrays, {name: packed(content, name)})


def read_packed(path: Path, name: str, types: Mapping[str, Stored]) -> Any:
    """Raises a KeyError, TypeError or ValueError for a file that `write_packed` did not write."""
    arrays, meta = read_arrays(path)

    def unpacked(packed: Any) -> Any:
        if isinstance(packed, list):
            return [unpacked(each) for each in packed]
        if not isinstance(packed, dict):
            return packed
        [(kind, content)] = packed.items()
        if kind == "array":
            return arrays[content]
        content = unpacked(content)
        if kind in ("dict", "tuple"):
            return dict(content) if kind == "dict" else tuple(content)
        stored = types[kind]
        return stored.kind(**{stored.fields.get(key, key): value for key, value in content.items()})

    return unpacked(meta[name])
