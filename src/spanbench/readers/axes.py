"""Which axis of an array holds the samples, the times, the points and the channels."""

from itertools import combinations
from math import prod

from spanbench.core.errors import InputError
from spanbench.readers.entries import Entry

ROLES = ("sample", "time", "x", "y", "channel")
Roles = tuple[str, ...]  # one for each axis; "" for one of length 1 that plays no part
Shape = tuple[int, ...]

FEW = 4  # an axis this short is taken for channels, unless coordinates say otherwise
MOST_CHANNELS = 8  # that are ever guessed
_NAMES = {
    "sample": ("sample", "samples", "batch", "member", "realization", "run", "case", "trajectory"),
    "time": ("time", "t"),
    "x": ("x",),
    "y": ("y",),
    "channel": ("channel", "channels", "component", "variable"),
}


def stated(text: str, key: str, shape: Shape) -> Roles:
    """From `--axes`. Axes of length 1 may be left out, and so may a last `channel`."""
    names = [name.strip().lower() for name in text.split(",")]
    if not set(names) <= set(ROLES) or len(set(names)) < len(names) or "x" not in names:
        raise InputError(
            f"name each axis once, from {', '.join(ROLES)}, with x among them: {text!r}"
        )
    long = [
        axis for axis, size in enumerate(shape) if size != 1 or (axis, names[0]) == (0, "sample")
    ]
    for given in (names, names[:-1] if names[-1] == "channel" else names):
        for axes in (range(len(shape)), long):
            if len(given) == len(axes):
                named = dict(zip(axes, given, strict=True))
                return tuple(named.get(axis, "") for axis in range(len(shape)))
    raise InputError(f"the axes {text!r} are {len(names)}, and {key!r} has shape {shape}")


def named(entry: Entry, leading: str) -> Roles | None:
    """From the file's own names, if one of them is `leading`. Unknown names are axes of points."""
    known = {name: role for role, names in _NAMES.items() for name in names}
    roles = [known.get(name.lower()) for name in entry.dims]
    if leading == "sample" and "sample" not in roles:  # each time is then a sample
        roles = ["sample" if role == "time" else role for role in roles]
    if "x" not in roles and "y" in roles:
        roles[roles.index("y")] = None
    spare = [role for role in "xy" if role not in roles]
    pairs = zip(roles, entry.shape, strict=False)
    found = [role or ("" if size == 1 else spare.pop(0) if spare else "?") for role, size in pairs]
    return tuple(found) if leading in found and "x" in found and "?" not in found else None


def possible(shape: Shape) -> list[Roles]:
    """One axis of samples, one or two of points in order, and perhaps a short one of channels."""
    long = [axis for axis, size in enumerate(shape) if size != 1 or len(shape) == 2]
    found = []
    for sample in long:
        rest = [axis for axis in long if axis != sample]
        for points in [*combinations(rest, 1), *combinations(rest, 2)]:
            others = [axis for axis in rest if axis not in points]
            is_outside = not points[0] < sample < points[-1]
            is_short = all(
                shape[c] <= min(MOST_CHANNELS, *(shape[p] - 1 for p in points)) for c in others
            )
            if is_outside and len(others) <= 1 and is_short:
                roles = {sample: "sample", **dict(zip(points, "xy", strict=False))}
                roles |= dict.fromkeys(others, "channel")
                found.append(tuple(roles.get(axis, "") for axis in range(len(shape))))
    return found


def is_likely(shape: Shape, roles: Roles) -> bool:
    """Not so: a handful of samples or points in an array that has other axes to spare."""
    sizes = {role: size for role, size in zip(roles, shape, strict=True) if role}
    if len(sizes) == 2:
        return True
    square = list(sizes.values())[-2:]
    is_stack_of_squares = len(sizes) == 3 and square[0] == square[1] != next(iter(sizes.values()))
    if is_stack_of_squares and next(iter(sizes.values())) > MOST_CHANNELS:
        return list(sizes) == ["sample", "x", "y"]
    return sizes["sample"] > MOST_CHANNELS and min(grid_of(shape, roles)) > FEW


def size_of(shape: Shape, roles: Roles, *wanted: str) -> int:
    return prod(size for size, role in zip(shape, roles, strict=True) if role in wanted)


def grid_of(shape: Shape, roles: Roles) -> Shape:
    return tuple(shape[roles.index(role)] for role in "xy" if role in roles)


def written(roles: Roles) -> str:
    return ",".join(filter(None, roles))
