"""Put a study's tables in one file."""

from pathlib import Path

from spanbench.report.packs import write_pack
from spanbench.storage import read_json
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    manifest = {
        "schedules": job.settings["schedules"],
        "provenance": read_json(job.file("provenance")),
    }
    write_pack(job.file("output"), Path(job.settings["root"]), job.files["results"], manifest)
