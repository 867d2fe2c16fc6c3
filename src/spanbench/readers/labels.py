"""What a file's names and attributes say that an axis or a coordinate is."""

from spanbench.data.grids import LATITUDE, LONGITUDE
from spanbench.data.layouts import SPACE
from spanbench.data.units import conversion
from spanbench.readers import axes
from spanbench.readers.axes import Roles
from spanbench.readers.stored import StoredArray

_LEAD_TIMES = ("step", "lead_time", "prediction_timedelta")
_NAMES = {
    "sample": "sample samples batch member realization run case trajectory number ensemble",
    "time": " ".join(["time t valid_time time_counter ocean_time", *_LEAD_TIMES]),
    "channel": "channel channels component component2 variable",
    "level": "level lev plev levels pressure_level isobaricinhpa",
    "x": "x",
    "y": "y",
    "z": "z",
    LONGITUDE: "lon longitude nav_lon grid_longitude",
    LATITUDE: "lat latitude nav_lat grid_latitude",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}
_DEGREES = {
    f"degree{plural}{side}": meaning
    for meaning, sides in {LONGITUDE: "_east _e e", LATITUDE: "_north _n n"}.items()
    for side in sides.split()
    for plural in ("", "s")
}


def meaning(name: str, coordinate: StoredArray | None = None) -> str | None:
    """A role such as "time", or "level", "longitude" or "latitude". None if nothing says."""
    attrs = coordinate.attrs if coordinate else {}
    standard, unit = _MEANINGS.get(str(attrs.get("standard_name"))), unit_of(coordinate)
    if attrs.get("axis") == "T":
        return "time"
    is_pressure = unit and conversion(unit, "Pa")
    found = _DEGREES.get(unit.lower()) or standard or _MEANINGS.get(name.lower())
    return found or ("level" if is_pressure else None)


def unit_of(array: StoredArray | None) -> str:
    return str(array.attrs.get("units", "")).strip() if array else ""


def time_coordinate(array: StoredArray, dim: str) -> StoredArray | None:
    """The numbers along the axis `dim`: its own coordinate, or else one of times."""
    along = [(name, each) for name, each in array.coords.items() if each.dims[-1:] == (dim,)]
    found = [each for name, each in along if name == dim]
    found += [each for name, each in along if meaning(name, each) == "time"]
    found.sort(key=lambda each: not unit_of(each))
    return next((each for each in found if not each.fault), None)


def map_coordinates(array: StoredArray) -> list[str]:
    """The names of a longitude and a latitude that are given for each point, if there are any."""
    found: dict[str | None, str] = {}
    for name, each in array.coords.items():
        if each.dims and name not in array.dims and not each.fault:
            found.setdefault(meaning(name, each), name)
    names = [found[kind] for kind in (LONGITUDE, LATITUDE) if kind in found]
    return names if len(names) == 2 else []


def own_roles(array: StoredArray, leading: str) -> Roles | None:
    """The role of each axis by the file's names, if one of them is `leading`.

    An axis with an unknown name holds points, unless it is on a map or is labelled by text.
    """
    roles = _in_space(array, [meaning(dim, array.coords.get(dim)) for dim in array.dims])
    for axis, role in enumerate(roles):
        if role in ("sample", "time") and array.shape[axis] == 1 < roles.count(role):
            roles[axis] = None
    if roles.count("time") == 2:  # each start of a forecast is a sample, with its lead times
        first, second = (axis for axis, role in enumerate(roles) if role == "time")
        roles[second if array.dims[first] in _LEAD_TIMES else first] = "sample"
    for axis in sorted(range(len(roles)), key=lambda axis: -array.shape[axis]):
        labels = array.coords.get(array.dims[axis])
        others = sum(role is None or role in SPACE for role in roles) - 1
        if roles[axis] is None and labels and labels.fault and others:
            roles[axis] = "channel" if {"sample", "time"} & {*roles} else "sample"
    if max(roles.count("sample"), roles.count("time")) > 1:
        return None
    return axes.completed(roles, array.shape, leading)


def _in_space(array: StoredArray, meanings: list[str | None]) -> list[str | None]:
    """On a map, x is longitude, and any level or depth is a channel."""
    located = {dim for name in map_coordinates(array) for dim in array.coords[name].dims}
    across = [
        axis
        for axis, dim in enumerate(array.dims)
        if dim in located and meanings[axis] not in ("sample", "time")
    ]
    renamed: dict[str | None, str | None] = {LONGITUDE: "x", LATITUDE: "y"}
    # The levels of a lone column of air are its points.
    renamed["level"] = "channel" if {*meanings} & {None, *SPACE, LONGITUDE, LATITUDE} else None
    if across or {LONGITUDE, LATITUDE} <= {*meanings}:
        renamed |= {None: "channel", "z": "channel"}
    roles = [renamed.get(each, each) for each in meanings]
    if not {"x", "y"} <= {*roles}:
        for axis, role in zip(reversed(across), SPACE, strict=False):
            roles[axis] = role
    return roles
