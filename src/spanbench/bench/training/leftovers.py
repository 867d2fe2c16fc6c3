"""Refuse a model that hands what it has learned to its next job through a file.

Jobs share one working folder. A `fit` that resumes from a checkpoint there would be scored on what
it learned from the other train sets. A file that it only reads or only writes is harmless, and so
is a cache whose content does not depend on the data, or whose name does.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from spanbench.calling import projects, sources
from spanbench.errors import InputError


def refuse_rewritten_files() -> None:
    """After a job. A checkpoint that is resumed and saved again has changed since it was read."""
    used = sources.uses()
    for name, then in used["read"].items():
        if name in used["wrote"] and sources.digest(name) != then:
            raise _refusal(name)


def check_leftovers(first: Callable[[], object], other: Callable[[], object]) -> None:
    """Before the jobs. Each of the two loads and runs a user's `fit`, on different data."""
    aside = _Aside()
    try:
        first()
        if _created() or _files_read():
            _try_after_other_data(first, other, aside)
    except BaseException:
        aside.take(_created())  # or the next call would take them for files that the user brought
        raise
    aside.give_back()


def _try_after_other_data(
    first: Callable[[], object], other: Callable[[], object], aside: "_Aside"
) -> None:
    before = _contents(_files_read())
    aside.take(_created())  # so that it writes them again, now from the other data
    _afresh(other)
    learned = {name for name, now in _contents(before).items() if now not in before.values()}
    created = _created()
    _afresh(first)
    for name in sorted(learned & _files_read()):
        aside.take(created)
        raise _refusal(name)


class _Aside:
    """Files that a trial has created, moved into .snakemake/ so that none is ever lost."""

    def __init__(self) -> None:
        self.places: dict[Path, Path] = {}

    def take(self, paths: list[Path]) -> None:
        for path in paths:
            Path(".snakemake").mkdir(exist_ok=True)
            self.places[path] = Path(tempfile.mkdtemp(prefix="trial-", dir=".snakemake"), path.name)
            shutil.move(path, self.places[path])

    def give_back(self) -> None:
        for path, place in self.places.items():
            if not path.exists():
                shutil.move(place, path)
            shutil.rmtree(place.parent)


def _afresh(fit: Callable[[], object]) -> None:
    projects.forget()
    sources.forget_uses()
    fit()


def _files_read() -> set[str]:
    return set(sources.uses(with_scratch=True)["read"])


def _created() -> list[Path]:
    """What the code has looked for in vain, and is there now. A folder stands for its files."""
    sought = sources.uses()["sought"].items()
    new = {Path(name) for pattern, then in sought for name in {*sources.matches(pattern)} - {*then}}
    return sorted(path for path in new if not new.intersection(path.parents))


def _contents(known: Iterable[str]) -> dict[str, str]:
    """Digests of the `known` files, and of those that the last fit has written or created."""
    files = [file for path in _created() for file in (path, *path.rglob("*"))]
    names = {*known, *sources.uses()["wrote"], *map(os.path.abspath, files)}
    return {name: found for name in names if (found := sources.digest(name))}


def _refusal(name: str) -> InputError:
    return InputError(
        f"your model both saves and reads {os.path.relpath(name)}, so its jobs would learn from "
        "each other's train sets. Do not resume from it, or save under tempfile.mkdtemp()"
    )
