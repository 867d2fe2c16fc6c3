"""What an audit prints and writes. Audits come as a mapping from file name to findings."""

import csv
import io
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np

from spanbench import __version__
from spanbench.audit import answers, figures
from spanbench.audit.cross import cross_errors
from spanbench.audit.findings import Findings
from spanbench.core.storage import write_arrays, write_json, write_text
from spanbench.display.page import data_uri, render
from spanbench.display.style import png

OUTPUTS = ("audit.json", "green.npz", "cross.csv", "report.html", "suggested.csv")
CROSS_HEADER = "fitted to \\ tested on"
PRINTED_QUERIES = 5
LISTED_QUERIES = 200
MAX_MATRIX = 25_000_000  # values; a larger one is stored as two factors


def summary(name: str, found: Findings) -> str:
    n_u, n_f = map(len, found.units[::-1])
    cover, trial = found.cover, found.trial
    floor = f"noise of {cover.noise:.1e}" if cover.noise else "rounding"
    kind = f"affine; {trial.linear_error:.1e} if linear" if trial.affine else "linear"
    lines = [" ".join(answers.linearity(found))]
    if found.verdicts:
        lines.append(" ".join(answers.trust(found)))
    for query in _worst(found, PRINTED_QUERIES):
        verdict = "accepted" if query["accepted"] else "refused"
        lines.append(
            f"query {query['name']!r}: {verdict}, novelty {query['novelty']:.3g}; "
            f"trust {query['trust']:.4f} (direction only)"
        )
    if len(found.outside) > PRINTED_QUERIES:
        lines.append(f"{len(found.outside) - PRINTED_QUERIES:,} more queries are in audit.json")
    lines += [f"warning: {cause}. {answers.ADVICE[cause]}" for cause in found.warnings]
    lines += [
        *found.read,
        f"rank {cover.rank} of {n_f} (threshold {cover.threshold:.1e}, above {floor})",
        f"held-out error {trial.error:.1e} ({kind}), on {trial.which}",
        answers.operator(found),
    ]
    head = f"{name}: {found.count:,} samples, f on {n_f} points, u on {n_u}"
    if trial.held_out.channels != (1, 1):
        head = f"{name}: {found.count:,} samples, with {n_f} input values and {n_u} output values"
    return "\n  ".join([head, *lines])


def write_audit(audits: dict[str, Findings], out: Path) -> list[Path]:
    """Write the outputs, and return their paths."""
    records = [_record(name, found) for name, found in audits.items()]
    cross = cross_errors(list(audits.values())) if len(audits) > 1 else None
    page = _page(audits, records, cross)
    json_path, green_path, cross_path, page_path, next_path = (out / name for name in OUTPUTS)
    write_json(json_path, {"spanbench": __version__, "files": records})
    write_arrays(green_path, _arrays(audits), {"files": list(audits)})
    if cross is not None:
        write_text(cross_path, _cross_csv(list(audits), cross))
    elif cross_path.is_file() and cross_path.read_bytes().startswith(CROSS_HEADER.encode()):
        cross_path.unlink()  # an earlier audit's, which would pass for this one's
    write_text(page_path, page)
    write_text(next_path, _suggested_csv(next(iter(audits.values()))))
    return [json_path, green_path, *([] if cross is None else [cross_path]), next_path, page_path]


def _queries(found: Findings) -> list[dict[str, Any]]:
    if found.verdicts is None:
        return []
    judged = zip(
        found.verdicts.accepted.tolist(), found.verdicts.novelty.clip(max=1e300), strict=True
    )
    return [
        {
            "name": name,
            "accepted": accepted,
            "novelty": novelty,
            "trust": 1 - outside,
            "outside": outside,
        }
        for (name, outside), (accepted, novelty) in zip(found.outside.items(), judged, strict=True)
    ]


def _worst(found: Findings, count: int) -> list[dict[str, Any]]:
    return sorted(_queries(found), key=lambda query: -query["novelty"])[:count]


def _record(name: str, found: Findings) -> dict[str, Any]:
    n_u, n_f = map(len, found.units[::-1])
    return {
        "name": name,
        "samples": found.count,
        "points_f": n_f,
        "points_u": n_u,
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
        "linear": found.is_linear,
        "finest_scale": found.finest,
        "channels": found.trial.held_out.channels,
        "read": found.read,
        "false_alarms": found.verdicts and found.verdicts.false_alarms,
        "novelty_threshold": found.verdicts and min(found.verdicts.threshold, 1e300),
        "warnings": found.warnings,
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
        "suggested": found.suggested * unit_f,
    }


def _suggested_csv(found: Findings) -> str:
    """A row for each forcing, scaled to the spread of the data's."""
    size = np.linalg.norm(found.fitted.spreads)
    return "".join(
        ",".join(f"{v:.8g}" for v in row) + "\n" for row in size * found.suggested * found.units[0]
    )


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
            "linearity": answers.linearity(found),
            "trust": answers.trust(found),
            "operator": answers.operator(found),
            "has_kernel": found.has_kernel,
            "download": b64encode(_suggested_csv(found).encode()).decode(),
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
        advice=answers.ADVICE,
        version=__version__,
        cross=None if cross is None else cross.tolist(),
        cross_figure=None if cross is None else data_uri(png(figures.cross_matrix(cross))),
    )
