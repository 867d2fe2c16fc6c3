"""Single rows of a heatmap: seed 0 of a model on a few train sets, at the paper's full schedule.

They try a reading of the paper where all 25 rows would cost too much. The reference keeps them in
`rows/`, which is laid out like any folder of results, and so they never enter a heatmap.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from spanbench.bench.experiments.probes import Probes, read_probes, write_probes
from spanbench.bench.paper.row_errors import impulse_errors, worst_errors
from spanbench.bench.reports.artifacts import Drawn
from spanbench.bench.reports.results import Results
from spanbench.data.storage import read_json, write_json
from spanbench.data.tables import write_table
from spanbench.measures.blocks import best_rows, log_error, own_errors
from spanbench.measures.table import read_cross_table
from spanbench.pages.heatmaps import as_matrix, paint, share_colours
from spanbench.pages.style import new_panels


def row_files(key: str) -> tuple[str, str]:
    """The table and the Green's functions of `key`, which is experiment/model."""
    return f"rows/tables/{key}.csv", f"rows/green/{key}/all.npz"


def read_records(reference: Path) -> dict[str, dict[str, Any]]:
    """By experiment/model and then by train set: each row's schedule, commit and machine."""
    path = reference / "rows/provenance.json"
    return read_json(path) if path.exists() else {}


def merge_rows(key: str, pack: Path, reference: Path, record: dict[str, Any]) -> None:
    """The rows in the folder `pack` join those of other train sets, and replace the same ones."""
    table_name, probes_name = row_files(key)
    table, probes = read_cross_table(pack / table_name), read_probes(pack / probes_name)
    records = read_records(reference)
    records[key] = records.get(key, {}) | dict.fromkeys(table.train, record)
    if (reference / table_name).exists():
        old, probed = read_cross_table(reference / table_name), read_probes(reference / probes_name)
        table = pd.concat([old[~old.train.isin(table.train)], table])
        places = {space: place for place, space in enumerate(table.test.unique())}
        table = table.sort_values("train", key=lambda train: train.map(places), kind="stable")
        probes = Probes(probes.exact, probed.rows | probes.rows, probes.meta)
    write_table(reference / table_name, table, "%.4e")
    write_probes(reference / probes_name, probes)
    write_json(reference / "rows/provenance.json", records)


def drop_rows(key: str, reference: Path) -> None:
    records = read_records(reference)
    if records.pop(key, None):
        for name in row_files(key):
            (reference / name).unlink()
        write_json(reference / "rows/provenance.json", records)


def draw_moves(rows: Results, whole: Results) -> Drawn:
    """Each single row under the same row of the model's published heatmap, and how far it moved."""
    keys = [name.split("/")[1:] for name in rows.files if name.startswith("tables/")]
    strips, moves = [], []
    for experiment, model in keys:
        after, before = rows.table(model, experiment), best_rows(whole.table(model))
        reading = experiment.partition("-")[2]
        change = reading or f"{after.steps.max():,} steps"
        usual = "our reading" if reading else f"{before.steps.max():,} steps"
        about = {"model": model, "change": change, "from": usual}
        shifts = log_error(as_matrix(after, "relative_mse"))
        shifts -= log_error(as_matrix(before, "relative_mse")).loc[shifts.index]
        numbers = {
            "own_before": own_errors(before),
            "own": own_errors(after),
            "worst_before": worst_errors(before),
            "worst": worst_errors(after),
            "green_before": impulse_errors(whole.green(model)),
            "green": impulse_errors(rows.green(model, experiment)),
            "median_move": shifts.median(axis=1),
            "largest_move": shifts.abs().max(axis=1),
        }
        found = pd.DataFrame(numbers).loc[shifts.index].rename_axis("train").reset_index()
        moves.append(pd.concat([pd.DataFrame(about, found.index), found], axis=1))
        for space in shifts.index:
            for words, table in ((usual, before), (change, after)):
                name = f"{rows.title(model)} on {space}, {words}"
                strips.append(table[table.train == space].assign(train=name))
    errors = log_error(as_matrix(pd.concat(strips), "relative_mse"))
    figure, (axes,) = new_panels(1, 1, (7.5, 0.2 * len(errors)), (0, 1.4))
    paint(axes, errors)
    share_colours(figure, [axes])
    return figure, pd.concat(moves)
