"""Which axis of an array holds the samples, the times, the points and the channels."""

from collections.abc import Sequence
from itertools import combinations
from math import prod

from spanbench.data.layouts import SPACE
from spanbench.errors import InputError

ROLES = ("sample", "time", *SPACE, "channel")
# One for each axis; "" for one of length 1 that plays no part. A tensor field has two of channels.
Roles = tuple[str, ...]
Shape = tuple[int, ...]

FEW = 4  # an axis this short is taken for channels, unless coordinates say otherwise
MOST_CHANNELS = 8  # that are ever guessed


def parsed(text: str | Sequence[str]) -> Roles:
    """The value of `axes`."""
    words = text.split(",") if isinstance(text, str) else text
    names = tuple(str(name).strip().lower() for name in words)
    if not set(names) <= set(ROLES) or len(set(names)) < len(names) or "x" not in names:
        raise InputError(
            f"name each axis once, from {', '.join(ROLES)}, with x among them: {text!r}"
        )
    if "z" in names and "y" not in names:
        raise InputError(f"call the second axis of points y, and only a third z: {text!r}")
    return names


def stated(names: Roles, shape: Shape) -> Roles | None:
    """None if they do not fit. Axes of length 1 may be left out, and the array may lack `channel`.

    A last `channel` also stands for both axes of a 2 by 2 or 3 by 3 tensor.
    """
    long = [
        axis for axis, size in enumerate(shape) if size != 1 or (axis, names[0]) == (0, "sample")
    ]
    tries = [names, tuple(name for name in names if name != "channel")]
    if names[-1] == "channel" and shape[-2:] in ((2, 2), (3, 3)):
        tries.append((*names, "channel"))
    for given in tries:
        for axes in (range(len(shape)), long):
            if len(given) == len(axes):
                named = dict(zip(axes, given, strict=True))
                return tuple(named.get(axis, "") for axis in range(len(shape)))
    return None


def completed(roles: list[str | None], shape: Shape, leading: str) -> Roles | None:
    """With the axes whose role is None as axes of points. None if `leading` is not among them."""
    if leading == "sample" and "sample" not in roles:  # each time is then a sample
        roles = ["sample" if role == "time" else role for role in roles]
    points = [role for role, size in zip(roles, shape, strict=False) if role in SPACE or size > 1]
    dimension = sum(role is None or role in SPACE for role in points)
    if "z" in roles and shape[roles.index("z")] == 1:
        dimension -= 1
    roles = [None if role in SPACE[dimension:] else role for role in roles]
    is_short = [
        1 < size <= MOST_CHANNELS for role, size in zip(roles, shape, strict=False) if not role
    ]
    # A short axis of an unknown name is more likely channels than a third direction.
    spare = [role for role in (SPACE[:2] if any(is_short) else SPACE) if role not in roles]
    pairs = zip(roles, shape, strict=False)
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
                roles = {sample: "sample", **dict(zip(points, SPACE, strict=False))}
                roles |= dict.fromkeys(others, "channel")
                found.append(tuple(roles.get(axis, "") for axis in range(len(shape))))
    return found


def is_stack_of_squares(shape: Shape, roles: Roles) -> bool:
    sizes = [size for size, role in zip(shape, roles, strict=True) if role]
    return len(sizes) == 3 and sizes[1] == sizes[2] != sizes[0] > MOST_CHANNELS


def is_likely(shape: Shape, roles: Roles) -> bool:
    """Not so: a handful of samples or points in an array that has other axes to spare."""
    if len(set(roles) - {""}) == 2:
        return True
    if is_stack_of_squares(shape, roles):
        return written(roles) == "sample,x,y"
    return size_of(shape, roles, "sample") > MOST_CHANNELS and min(grid_of(shape, roles)) > FEW


def size_of(shape: Shape, roles: Roles, *wanted: str) -> int:
    return prod(size for size, role in zip(shape, roles, strict=True) if role in wanted)


def grid_of(shape: Shape, roles: Roles) -> Shape:
    return tuple(shape[roles.index(role)] for role in SPACE if role in roles)


def space_of(roles: Roles) -> Roles:
    """The axes of points, in the file's order."""
    return tuple(role for role in roles if role in SPACE)


def written(roles: Roles) -> str:
    return ",".join(filter(None, roles))
