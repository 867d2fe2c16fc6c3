"""The one writer of an `out` folder. It replaces what an earlier call wrote, and loses nothing."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from spanbench.data.storage import read_json, write_json
from spanbench.errors import InputError, tell

MANIFEST = ".spanbench-files.json"  # each file that the last call wrote, with its digest


def make_folder(out: Path) -> None:
    """Call this before the work, so that none is lost to a folder that cannot be made."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {out}: {error.strerror}") from error


@contextmanager
def results_folder(out: Path) -> Iterator[Path]:
    """An empty folder to write into. Its files move to `out` once the block ends without an error.

    The files of the last call are then removed, since they would pass for this one's. Any other
    file stays, and so does one that was edited. If a result needs its name, it is moved aside.
    """
    make_folder(out)
    try:
        # Inside `out`, since a file moves within one disk without needing any room.
        with TemporaryDirectory(prefix=".writing-", dir=out, ignore_cleanup_errors=True) as name:
            draft = Path(name)
            yield draft
            _publish(draft, out)
    except OSError as error:
        raise InputError(f"cannot write the results in {out}: {error.strerror or error}") from error


def written_in(out: Path) -> list[Path]:
    """The files in `out` that are still as the last call wrote them."""
    manifest = read_json(out / MANIFEST)["files"] if (out / MANIFEST).is_file() else {}
    present = {path.relative_to(out).as_posix(): path for path in out.rglob("*") if path.is_file()}
    return [
        path
        for name, path in present.items()
        if name in manifest and manifest[name] == _digest(path)
    ]


def _publish(draft: Path, out: Path) -> None:
    names = sorted(path.relative_to(draft) for path in draft.rglob("*") if path.is_file())
    # Whatever could stop the move halfway fails here, before anything is changed.
    for name in names:
        if (out / name).is_dir():
            raise InputError(f"{out / name} is a folder, and a result needs that name")
        (out / name).parent.mkdir(parents=True, exist_ok=True)
    write_json(draft / MANIFEST, {"files": {n.as_posix(): _digest(draft / n) for n in names}})

    for path in written_in(out):
        path.unlink()
    _move_aside(out, [name for name in names if (out / name).exists()])
    for name in [Path(MANIFEST), *names]:
        (draft / name).replace(out / name)


def _move_aside(out: Path, names: list[Path]) -> None:
    if not names:
        return
    aside = unused_name(out / "kept")
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).replace(aside / name)
    tell(
        f"The results need the names of {len(names)} file(s) that were in {out}, such as "
        f"{names[0]}. Those are now in {aside}."
    )


def unused_name(path: Path) -> Path:
    """`path`, or if that is taken, the first of `path-2`, `path-3` and so on that is not."""
    numbered = (path.with_name(f"{path.name}-{number}") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
