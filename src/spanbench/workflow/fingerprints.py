"""Each result has a hidden file beside it that says what made it. That decides if it is current.

Timestamps and `.snakemake/` play no part, so results can be copied, touched and checked out.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from spanbench.core.errors import InputError
from spanbench.core.sources import digest
from spanbench.core.storage import FORMAT_VERSION, read_json
from spanbench.workflow.job import Job


def recipe_of(job: Job) -> str:
    """A digest of the job's script, settings and code, and of its inputs' names."""
    parts = [job.script, job.settings, job.code, job.inputs]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def input_digests(job: Job) -> dict[str, str | None]:
    return {str(path): digest(path) for path in job.input_files}


def write_fingerprints(job: Job, inputs: dict[str, str | None], users: dict[str, str]) -> None:
    """`users` are the files that a user's code imported or opened."""
    made = {"recipe": recipe_of(job), "inputs": inputs, "user_files": users}
    for output in job.outputs:
        content = {"format_version": FORMAT_VERSION, "content": digest(output), **made}
        # No care is needed here: a fingerprint that does not read back vouches for nothing.
        _beside(output).write_text(json.dumps(content))


def read_fingerprint(output: Path) -> dict[str, Any] | None:
    try:
        return read_json(_beside(output))
    except (InputError, OSError):
        return None


class Checker:
    """Judges the jobs of one plan. With `keep`, stored datasets and runs stand whatever changed."""

    def __init__(self, keep: bool) -> None:
        self.keep = keep
        self.unvouched = 0  # stored results that were found with no fingerprint
        self._digest = cache(digest)

    def is_stale(self, job: Job) -> bool:
        """Whether some output exists and is not what the job would write now."""
        present = [output for output in job.outputs if output.exists()]
        runs = job.inputs.get("runs")
        if self.keep and runs and not any(path.exists() for path in runs):
            return False  # it cannot be remade without training
        return any(not self._is_current(job, output) for output in present)

    def _is_current(self, job: Job, output: Path) -> bool:
        found, is_kept = read_fingerprint(output), self.keep and job.is_stored
        if found is None:
            self.unvouched += job.is_stored
            return is_kept
        if found["content"] != self._digest(str(output)):
            return False
        if is_kept:  # unless it was made from a set that has been replaced since
            return all(self._digest(name) in (then, None) for name, then in found["inputs"].items())
        files = found["inputs"] | ({} if self.keep else found["user_files"])
        is_same = all(self._digest(name) == then for name, then in files.items())
        return is_same and found["recipe"] == recipe_of(job)


def _beside(output: Path) -> Path:
    return output.with_name(f".{output.name}.fingerprint")
