"""Set this run's tables beside the reference's."""

from pathlib import Path

import pandas as pd

from spanbench.core.errors import InputError
from spanbench.core.storage import read_json
from spanbench.core.tables import write_table
from spanbench.paper.reference.comparison import compare
from spanbench.reports.results import Results
from spanbench.workflow.home import REFERENCE


def main(results: list[Path], schedules: list[Path], output: Path, root: Path) -> None:
    yours, theirs = Results(root, results), Results(REFERENCE, REFERENCE.glob("*/*/*.csv"))
    published, tables = read_json(REFERENCE / "provenance.json")["schedules"], {}
    for path in schedules:
        experiment, model = path.parent.name, path.stem
        if model in yours.models(experiment) and model in theirs.models(experiment):
            pair = yours.table(model, experiment), theirs.table(model, experiment)
            equal = read_json(path)["schedule"] == published[f"{experiment}/{model}"]
            tables[experiment, model] = compare(*pair, yours.spans(experiment), equal=equal)
    if not tables:
        raise InputError(f"the reference has none of these models; it has {', '.join(published)}")
    write_table(output, pd.concat(tables, names=["experiment", "model"]).reset_index(level=[0, 1]))
