"""A pack is one zip file with a study's tables, to be taken into the reference elsewhere."""

import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spanbench.data.storage import FORMAT_VERSION, atomic, read_json
from spanbench.errors import InputError

MAX_BYTES = 200_000_000  # unpacked
_MANIFEST = "pack.json"


def write_pack(path: Path, root: Path, files: list[Path], manifest: dict[str, Any]) -> None:
    with atomic(path) as stream, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as pack:
        pack.writestr(_MANIFEST, json.dumps({**manifest, "format_version": FORMAT_VERSION}))
        for file in files:
            pack.write(file, file.relative_to(root))


def unpack(path: Path, folder: Path, allowed: Iterable[str]) -> tuple[dict[str, Any], list[str]]:
    """Extract the files named in `allowed` and no others. Returns the manifest and their names."""
    try:
        with zipfile.ZipFile(path) as pack:
            if sum(member.file_size for member in pack.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than {MAX_BYTES:,} bytes")
            names = sorted(set(pack.namelist()) & set(allowed))
            pack.extractall(folder, [_MANIFEST, *names])
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a whole pack from the target `pack`: {error}") from error
    return read_json(folder / _MANIFEST), names
