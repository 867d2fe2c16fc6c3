"""Take packs into results/reference."""

from pathlib import Path

from spanbench.errors import InputError
from spanbench.report.reference import publish
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    reference = Path("results", "reference")
    if not job.files["packs"] and not reference.exists():
        raise InputError("config: packs: name the files to take in, such as packs=[pack.zip]")
    publish(job.files["packs"], reference, job.settings)
