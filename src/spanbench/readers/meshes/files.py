"""Find and open mesh files, through pyvista."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanbench.errors import InputError
from spanbench.readers.series import matches

_VTK = (".vtk", ".vtu", ".vtp", ".vti", ".vts", ".vtr", ".vtm", ".vtmb", ".vtkhdf")
_IN_PIECES = (".pvtk", ".pvtu", ".pvtp", ".pvti", ".pvtr")
_OF_SOLVERS = (".cgns", ".foam", ".case", ".cas", ".e", ".exo", ".ex2", ".exii", ".xdmf")
_COLLECTIONS = (".pvd", ".series")  # each lists other files
SUFFIXES = (*_VTK, *_IN_PIECES, *_OF_SOLVERS, *_COLLECTIONS, ".ply", ".stl", ".obj")
MAX_FILE_BYTES = 2_000_000_000


@dataclass(frozen=True, eq=False)
class MeshSource:
    """Where one sample is: in a file, at one of its times, or in a pyvista object."""

    label: str
    path: Path | None = None
    time: int | None = None  # the number of an entry of a collection
    mesh: Any = None

    @property
    def size(self) -> int:
        """In bytes for a file, as a measure of how much it holds."""
        return max(self.path.stat().st_size, 1) if self.path else 1

    def read(self) -> tuple[Any, str]:
        """The pyvista object, and a note on any choice that was made."""
        if self.path is None:
            return self.mesh, ""
        pyvista, note = import_pyvista(), ""
        # VTK reports a damaged file to its log, and gives what it had read so far.
        with pyvista.vtk_verbosity("off"), pyvista.VtkErrorCatcher(send_to_logging=False) as log:
            try:
                reader = pyvista.get_reader(self.path)
                times = getattr(reader, "time_values", [])
                if len(times) > 1:
                    reader.set_active_time_point(len(times) - 1 if self.time is None else self.time)
                    note = "the last time in each file is read" if self.time is None else ""
                mesh = reader.read()
            except (OSError, ValueError, RuntimeError, SyntaxError, LookupError) as error:
                raise _damaged(error) from error
        is_legacy = self.path.suffix.lower() == ".vtk"  # whose reader only warns of damage
        if faults := log.events if is_legacy else log.error_events:
            raise _damaged(faults[0].alert)
        if is_legacy:
            _check_last_array(self.path, mesh)
        for warning in log.warning_events[:1]:
            note = f"{note}; VTK warns: {' '.join(warning.alert.split())[:200]}".lstrip("; ")
        return mesh, note


def import_pyvista() -> Any:
    try:
        import pyvista
    except ImportError as error:
        raise InputError(
            'mesh files are read by pyvista, which is not installed: pip install "spanbench[mesh]"'
        ) from error
    return pyvista


def is_mesh_source(given: Any) -> bool:
    """Whether it is a mesh file, a pattern of them, a pyvista object, or a list of any of these."""
    if isinstance(given, list | tuple):
        return bool(given) and all(map(is_mesh_source, given))
    if isinstance(given, str | os.PathLike):
        return Path(given).suffix.lower() in SUFFIXES
    return type(given).__module__.startswith("pyvista.")


def mesh_sources(given: Any) -> list[MeshSource]:
    """One for each sample. The files of a pattern come in counting order: run2 before run10."""
    each = given if isinstance(given, list | tuple) else [given]
    sources: list[MeshSource] = []
    for item in each:
        if isinstance(item, str | os.PathLike):
            sources += [MeshSource(str(path), path) for path in _files(Path(item).expanduser())]
        else:
            sources.append(MeshSource(f"mesh {len(sources)}", mesh=item))
    path = sources[0].path
    if len(sources) == 1 and path and path.suffix.lower() in _COLLECTIONS:
        try:
            times = import_pyvista().get_reader(path).time_values
        except (OSError, ValueError, SyntaxError, LookupError) as error:
            raise InputError(f"{path}: {_damaged(error)}") from error
        return [MeshSource(f"{path} at {time:g}", path, n) for n, time in enumerate(times)]
    return sources


def _files(pattern: Path) -> list[Path]:
    paths = [pattern] if pattern.is_file() or "*" not in str(pattern) else matches(pattern)
    if not paths:
        raise InputError(f"{pattern}: no file matches this pattern")
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(
                f"{path}: {size / 1e9:.1f} GB is past the limit of {MAX_FILE_BYTES / 1e9:.0f} GB "
                "for one mesh. Save only the arrays that you need, or only the surface"
            )
    return paths


def _check_last_array(path: Path, mesh: Any) -> None:
    """If a legacy text file ends early, VTK fills up its last array with zeros in silence."""
    with path.open("rb") as stream:
        if [stream.readline(300) for _ in range(3)][2].strip().upper() != b"ASCII":
            return
        heading, count = [b""], 0
        for words in filter(None, map(bytes.split, stream)):
            if words[0][:1].isalpha() and words[0].lower() not in (b"nan", b"inf"):
                heading, count = words, 0
            else:
                count += len(words)
    if len(heading) == 4 and heading[1].isdigit() and heading[2].isdigit():  # an array of a FIELD
        is_whole = count >= int(heading[1]) * int(heading[2]) or heading[3] == b"string"
    elif heading[0] in (b"VECTORS", b"NORMALS", b"TENSORS") or heading[1:] == [b"default"]:
        is_whole = any(
            size <= count and count % size == 0 for size in (mesh.n_points, mesh.n_cells) if size
        )
    else:
        return
    if not is_whole:
        raise _damaged("its last array is cut short")


def _damaged(cause: object) -> InputError:
    return InputError(f"the file is truncated or damaged ({' '.join(str(cause).split())[:200]})")
