"""Progress for people: a bar on a terminal, a few lines in a pipe, and then what failed and why."""

import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

from tqdm import tqdm

from spanbench.bench.workflow.job import Job

_STAGES = {"data": "datasets", "runs": "training", "figures": "figures", "report.html": "report"}
_MARKS = (0.25, 0.5, 0.75)  # of the work, at which a pipe gets a line
_SHOWN = 5  # causes of failure


class Progress:
    """Shows how much is done and how long the rest will take, weighing each job by its duration."""

    def __init__(self, jobs: dict[int, Job]) -> None:
        self.jobs, self.finished, self.marks = jobs, set[int](), list(_MARKS)
        self.running: dict[int, float] = {}
        self.began = time.monotonic()
        # Seconds, by kind of job: guessed for those that are done, taken by them, and still to do.
        self.guessed, self.took, self.left = (defaultdict[str, float](float) for _ in range(3))
        for job in jobs.values():
            self.left[_kind(job)] += job.seconds
        layout = "{desc:9} {percentage:3.0f}%|{bar}| {unit}"
        self.bar = tqdm(total=1.0, bar_format=layout, unit="", disable=None, dynamic_ncols=True)
        if self.bar.disable:
            stages = Counter(map(_stage, jobs.values()))
            _say(f"{len(jobs)} jobs: " + ", ".join(f"{name} {n}" for name, n in stages.items()))

    def start(self, number: int) -> None:
        self.running[number] = time.monotonic()
        if not self.bar.disable and number in self.jobs:
            self.bar.set_description_str(_stage(self.jobs[number]))

    def finish(self, number: int) -> None:
        if number not in self.jobs:
            return
        job, now = self.jobs[number], time.monotonic()
        self.finished.add(number)
        self.guessed[_kind(job)] += job.seconds
        self.took[_kind(job)] += now - self.running.pop(number, now)
        self.left[_kind(job)] -= job.seconds
        share = self._share()
        remaining = tqdm.format_interval((now - self.began) * (1 - share) / share)
        text = f"{len(self.finished)}/{len(self.jobs)} jobs, about {remaining} left"
        if not self.bar.disable:
            self.bar.n, self.bar.unit = share, text
            self.bar.refresh()
        elif self.marks and self.marks[0] <= share < 1:
            self.marks = [mark for mark in self.marks if mark > share]
            _say(f"{share:.0%} ({_stage(job)}): {text}")

    def close(self) -> None:
        self.bar.close()
        elapsed = tqdm.format_interval(time.monotonic() - self.began)
        _say(f"Finished {len(self.finished)} of {len(self.jobs)} jobs in {elapsed}.")

    def _share(self) -> float:
        """The share of the work that is done. Guesses are corrected by how long like jobs took."""
        done = sum(self.took.values()) + 1e-9
        overall = done / sum(self.guessed.values())
        pace = {kind: self.took[kind] / guess for kind, guess in self.guessed.items()}
        left = sum(seconds * pace.get(kind, overall) for kind, seconds in self.left.items())
        return done / (done + max(left, 0))


def failure_summary(logs: list[Path]) -> str:
    """Each cause once, from the last line of a log, with a log that has it."""
    causes: dict[str, list[Path]] = {}
    for log in logs:
        lines = log.read_text(errors="replace").splitlines() if log.exists() else []
        errors = [line for line in lines if line.startswith("error: ")]
        causes.setdefault(errors[-1] if errors else "killed, or out of space", []).append(log)
    lines = [f"{len(logs)} failed job(s):"]
    for cause, found in list(causes.items())[:_SHOWN]:
        more = f", and {len(found) - 1} more" if len(found) > 1 else ""
        lines.append(f"  {cause}\n    log: {found[0]}{more}")
    if len(causes) > _SHOWN:
        lines.append(f"  and {len(causes) - _SHOWN} other causes")
    return "\n".join(lines)


def _stage(job: Job) -> str:
    return _STAGES.get(job.kind, "scoring")


def _kind(job: Job) -> str:
    return f"{job.script} {job.settings.get('spec', {}).get('name')}"


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
