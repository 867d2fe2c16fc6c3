"""What to read from a user's files and arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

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
    parameters: Mapping[str, Any] = field(default_factory=dict)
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
