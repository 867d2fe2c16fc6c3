"""The files that an audit writes. Each audited file has a section, under its name."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench import __version__
from spanbench.checks.audit.designs import DesignFindings
from spanbench.checks.audit.findings import Findings
from spanbench.data.datasets import Dataset
from spanbench.data.folders import results_folder
from spanbench.data.layouts import SPACE
from spanbench.data.storage import write_arrays, write_json, write_text
from spanbench.pages.audit.comparison import Comparison
from spanbench.pages.audit.page import audit_page
from spanbench.pages.audit.section import Section

CROSS_HEADER = "fitted to \\ tested on"
_LARGEST = 1e300  # stands for infinity, which JSON lacks
MAX_MATRIX = 25_000_000  # values; a larger one is stored as two factors


def output_names(files: int) -> tuple[str, ...]:
    """All that an audit of so many files may write."""
    stems = ("suggested", "suggested_points")
    points = [_numbered(stem, number) + ".csv" for stem in stems for number in range(1, files + 1)]
    return ("audit.json", "green.npz", "cross.csv", *points, "report.html")


def write_audit(
    sections: dict[str, Section], comparison: Comparison | None, command: str, out: Path
) -> list[Path]:
    """Write all the outputs or none, and return the paths of those that hold anything."""
    audits = {name: section.found for name, section in sections.items()}
    texts, downloads, arrays = {}, {}, dict[str, np.ndarray]()
    for number, (name, found) in enumerate(audits.items(), start=1):
        inputs = found.suggestions.inputs
        if isinstance(found, DesignFindings):
            downloads[name] = _numbered("suggested", number) + ".csv", _as_designs(inputs)
            continue
        arrays |= {_numbered(k, number): v for k, v in _arrays(found).items() if v is not None}
        if number == 1:
            texts["suggested.csv"] = _as_rows(inputs)
        if inputs.count:
            downloads[name] = _numbered("suggested_points", number) + ".csv", _as_points(inputs)
    texts |= dict(downloads.values())
    if comparison:
        errors = comparison.errors.rename(index=_as_text, columns=_as_text)
        texts["cross.csv"] = errors.to_csv(index_label=CROSS_HEADER)
    names = ["audit.json", *["green.npz"] * bool(arrays), *filter(texts.get, texts)]
    texts["report.html"] = audit_page(sections, comparison, downloads, names, command)
    records = [{"name": name} | _record(found) for name, found in audits.items()]
    with results_folder(out) as draft:
        write_json(draft / "audit.json", {"spanbench": __version__, "files": records})
        if arrays:
            write_arrays(draft / "green.npz", arrays, {"files": list(audits)})
        for name, text in texts.items():
            write_text(draft / name, text)
    return [out / name for name in (*names, "report.html")]


def _numbered(name: str, number: int) -> str:
    """The first data file's results have plain names; the second's end in _2, and so on."""
    return name if number == 1 else f"{name}_{number}"


def _record(found: Findings | DesignFindings) -> dict[str, Any]:
    queries = found.queries
    return {
        "samples": found.count,
        "read": found.read,
        "notes": found.notes,
        "suggested_for_queries": found.suggestions.for_queries,
        "queries": queries.table.replace(np.inf, _LARGEST).to_dict("records") if queries else [],
    } | (_of_fields(found) if isinstance(found, Findings) else _of_designs(found))


def _of_designs(found: DesignFindings) -> dict[str, Any]:
    return {
        "parameters": found.parameters,
        "outputs": [row.dropna().to_dict() for _, row in found.outputs.iterrows()],
        "filled": found.filled,
        "held_out": found.held_out,
        "warnings": [f"{name} is hardly determined" for name in found.hardly_determined],
    }


def _of_fields(found: Findings) -> dict[str, Any]:
    queries, span, trial = found.queries, found.fit.span, found.fit.trial
    rate = queries.false_alarms if queries else None
    threshold = queries.guard.calibration.threshold(rate) if queries and rate else None
    return {
        "false_alarms": rate,
        "novelty_threshold": threshold and min(threshold, _LARGEST),
        "tolerance": found.tolerance,
        "points_f": found.template.layout_f.size,
        "points_u": found.template.layout_u.size,
        "channels": found.template.channels,
        "rank": span.rank,
        "threshold": span.threshold,
        "noise": span.noise,
        "fitted_rank": len(found.fit.map.basis),
        "held_out_samples": trial.held_out.count,
        "held_out": trial.which,
        "held_out_error": trial.error,
        "linear_error": trial.linear_error,
        "affine_error": trial.affine_error,
        "affine": trial.affine,
        "error_over_mean": trial.over_mean,
        "error_over_not_moving": trial.over_not_moving,
        "linear": found.fit.is_linear,
        "undetermined_columns": int(found.undetermined.sum()),
        "finest_scale": found.finest,
        "warnings": trial.warnings,
        "spectrum": span.spectrum.tolist(),
    }


def _arrays(found: Findings) -> dict[str, np.ndarray | None]:
    """In the file's own units."""
    (left, right), fitted = found.fit.factors, found.fit.map
    grid_f, grid_u = found.template.layout_f.grid, found.template.layout_u.grid
    arrays: dict[str, np.ndarray | None] = {"matrix_left": left.T, "matrix_right": right}
    if left.shape[1] * right.shape[1] <= MAX_MATRIX:
        matrix = left.T @ right
        arrays = {"matrix": matrix, "kernel": matrix / found.areas if found.has_kernel else None}
    return arrays | {
        "offset": found.fit.units.in_file(fitted.offset),
        "x_u": None if grid_u.is_unknown else grid_u.points,
        "x_f": None if grid_f.is_unknown else grid_f.points,
        "weights": found.areas,
        "basis": fitted.basis,
        "undetermined": found.undetermined,
        "suggested": found.suggestions.inputs.f,
    }


def _as_text(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith((*"=+-@",)) else cell


def _as_designs(designs: Dataset) -> str:
    """A row for each suggested design, under the user's names."""
    return (
        pd.DataFrame(designs.parameters).map(_as_text).rename(columns=_as_text).to_csv(index=False)
    )


def _as_rows(inputs: Dataset) -> str:
    """A row for each suggested input, with no header: a sample in the file's axes, flattened."""
    rows = [inputs.layout_f.arrange(row[None]).ravel() for row in inputs.f]
    return pd.DataFrame(rows).to_csv(header=False, index=False)


def _as_points(inputs: Dataset) -> str:
    """A row for each suggested input and point, with its coordinates or else its index."""
    layout, rows = inputs.layout_f, inputs.f
    grid = layout.grid
    points = np.arange(grid.size)[:, None] if grid.is_unknown else grid.coordinates
    table = pd.DataFrame(np.tile(points, (len(rows), 1)), columns=SPACE[: grid.dimension])
    table.insert(0, "sample", np.arange(1, len(rows) + 1).repeat(grid.size))
    names = ["f"] if layout.channels == 1 else [f"f{each}" for each in range(layout.channels)]
    table[names] = rows.reshape(-1, layout.channels)
    for name, values in inputs.parameters.items():
        table[_as_text(name)] = [_as_text(value) for value in values.repeat(grid.size).tolist()]
    return table.to_csv(index=False)
