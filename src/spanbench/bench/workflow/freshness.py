"""Is a result current? If not, is that the user's doing, or has only spanbench changed?"""

from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any

from spanbench.bench.workflow.fingerprints import read_fingerprint, recipe_of, version_of
from spanbench.bench.workflow.job import Job
from spanbench.calling.sources import digest
from spanbench.data.storage import read_arrays
from spanbench.errors import InputError


class State(IntEnum):
    """A job has the highest state of any of its outputs."""

    CURRENT = 0  # or not there yet
    UPGRADED = 1  # a dataset or run that is as the user asks for it, but from other code of ours
    STALE = 2


class Checker:
    """Judges the jobs of one plan. With `keep`, stored datasets and runs stand whatever changed."""

    def __init__(self, keep: bool) -> None:
        self.keep = keep
        self._digest = cache(digest)

    def state(self, job: Job) -> State:
        runs = job.inputs.get("runs")
        if self.keep and runs and not any(path.exists() for path in runs):
            return State.CURRENT  # it cannot be remade without training
        present = [output for output in job.outputs if output.exists()]
        return max((self._state(job, output) for output in present), default=State.CURRENT)

    def _state(self, job: Job, output: Path) -> State:
        found = read_fingerprint(output)
        if found and found["content"] != self._digest(str(output)):
            return State.STALE
        if self.keep and job.is_stored:
            is_kept = found is None or self._has_its_inputs(found)
            return State.CURRENT if is_kept else State.STALE
        if found and not self.keep and not self._are_unchanged(found["user_files"]):
            return State.STALE
        if found and found["recipe"] == recipe_of(job) and self._are_unchanged(found["inputs"]):
            return State.CURRENT
        is_upgraded = job.kind in ("data", "runs") and self._is_as_asked(job, output, found)
        return State.UPGRADED if is_upgraded else State.STALE

    def _is_as_asked(self, job: Job, output: Path, found: dict[str, Any] | None) -> bool:
        """Whether an outdated result still has the settings and files that the user asks for."""
        if found is None:
            return _agree(_settings_inside(output), job.settings)
        if not self._has_its_inputs(found) or set(map(str, job.input_files)) - {*found["inputs"]}:
            return False
        if "version" not in found:  # from 0.2
            return _agree(_settings_inside(output), job.settings)
        if found["version"] == version_of(job):  # then only an upgrade of its data can be the cause
            return found["recipe"] == recipe_of(job) and all(map(Path.exists, job.input_files))
        return found["named"] == job.named_files and _agree(found["settings"], job.settings)

    def _are_unchanged(self, files: dict[str, str | None]) -> bool:
        return all(self._digest(name) == then for name, then in files.items())

    def _has_its_inputs(self, found: dict[str, Any]) -> bool:
        """Whether each input is unchanged, deleted, or was remade only because of an upgrade."""
        for name, then in found["inputs"].items():
            if self._digest(name) not in (then, None):
                theirs = read_fingerprint(Path(name)) or {}
                if theirs.get("content") != self._digest(name) or then not in theirs.get("was", []):
                    return False
        return True


def _settings_inside(output: Path) -> dict[str, Any] | None:
    """What a dataset or run itself says of its settings; None if it does not read back."""
    try:
        meta = read_arrays(output, only=[])[1]
    except InputError:
        return None
    said = meta.get("settings", {}) | meta.get("physics", {}) | meta.get("problem", {})
    if "physics" in meta:
        said["count"] = meta["count"]
    if ":" in meta.get("solver", ""):  # the user's own
        said["solver"] = meta["solver"]
    return {key: value for key, value in said.items() if key not in ("module", "equation")}


def _agree(then: dict[str, Any] | None, now: dict[str, Any]) -> bool:
    """Whether two versions' settings agree on the names that both have, however nested."""
    if then is None:
        return False
    old, new = _by_name(then), _by_name(now)
    # One of the two may use a name in more places, such as `n_grid` for a test set's own grid.
    return all(old[name] <= new[name] or new[name] <= old[name] for name in old.keys() & new.keys())


def _by_name(settings: dict[str, Any]) -> dict[str, set[Any]]:
    values: dict[str, set[Any]] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            for name, more in _by_name(value).items():
                values.setdefault(name, set()).update(more)
        else:
            values.setdefault(key, set()).add(repr(value) if isinstance(value, list) else value)
    return values
