"""Each result has a hidden file beside it that says what made it. That decides if it is current.

Timestamps and `.snakemake/` play no part, so results can be copied, touched and checked out.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from spanbench.bench.workflow.job import Job
from spanbench.calling.sources import digest
from spanbench.data.storage import FORMAT_VERSION, read_json
from spanbench.errors import InputError

Digests = dict[str, str | None]


def recipe_of(job: Job) -> str:
    """A digest of the job's script, settings and code, and of its inputs' names."""
    return _hash(job.script, job.settings, job.code, job.inputs)


def version_of(job: Job) -> str:
    """A digest of spanbench's own share of the job's code."""
    return _hash(sorted(job.code.items() - job.named_files.items()))


def input_digests(job: Job) -> Digests:
    return {str(path): digest(path) for path in job.input_files}


def write_fingerprints(job: Job, inputs: Digests, users: Digests) -> None:
    """`users` is what a user's code imported, opened or looked for."""
    made: dict[str, Any] = {"recipe": recipe_of(job), "inputs": inputs, "user_files": users}
    if job.is_stored:  # for a later version to tell the user's changes from its own
        made |= {"version": version_of(job), "settings": job.settings, "named": job.named_files}
    for output in job.outputs:
        before, content = read_fingerprint(output) or {}, digest(output)
        is_same_set = before.get("remade_by") == made["recipe"] or before.get("content") == content
        was = before.get("was", []) if is_same_set else []
        _write(output, {"content": content, "was": was, **made})


def adopt(job: Job) -> None:
    """Give another version's outputs new fingerprints, as if this version had made them."""
    users = (read_fingerprint(job.outputs[0]) or {}).get("user_files", {})
    write_fingerprints(job, input_digests(job), users)


def note_upgrade(job: Job) -> None:
    """The job is about to remake its datasets, only because spanbench has changed.

    They may come out different by rounding. Their fingerprints then list the old content under
    `was`, so that the runs trained on it are not taken for runs on data that the user has changed.
    """
    for output in job.outputs:
        if found := read_fingerprint(output):
            was = [*found.get("was", []), found["content"]]
            _write(output, found | {"was": was, "remade_by": recipe_of(job)})


def read_fingerprint(output: Path) -> dict[str, Any] | None:
    try:
        return read_json(_beside(output))
    except (InputError, OSError):
        return None


def _write(output: Path, content: dict[str, Any]) -> None:
    # No care is needed here: a fingerprint that does not read back vouches for nothing.
    _beside(output).write_text(json.dumps({"format_version": FORMAT_VERSION, **content}))


def _beside(output: Path) -> Path:
    return output.with_name(f".{output.name}.fingerprint")


def _hash(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]
