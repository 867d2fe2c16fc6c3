"""The files that an audit writes. Audits come as a mapping from file name to findings."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np

from spanbench import __version__
from spanbench.checks.audit.findings import Findings
from spanbench.data.folders import results_folder
from spanbench.data.storage import write_arrays, write_json, write_text
from spanbench.pages.audit import downloads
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
        name: (_points_name(number), downloads.as_points(found))
        for number, (name, found) in enumerate(audits.items(), start=1)
        if len(found.suggestions.rows)
    }
    texts = {} if cross is None else {"cross.csv": _cross_csv(list(audits), cross)}
    texts["suggested.csv"] = downloads.as_rows(next(iter(audits.values())))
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


def _queries(found: Findings) -> list[dict[str, Any]]:
    queries = found.queries
    if queries is None:
        return []
    accepted = queries.verdicts.accepted.tolist()
    return [
        {
            "name": name,
            "accepted": accepted[number],
            "covered": bool(queries.covered[number]),
            "reason": queries.reason(number),
            "novelty": min(queries.verdicts.novelty[number], 1e300),
            "trust": 1 - queries.outside[number],
            "outside": queries.outside[number],
        }
        for number, name in enumerate(queries.names)
    ]


def _record(name: str, found: Findings) -> dict[str, Any]:
    verdicts = found.queries.verdicts if found.queries else None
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
        "false_alarms": verdicts and verdicts.false_alarms,
        "novelty_threshold": verdicts and min(verdicts.threshold, 1e300),
        "warnings": found.warnings,
        "notes": verdicts.notes if verdicts else [],
        "suggested_for_queries": found.suggestions.for_queries,
        "queries": _queries(found),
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
    left, right = fitted.responses, fitted.duals
    if np.ptp(unit_f) or np.ptp(unit_u):
        left, right = left * unit_u, right / unit_f
    arrays: dict[str, np.ndarray | None] = {"matrix_left": left.T, "matrix_right": right}
    if len(unit_f) * len(unit_u) <= MAX_MATRIX:
        matrix = left.T @ right
        arrays = {"matrix": matrix, "kernel": matrix / found.areas if found.has_kernel else None}
    return arrays | {
        "offset": fitted.offset * unit_u,
        "x_u": found.x_u,
        "x_f": found.x_f,
        "weights": found.areas,
        "basis": fitted.basis,
        "undetermined": found.undetermined,
        "suggested": found.suggestions.rows,
    }


def _cross_csv(names: list[str], errors: np.ndarray) -> str:
    # A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
    labels = [f"'{name}" if name.lstrip().startswith((*"=+-@",)) else name for name in names]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([CROSS_HEADER, *labels])
    for label, row in zip(labels, errors, strict=True):
        writer.writerow([label, *("" if np.isnan(error) else f"{error:.6e}" for error in row)])
    return text.getvalue()
