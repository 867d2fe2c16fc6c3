"""Set this run's tables beside the reference's."""

from pathlib import Path

import pandas as pd

from spanbench.analysis.comparison import compare
from spanbench.analysis.results import Results
from spanbench.analysis.tables import write_table
from spanbench.errors import InputError
from spanbench.storage import read_json
from spanbench.workflow.home import REFERENCE
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    yours = Results(Path(job.settings["root"]), job.files["results"])
    theirs = Results(REFERENCE, REFERENCE.glob("tables/*/*.csv"))
    published, tables = read_json(REFERENCE / "provenance.json")["schedules"], {}
    for key, schedule in job.settings["schedules"].items():
        experiment, model = key.split("/")
        if model in yours.models(experiment) and model in theirs.models(experiment):
            pair = yours.table(model, experiment), theirs.table(model, experiment)
            equal = schedule == published[key]
            tables[experiment, model] = compare(*pair, yours.spans(experiment), equal=equal)
    if not tables:
        raise InputError(f"the reference has none of these models; it has {', '.join(published)}")
    table = pd.concat(tables, names=["experiment", "model"]).reset_index(level=[0, 1])
    write_table(job.file("output"), table)
