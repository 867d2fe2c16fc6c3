"""Files that are whole or absent, carry a format version, and hold no pickle."""

import json
import os
import shlex
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from spanbench.errors import InputError

FORMAT_VERSION = 1


@contextmanager
def atomic(path: Path, tag: str = "") -> Iterator[IO[bytes]]:
    """Open `path` for writing, such that it appears only once every byte is on disk.

    Processes that may write the same path at once each give a `tag` of their own.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}{tag}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as stream:
        stream.write(text.encode())


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps({"format_version": FORMAT_VERSION, **content}, indent=1) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError as error:
        raise damaged(path, error) from error
    return _check_version(path, content)


def write_arrays(path: Path, arrays: Mapping[str, Any], meta: Mapping[str, Any]) -> None:
    """Write an .npz file whose entry `meta` is a JSON string."""
    header = json.dumps({"format_version": FORMAT_VERSION, **meta}, sort_keys=True)
    with atomic(path) as stream:
        np.savez(stream, meta=header, **arrays)


def read_arrays(
    path: Path, only: Iterable[str] | None = None
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays, or `only` those named, and the file's `meta`."""
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
            arrays = {
                name: archive[name] for name in (archive if only is None else ["meta", *only])
            }
        meta = json.loads(arrays.pop("meta").item())
    except (zipfile.BadZipFile, ValueError, KeyError, EOFError, NotImplementedError) as error:
        raise damaged(path, error) from error
    return arrays, _check_version(path, meta)


def damaged(path: Path, cause: object) -> InputError:
    """The error for a stored result that does not read back, with the way to rebuild it."""
    command = os.environ.get("SPANBENCH_COMMAND", "spanbench run")
    return InputError(
        f"{path} is damaged ({cause}). To rebuild it: rm {shlex.quote(str(path))} && {command}"
    )


def _check_version(path: Path, meta: dict[str, Any]) -> dict[str, Any]:
    version = meta.pop("format_version", None)
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this spanbench reads version "
            f"{FORMAT_VERSION}: upgrade spanbench"
        )
    return meta
