"""Gather what a user named, whether keys of a file, files or arrays, into one archive."""

import glob
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.readers.archives import TABLES, open_archive
from spanbench.readers.keys import Keys
from spanbench.readers.stored import (
    Archive,
    StoredArray,
    counting_order,
    in_memory,
    listing,
    lookup,
    names_in,
    stacked,
)


@contextmanager
def opened(path: Path | None, keys: Keys) -> Iterator[tuple[Archive, Keys]]:
    """An archive with all that `keys` names, and the same options with each as a key of it.

    A `u` that is None stays so, unless the file has one by that name.
    """
    with naming(path) if path else nullcontext(), ExitStack() as files:
        if path and is_long_table(path):
            from spanbench.readers.long import long_table

            archive, keys = long_table(path, keys)
        else:
            archive = dict(files.enter_context(open_archive(path))) if path else {}
        if path:
            keys = _with_defaults(archive, keys)
        gather = _Gatherer(archive, files, has_file=path is not None)
        roles = ["trajectories"] if keys.trajectories is not None else ["f", "u"]
        names = {role: gather.field(role, getattr(keys, role)) for role in roles}
        names |= {role: gather.coordinates(role, getattr(keys, role)) for role in ("x_f", "x_u")}
        given = keys.parameters or {}
        parameters = {name: gather.parameter(name, value) for name, value in given.items()}
        yield archive, replace(keys, **names, parameters=parameters)  # type: ignore[arg-type]


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of whatever is wrong with it."""
    try:
        if not path.is_file():
            is_zarr = (
                path.suffix == ".zarr" or any(path.glob(".z[ag]*")) or any(path.glob("zarr.json"))
            )
            if is_zarr and path.is_dir():
                raise InputError("this is a Zarr store, which is not read: save it as NetCDF")
            raise InputError("this is a folder, not a file" if path.is_dir() else "no such file")
        path.open("rb").close()
        yield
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
    return [path for name in names for path in _matches(name) or [Path(name)]]


def lone_array(archive: Archive) -> str | None:
    """The key of a file's only array, not counting the coordinates of its axes."""
    names = [name for name, array in archive.items() if array.dims != (name.rpartition("/")[2],)]
    return names[0] if len(names) == 1 else None


def _with_defaults(archive: Archive, keys: Keys) -> Keys:
    lone = lone_array(archive)
    if isinstance(keys.trajectories, str) and len(archive) == 1 and "," not in keys.trajectories:
        archive[keys.trajectories] = next(iter(archive.values()))  # a lone array answers to any key
    if keys.trajectories is not None:
        return keys
    f = keys.f if keys.f is not None else "f" if "f" in archive or not lone else lone
    has_u = keys.u is None and "u" in archive and not (isinstance(f, str) and f == "u")
    return replace(keys, f=f, u="u" if has_u else keys.u)


def _matches(name: str) -> list[Path]:
    found = glob.glob(glob.escape(name).replace("[*]", "*")) if "*" in name else []  # noqa: PTH207
    return [Path(each) for each in sorted(found, key=counting_order)]


class _Gatherer:
    """Adds to an archive whatever it lacks, and gives the key under which that now is."""

    def __init__(self, archive: Archive, files: ExitStack, *, has_file: bool) -> None:
        self.archive, self.files, self.has_file = archive, files, has_file

    def field(self, role: str, given: Any) -> str | None:
        if given is None:
            return None
        if isinstance(given, str | os.PathLike):
            return self._named(os.fspath(given))
        if isinstance(given, list | tuple) and any(isinstance(g, str | os.PathLike) for g in given):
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

    def parameter(self, name: str, given: Any) -> str:
        if not (isinstance(name, str) and name.isidentifier()):
            raise InputError(f"a parameter is passed by its name, and {name!r} cannot be one")
        if isinstance(given, str) and not lookup(self.archive, given) and _is_number(given):
            given = float(given)
        if given is None:
            raise InputError(f"the parameter {name} has no values")
        return str(self.field(name, given))

    def _add(self, key: str, array: StoredArray) -> str:
        key = f"given {key}" if key in self.archive else key
        self.archive[key] = array
        return key

    def _named(self, text: str) -> str:
        for name in [text] if Path(text).is_file() else names_in(self.archive, text):
            if lookup(self.archive, name):
                continue
            if matches := _matches(name):
                self.archive[name] = stacked([self._only_array(path) for path in matches])
            elif Path(name).is_file() or not self.has_file:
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
            return stacked([in_memory(each) for each in values])
        return in_memory(values, tuple(map(str, values.dims)) if hasattr(values, "coords") else ())
    except ValueError as error:
        raise InputError(f"the rows of {role} differ in length") from error


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
