"""What to read from a user's files and arrays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spanbench.errors import InputError

Axis = Literal["rows", "columns"]


@dataclass(frozen=True, eq=False)
class Keys:
    """The options of `load`, of the audit, and of an entry under `datasets`.

    A field may be a key, a file or an array. `sources.opened` turns them all into keys.
    """

    f: Any = None
    u: Any = None
    x_f: Any = None
    x_u: Any = None
    samples: Axis | None = None
    axes: str | None = None
    u_axes: str | None = None
    trajectories: Any = None
    periodic: Any = None
    length: Any = None
    parameters: Any = None
    channels: Any = None
    weights: Any = None
    mask: Any = None
    first: Any = None
    stride: Any = None
    u_alone: bool = False  # there is no f, as in a design table, and none is looked for

    def __post_init__(self) -> None:
        if self.samples not in (None, "rows", "columns"):
            raise InputError(f"samples must be 'rows' or 'columns', not {self.samples!r}")
        if self.trajectories is not None and not (self.f is None and self.u is None):
            raise InputError("give either trajectories, or f and u")
        if not isinstance(self.parameters, Mapping | None) and not all(
            isinstance(key, str) for key in np.atleast_1d(np.asarray(self.parameters, object))
        ):
            raise InputError('parameters takes a list of keys, or names as in {"nu": values}')

    @property
    def named_parameters(self) -> dict[str, Any]:
        """A bare key, such as "scalars/Re", is named as an argument could be."""
        given = self.parameters if self.parameters is not None else {}
        if not isinstance(given, Mapping):
            given = {key: key for key in (given.split(",") if isinstance(given, str) else given)}
        bare = {name for name, key in given.items() if isinstance(key, str) and key == name}
        return {
            re.sub(r"\W+", "_", name.rpartition("/")[2]) if name in bare else name: key
            for name, key in given.items()
        }


def by_axis(option: str, given: Any, allowed: tuple[str, ...]) -> dict[str, Any] | None:
    """An option given as {"x": 2} or "x=2,y=4". None if it names no axis."""
    if isinstance(given, str) and "=" in given:
        given = dict(item.partition("=")[::2] for item in given.split(","))
    if not isinstance(given, Mapping):
        return None
    values = {str(axis).strip().lower(): value for axis, value in given.items()}
    if not set(values) <= set(allowed):
        unknown = next(axis for axis in values if axis not in allowed)
        raise InputError(f"{option} names {unknown!r}, and the axes are {', '.join(allowed)}")
    return values
