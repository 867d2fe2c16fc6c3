"""What an audit prints and writes. Audits come as a mapping from file name to findings."""

import csv
import io
from pathlib import Path
from typing import Any

import numpy as np

from spanbench import __version__
from spanbench.audit import figures
from spanbench.audit.cross import cross_errors
from spanbench.audit.diagnose import NOT_LINEAR, TOO_FEW
from spanbench.audit.findings import Findings
from spanbench.core.storage import write_arrays, write_json, write_text
from spanbench.display.page import data_uri, render
from spanbench.display.style import png

OUTPUTS = ("audit.json", "green.npz", "cross.csv", "report.html")
CROSS_HEADER = "fitted to \\ tested on"
PRINTED_QUERIES = 5
LISTED_QUERIES = 200

ADVICE = {
    NOT_LINEAR: "The error persists on held-out forcings inside the training span.",
    TOO_FEW: "The error comes from held-out forcings outside the training span; measure more.",
}


def summary(name: str, found: Findings) -> str:
    n_u, n_f = found.fitted.matrix.shape
    cover, trial = found.cover, found.trial
    floor = f"noise of {cover.noise:.1e}" if cover.noise else "rounding"
    kind = f"affine; {trial.linear_error:.1e} if linear" if trial.affine else "linear"
    operator = "matrix only" if found.kernel is None else "Green's function"
    lines = [
        f"{name}: {found.count:,} samples, f on {n_f} points, u on {n_u}",
        f"  rank {cover.rank} of {n_f} (threshold {cover.threshold:.1e}, above {floor})",
        f"  held-out error {trial.error:.1e} ({kind})",
        f"  {operator}: {found.undetermined.sum()} of {n_f} columns undetermined",
        *(f"  query {q['name']!r}: trust {q['trust']:.4f}" for q in _worst(found, PRINTED_QUERIES)),
    ]
    if len(found.outside) > PRINTED_QUERIES:
        lines.append(f"  {len(found.outside) - PRINTED_QUERIES:,} more queries are in audit.json")
    return "\n".join(lines + [f"  warning: {cause}. {ADVICE[cause]}" for cause in found.warnings])


def write_audit(audits: dict[str, Findings], out: Path) -> list[Path]:
    """Write the outputs, and return their paths."""
    records = [_record(name, found) for name, found in audits.items()]
    cross = cross_errors(list(audits.values())) if len(audits) > 1 else None
    page = _page(audits, records, cross)
    json_path, green_path, cross_path, page_path = (out / name for name in OUTPUTS)
    write_json(json_path, {"spanbench": __version__, "files": records})
    write_arrays(green_path, _arrays(audits), {"files": list(audits)})
    if cross is not None:
        write_text(cross_path, _cross_csv(list(audits), cross))
    elif cross_path.is_file() and cross_path.read_bytes().startswith(CROSS_HEADER.encode()):
        cross_path.unlink()  # an earlier audit's, which would pass for this one's
    write_text(page_path, page)
    return [json_path, green_path, *([] if cross is None else [cross_path]), page_path]


def _queries(found: Findings) -> list[dict[str, Any]]:
    return [
        {"name": name, "trust": 1 - outside, "outside": outside}
        for name, outside in found.outside.items()
    ]


def _worst(found: Findings, count: int) -> list[dict[str, Any]]:
    return sorted(_queries(found), key=lambda query: query["trust"])[:count]


def _record(name: str, found: Findings) -> dict[str, Any]:
    n_u, n_f = found.fitted.matrix.shape
    return {
        "name": name,
        "samples": found.count,
        "points_f": n_f,
        "points_u": n_u,
        "rank": found.cover.rank,
        "threshold": found.cover.threshold,
        "noise": found.cover.noise,
        "fitted_rank": len(found.fitted.basis),
        "held_out_samples": found.trial.held_out.count,
        "held_out_error": found.trial.error,
        "linear_error": found.trial.linear_error,
        "affine_error": found.trial.affine_error,
        "affine": found.trial.affine,
        "undetermined_columns": int(found.undetermined.sum()),
        "warnings": found.warnings,
        "queries": _queries(found),
        "spectrum": found.cover.spectrum.tolist(),
    }


def _arrays(audits: dict[str, Findings]) -> dict[str, np.ndarray]:
    """The first file's arrays have plain names; the second's end in _2, and so on."""
    return {
        key if number == 1 else f"{key}_{number}": values
        for number, found in enumerate(audits.values(), start=1)
        for key, values in {
            "kernel": found.kernel,
            "matrix": found.fitted.matrix,
            "offset": found.fitted.offset,
            "x_u": found.x_u,
            "x_f": found.x_f,
            "basis": found.fitted.basis,
            "undetermined": found.undetermined,
            "suggested": found.suggested,
        }.items()
        if values is not None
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


def _page(
    audits: dict[str, Findings], records: list[dict[str, Any]], cross: np.ndarray | None
) -> str:
    files = [
        {
            **record,
            "located": found.kernel is not None,
            "worst_queries": _worst(found, LISTED_QUERIES),
            "overview": data_uri(png(figures.overview(found))),
            "suggestions": data_uri(png(figures.suggestions(found)))
            if len(found.suggested)
            else None,
        }
        for record, found in zip(records, audits.values(), strict=True)
    ]
    return render(
        Path(__file__).with_name("templates") / "audit.html",
        files=files,
        advice=ADVICE,
        version=__version__,
        cross=None if cross is None else cross.tolist(),
        cross_figure=None if cross is None else data_uri(png(figures.cross_matrix(cross))),
    )
