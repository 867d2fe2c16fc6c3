"""Gather what a user named, whether keys of a file, files or arrays, into one archive."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.data.layouts import SPACE
from spanbench.errors import InputError
from spanbench.readers.archives import TABLES, open_archive
from spanbench.readers.axes import parsed
from spanbench.readers.keys import Keys
from spanbench.readers.netcdf import archive_of, is_xarray, is_zarr, stored_array
from spanbench.readers.series import matches
from spanbench.readers.stored import (
    Archive,
    StoredArray,
    in_memory,
    listing,
    lookup,
    names_in,
    stacked,
)


@contextmanager
def opened(source: Any, keys: Keys) -> Iterator[tuple[Archive, Keys]]:
    """An archive with all that `keys` names, and the same options with each as a key of it.

    `source` is a path, an xarray object or None. A `u` that is None stays so, unless the source
    has one by that name.
    """
    path = source if isinstance(source, Path) else None
    with naming(path) if path else nullcontext(), ExitStack() as files:
        if path and path.is_file() and is_long_table(path):
            from spanbench.readers.long import long_table

            archive, keys = long_table(path, keys)
        elif path:
            archive = dict(files.enter_context(open_archive(path)))
        else:
            archive = {} if source is None else archive_of(source)
        if source is not None:
            keys = _with_defaults(archive, keys)
        gather = _Gatherer(archive, files, has_file=source is not None)
        roles = ["trajectories"] if keys.trajectories is not None else ["f", "u"]
        names = {role: gather.field(role, getattr(keys, role)) for role in roles}
        names |= {role: gather.coordinates(role, getattr(keys, role)) for role in ("x_f", "x_u")}
        names |= {"weights": gather.word_or_array("weights", keys.weights, "equal")}
        names |= {"mask": gather.word_or_array("mask", keys.mask, "finite")}
        parameters = {name: gather.parameter(name, each) for name, each in keys.parameters.items()}
        keys = replace(keys, **names, parameters=parameters)  # type: ignore[arg-type]
        yield archive, _with_uneven_axes(archive, keys)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with it."""
    try:
        if not path.exists() and not matches(path):
            raise InputError("no file matches" if "*" in str(path) else "no such file")
        if path.is_file():
            path.open("rb").close()
        yield
    except IsADirectoryError as error:
        raise InputError(f"{path}: this is a folder, not a file") from error
    except (InputError, PermissionError) as error:
        raise InputError(f"{path}: {error}") from error


def is_long_table(path: Path) -> bool:
    """As opposed to a table with a row for each sample."""
    if path.suffix.lower() not in TABLES:
        return False
    from spanbench.readers.sheet import has_columns

    return any(has_columns(path, [name]) for name in ("x", "f", "u"))


def files_in(text: str) -> list[Path]:
    """The files that an option names: one, several joined by commas, or all that match a `*`."""
    names = [text] if Path(text).exists() else [name.strip() for name in text.split(",")]
    return [path for name in names for path in matches(name) or [Path(name)]]


def lone_array(archive: Archive) -> str | None:
    """The key of a file's only array, not counting coordinates and the bounds of their cells."""
    links = [each for array in archive.values() for each in (array, *array.coords.values())]
    linked = {each.name for array in links for each in (array.bounds, array.areas) if each}
    names = [
        key
        for key, array in archive.items()
        if not (array.is_auxiliary or array.name in linked or key.endswith(("_bnds", "_bounds")))
    ]
    return names[0] if len(names) == 1 else None


def _with_defaults(archive: Archive, keys: Keys) -> Keys:
    lone = lone_array(archive)
    is_nameless = lone and (len(archive) == 1 or not archive[lone].name)
    if isinstance(keys.trajectories, str) and is_nameless and "," not in keys.trajectories:
        archive[keys.trajectories] = archive[str(lone)]  # a lone array answers to any key
    if keys.trajectories is not None or keys.u_alone:
        return keys
    f = keys.f if keys.f is not None else "f" if "f" in archive or not lone else lone
    has_u = keys.u is None and "u" in archive and not (isinstance(f, str) and f == "u")
    return replace(keys, f=f, u="u" if has_u else keys.u)


def _with_uneven_axes(archive: Archive, keys: Keys) -> Keys:
    """Vectors that are named as the axes, and are uneven, show that the points differ in weight."""
    if keys.x_f or keys.x_u or keys.length is not None:
        return keys
    name = keys.trajectories or keys.u or keys.f
    axes = parsed(keys.u_axes or keys.axes or "sample,x")
    field = lookup(archive, names_in(archive, name)[0]) if name else None
    if field is None or field.is_labelled or len(field.shape) != len(axes):
        return keys
    sizes = {axis: size for axis, size in zip(axes, field.shape, strict=True) if axis in SPACE}
    taken = {keys.f, keys.u, *keys.parameters.values()}
    if not all(a in archive and a not in taken and archive[a].shape == (sizes[a],) for a in sizes):
        return keys
    steps = [np.diff(archive[axis].read((slice(None),))) for axis in sizes]
    is_ordered = all((each > 0).all() or (each < 0).all() for each in steps)
    if not is_ordered or all(np.allclose(each, each[:1], rtol=0.01, atol=0) for each in steps):
        return keys
    role = "x_u" if keys.u else "x_f"
    return replace(keys, **{role: ",".join(sizes)})  # type: ignore[arg-type]


class _Gatherer:
    """Adds to an archive whatever it lacks, and gives the key under which that now is."""

    def __init__(self, archive: Archive, files: ExitStack, *, has_file: bool) -> None:
        self.archive, self.files, self.has_file = archive, files, has_file

    def field(self, role: str, given: Any) -> str | None:
        if given is None:
            return None
        if isinstance(given, str | os.PathLike):
            return self._named(os.fspath(given))
        if hasattr(given, "data_vars"):  # the variables of a Dataset are channels
            names = [name for name in given.data_vars if not name.endswith(("_bnds", "_bounds"))]
            return ",".join(self._add(name, stored_array(given[name], given)) for name in names)
        is_list = isinstance(given, list | tuple) and len(given) > 0
        if is_list and all(isinstance(g, str) and self._is_variable(g) for g in given):
            return ",".join(given)  # as in xarray, a list of variables
        if is_list and any(isinstance(g, str | os.PathLike) for g in given):
            raise InputError(
                f"{role} is a list of names. Join them by commas if they are channels; if they are "
                "samples, give one name with a * in it"
            )
        array = _given(role, given)
        if role in ("f", "u") and len(array.shape) == 2 and not array.dims:
            array = replace(array, dims=("sample", "x"))
        return self._add(role, array)

    def coordinates(self, role: str, given: Any) -> str | None:
        is_few = isinstance(given, list | tuple) and len(given) <= 3
        if is_few and all(isinstance(each, str | os.PathLike) or np.ndim(each) for each in given):
            names = [self.field(f"{role}[{n}]", each) for n, each in enumerate(given)]
            return ",".join(map(str, names))
        return self.field(role, given)

    def word_or_array(self, role: str, given: Any, word: str) -> str | None:
        return word if isinstance(given, str) and given == word else self.field(role, given)

    def parameter(self, name: str, given: Any) -> str:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"a parameter is passed by its name, and {name!r} cannot be one")
        if isinstance(given, str) and not lookup(self.archive, given) and _is_number(given):
            given = float(given)
        if given is None:
            raise InputError(f"the parameter {name} has no values")
        if isinstance(given, list | tuple) and all(isinstance(each, str) for each in given):
            given = np.array(given)  # a category
        return str(self.field(name, given))

    def _is_variable(self, key: str) -> bool:
        return key in self.archive and self.archive[key].is_labelled

    def _add(self, key: str, array: StoredArray) -> str:
        key = f"given {key}" if key in self.archive else key
        self.archive[key] = array
        return key

    def _named(self, text: str) -> str:
        for name in [text] if Path(text).is_file() else names_in(self.archive, text):
            if lookup(self.archive, name):
                continue
            if paths := matches(name):
                self.archive[name] = stacked([self._only_array(path) for path in paths])
            elif Path(name).is_file() or is_zarr(Path(name)) or not self.has_file:
                self.archive[name] = self._only_array(Path(name))
        return text

    def _only_array(self, path: Path) -> StoredArray:
        with naming(path), ExitStack() as opening:
            found = opening.enter_context(open_archive(path))
            key = lone_array(found)
            if key is None:
                raise InputError(f"it must hold one array, and holds {listing(found)}")
            self.files.push(opening.pop_all())
        return found[key]


def _given(role: str, values: Any) -> StoredArray:
    """A list of arrays is a stack of them, and they may differ in length."""
    try:
        if isinstance(values, list | tuple) and values and hasattr(values[0], "shape"):
            return stacked([_one_array(each) for each in values])
        return _one_array(values)
    except ValueError as error:
        raise InputError(f"the rows of {role} differ in length") from error


def _one_array(values: Any) -> StoredArray:
    return stored_array(values) if is_xarray(values) else in_memory(values)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
