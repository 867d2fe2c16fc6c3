"""The files that an audit writes. Audits come as a mapping from file name to findings."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench import __version__
from spanbench.checks.audit.findings import Findings
from spanbench.data.folders import results_folder
from spanbench.data.layouts import SPACE
from spanbench.data.storage import write_arrays, write_json, write_text
from spanbench.pages.audit.page import audit_page

CROSS_HEADER = "fitted to \\ tested on"
MAX_MATRIX = 25_000_000  # values; a larger one is stored as two factors


def output_names(files: int) -> tuple[str, ...]:
    """All that an audit of so many files may write."""
    points = map(_points_name, range(1, files + 1))
    return ("audit.json", "green.npz", "cross.csv", "suggested.csv", *points, "report.html")


def write_audit(audits: dict[str, Findings], cross: np.ndarray | None, out: Path) -> list[Path]:
    """Write all the outputs or none, and return the paths of those that hold anything."""
    points = {
        name: (_points_name(number), _as_points(found))
        for number, (name, found) in enumerate(audits.items(), start=1)
        if len(found.suggestions.rows)
    }
    texts = {} if cross is None else {"cross.csv": _cross_csv(list(audits), cross)}
    texts["suggested.csv"] = _as_rows(next(iter(audits.values())))
    texts |= dict(points.values()) | {"report.html": audit_page(audits, cross, points)}
    records = [_record(name, found) for name, found in audits.items()]
    with results_folder(out) as draft:
        write_json(draft / "audit.json", {"spanbench": __version__, "files": records})
        write_arrays(draft / "green.npz", _arrays(audits), {"files": list(audits)})
        for name, text in texts.items():
            write_text(draft / name, text)
    return [out / name for name in ("audit.json", "green.npz", *filter(texts.get, texts))]


def _points_name(number: int) -> str:
    return "suggested_points.csv" if number == 1 else f"suggested_points_{number}.csv"


def _record(name: str, found: Findings) -> dict[str, Any]:
    guard, queries = found.calibration, found.queries
    if queries is not None:
        queries = queries.assign(trust=1 - queries.outside, novelty=queries.novelty.clip(0, 1e300))
    return {
        "name": name,
        "samples": found.count,
        "points_f": found.layout_f.size,
        "points_u": found.layout_u.size,
        "rank": found.cover.rank,
        "threshold": found.cover.threshold,
        "noise": found.cover.noise,
        "fitted_rank": len(found.fitted.basis),
        "held_out_samples": len(found.trial.held_out.f),
        "held_out": found.trial.which,
        "held_out_error": found.trial.error,
        "linear_error": found.trial.linear_error,
        "affine_error": found.trial.affine_error,
        "affine": found.trial.affine,
        "undetermined_columns": int(found.undetermined.sum()),
        "error_over_mean": found.trial.over_mean,
        "error_over_not_moving": found.trial.over_not_moving,
        "linear": found.is_linear,
        "finest_scale": found.finest,
        "channels": found.trial.held_out.channels,
        "read": found.read,
        "false_alarms": guard and guard.usual_rate,
        "novelty_threshold": guard and min(guard.threshold(guard.usual_rate), 1e300),
        "warnings": found.trial.warnings,
        "notes": found.notes,
        "suggested_for_queries": found.suggestions.for_queries,
        "queries": [] if queries is None else queries.to_dict("records"),
        "spectrum": found.cover.spectrum.tolist(),
    }


def _arrays(audits: dict[str, Findings]) -> dict[str, np.ndarray]:
    """The first file's arrays have plain names; the second's end in _2, and so on."""
    return {
        key if number == 1 else f"{key}_{number}": values
        for number, found in enumerate(audits.values(), start=1)
        for key, values in _arrays_of(found).items()
        if values is not None
    }


def _arrays_of(found: Findings) -> dict[str, np.ndarray | None]:
    """In the file's own units."""
    (unit_f, unit_u), fitted = found.units, found.fitted
    grid_f, grid_u = found.layout_f.grid, found.layout_u.grid
    left, right = fitted.responses * unit_u, fitted.duals / unit_f
    arrays: dict[str, np.ndarray | None] = {"matrix_left": left.T, "matrix_right": right}
    if len(unit_f) * len(unit_u) <= MAX_MATRIX:
        matrix = left.T @ right
        arrays = {"matrix": matrix, "kernel": matrix / found.areas if found.has_kernel else None}
    return arrays | {
        "offset": fitted.offset * unit_u,
        "x_u": None if grid_u.is_unknown else grid_u.points,
        "x_f": None if grid_f.is_unknown else grid_f.points,
        "weights": found.areas,
        "basis": fitted.basis,
        "undetermined": found.undetermined,
        "suggested": found.suggestions.rows,
    }


def _cross_csv(names: list[str], errors: np.ndarray) -> str:
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    labels = [f"'{name}" if name.lstrip().startswith((*"=+-@",)) else name for name in names]
    return pd.DataFrame(errors, labels, labels).to_csv(index_label=CROSS_HEADER)


def _as_rows(found: Findings) -> str:
    """A row for each suggested input, with no header: a sample in the file's axes, flattened."""
    rows = [found.layout_f.arrange(row[None]).ravel() for row in found.suggestions.rows]
    return pd.DataFrame(rows).to_csv(header=False, index=False)


def _as_points(found: Findings) -> str:
    """A row for each suggested input and point, with its coordinates or else its index."""
    layout, rows = found.layout_f, found.suggestions.rows
    grid = layout.grid
    points = np.arange(grid.size)[:, None] if grid.is_unknown else grid.coordinates
    table = pd.DataFrame(np.tile(points, (len(rows), 1)), columns=SPACE[: grid.dimension])
    table.insert(0, "sample", np.arange(1, len(rows) + 1).repeat(grid.size))
    names = ["f"] if layout.channels == 1 else [f"f{each}" for each in range(layout.channels)]
    table[names] = rows.reshape(-1, layout.channels)
    return table.to_csv(index=False)
