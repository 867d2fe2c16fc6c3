"""Write a set of files into a folder, all or nothing, so that old and new ones never mix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spanbench.errors import InputError


@contextmanager
def all_or_nothing(out: Path, stale: Iterable[str] = ()) -> Iterator[Path]:
    """An empty folder to write into. Its files move to `out` once the block ends without an error.

    Files named in `stale` are then removed from `out`, unless they were written again: they are an
    earlier run's, and would pass for this one's. Other files in `out` are left alone.
    """
    try:
        out.mkdir(parents=True, exist_ok=True)
        # Inside `out`, since a file moves within one disk without needing any room.
        with TemporaryDirectory(prefix=".writing-", dir=out, ignore_cleanup_errors=True) as name:
            draft = Path(name)
            yield draft
            written = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
            _make_way(out, written)
            for path in {*map(Path, stale)} - {*written}:
                (out / path).unlink(missing_ok=True)
            for path in written:
                (draft / path).replace(out / path)
    except OSError as error:
        raise InputError(f"cannot write the results in {out}: {error.strerror or error}") from error


def _make_way(out: Path, written: list[Path]) -> None:
    """Whatever could stop a move halfway through fails here, before the first."""
    for path in written:
        if (out / path).is_dir():
            raise InputError(f"{out / path} is a folder, and a result needs that name")
        (out / path).parent.mkdir(parents=True, exist_ok=True)
