"""Which results a call makes again. No run is replaced unasked just because spanbench changed."""

import csv
import math
import sys
from collections import Counter
from pathlib import Path

from spanbench.bench.workflow import fingerprints
from spanbench.bench.workflow.freshness import Checker, State
from spanbench.bench.workflow.job import Job
from spanbench.data.storage import read_arrays
from spanbench.errors import InputError

_CHOICES = """\
  --config after_upgrade=keep     keeps them for good, as if this version had made them
  --config after_upgrade=retrain  trains them again
  --rerun-triggers mtime          keeps every dataset and run for one call, whatever has changed"""


def files_to_remake(
    jobs: list[Job], forced: set[Path], *, after_upgrade: str, keeps_all: bool, is_dry: bool
) -> list[Path]:
    """The outputs that are out of date. Raises if that would cost runs just for an upgrade.

    `jobs` has each job after those whose files it reads. `forced` are files that the user has
    asked to make again.
    """
    checker, own = Checker(keeps_all), {}
    inherited = dict.fromkeys(forced, State.STALE)  # a file's own state, or that of its inputs
    for job in jobs:
        own[job.outputs[0]] = state = checker.state(job)
        earlier = [inherited.get(path, State.CURRENT) for path in job.input_files + job.outputs]
        inherited |= dict.fromkeys(job.outputs, max(state, *earlier))
    upgraded = [job for job in jobs if inherited[job.outputs[0]] == State.UPGRADED]
    runs = [job for job in upgraded if job.kind == "runs" and any(map(Path.exists, job.outputs))]
    begun = [job for job in jobs if inherited[job.outputs[0]] < State.STALE and _is_begun(job)]

    kept = _with_their_data(runs, jobs) if after_upgrade == "keep" else []
    can_keep = all(path.exists() for job in kept for path in job.input_files)
    if not can_keep or (after_upgrade == "ask" and (runs or begun) and not keeps_all):
        problem = _cost(runs, begun) + ("" if can_keep else " Some have lost their train sets.")
        if not is_dry:
            raise InputError(f"{problem}\nNothing was changed. Add one of these:\n{_CHOICES}")
        _say(f"{problem}\nWithout --dry-run, the call stops unless you add one of:\n{_CHOICES}")
    elif kept:
        _say(f"Keeping {_count(runs)} run(s) from another version of spanbench.")

    for job in kept:
        if own.pop(job.outputs[0]) == State.UPGRADED and not is_dry:
            fingerprints.adopt(job)
    if not is_dry:
        for job in upgraded:
            if job.kind == "data" and job.outputs[0] in own:
                fingerprints.note_upgrade(job)
        for job in begun:
            aside = job.checkpoint.replace(job.checkpoint.with_suffix(".old"))
            _say(f"{aside} is a checkpoint of another version, so its run starts again.")
    return [path for path, state in own.items() if state != State.CURRENT]


def _with_their_data(runs: list[Job], jobs: list[Job]) -> list[Job]:
    found, wanted = [], {path for job in runs for path in job.outputs}
    for job in reversed(jobs):
        if wanted.intersection(job.outputs):
            found.append(job)
            wanted.update(job.input_files)
    return found


def _is_begun(job: Job) -> bool:
    """Whether the job has a checkpoint that only another version of spanbench can resume."""
    if job.kind != "runs" or not job.checkpoint.exists():
        return False
    try:
        identity = read_arrays(job.checkpoint, only=[])[1]["fingerprint"]
    except InputError:
        return False
    return not identity.startswith(fingerprints.version_of(job))


def _cost(runs: list[Job], begun: list[Job]) -> str:
    sentences = []
    if runs:
        models = Counter(path.parts[4] for job in runs for path in job.outputs)
        listed = ", ".join(f"{model} {count}" for model, count in sorted(models.items()))
        minutes = math.ceil(sum(map(_seconds, runs)) / 60)
        time = f"{minutes / 60:,.1f} hours" if minutes > 90 else f"{minutes} minute(s)"
        sentences.append(
            f"{_count(runs)} stored run(s) ({listed}) are from another version of spanbench, or "
            f"have no fingerprint. Training them again would take about {time}, one job at a time."
        )
    if begun:
        sentences.append(
            f"{_count(begun)} unfinished run(s) would start again, since only the version that "
            "wrote a checkpoint can resume it."
        )
    return " ".join(sentences)


def _seconds(job: Job) -> float:
    """How long a job took when it ran, or a guess if its benchmark file is missing."""
    results, scale, _, *name = job.outputs[0].with_suffix(".tsv").parts
    if len(job.outputs) > 1:  # a stack has one benchmark for all its spaces
        del name[-2]
    try:
        with Path(results, scale, "benchmarks", "runs", *name).open() as stream:
            return sum(float(row["s"]) for row in csv.DictReader(stream, delimiter="\t"))
    except (OSError, ValueError, KeyError):
        return job.seconds


def _count(jobs: list[Job]) -> int:
    return sum(len(job.outputs) for job in jobs)


def _say(text: str) -> None:
    print(text, file=sys.stderr)
