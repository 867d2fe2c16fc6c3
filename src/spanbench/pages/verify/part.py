"""The page of a verification, and its record for programs."""

from dataclasses import asdict, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spanbench import __version__
from spanbench.checks.verify.claims import overall_errors
from spanbench.checks.verify.run import Verification
from spanbench.data.datasets import Dataset
from spanbench.data.storage import write_json
from spanbench.measures.tables import names_in, parameter_column
from spanbench.pages.close_ups import sample_panels
from spanbench.pages.follow_up import write_inputs
from spanbench.pages.panels import LARGEST, SMALLEST, Panels, error_axis, legend_below, short
from spanbench.pages.report import Part
from spanbench.pages.samples import by_parameter, predicted_against_true
from spanbench.pages.statements import Statement
from spanbench.pages.stress.part import percents
from spanbench.pages.tables import Column, Table
from spanbench.pages.verify.sentences import assumptions, claim_of
from spanbench.solves.sets import SEARCHED

_LISTED = 5  # of the worst inputs


def verify_part(found: Verification, said: Statement) -> Part:
    samples, units = found.samples, found.problem.units
    limits = set(found.criteria.tolerances.values())
    tolerance = limits.pop() if len(limits) == 1 else None
    figures, tables = [], [_evidence(found)]
    if samples.error.notna().any():
        fields = [each for each in found.close_ups if each.sample.layout_u.grid.size > 1]
        caption = (
            "Each sample's error in its worst channel or quantity. Searched inputs were chosen "
            "to be bad, and do not count in the share."
        )
        panels = [partial(_distribution, samples, tolerance)]
        if (samples.test == SEARCHED).any():
            panels.append(partial(_search, samples, tolerance))
        figures = [
            Panels("verify", "The errors", caption, panels),
            Panels(
                "worst",
                "An ordinary input, and the worst ones",
                "The first row has the median error. Each is shown in its worst channel.",
                [panel for each in fields for panel in sample_panels(each, units)],
                columns=4,
            ),
            by_parameter(samples, list(found.problem.template.parameters), units, tolerance),
            predicted_against_true(samples, units),
        ]
        tables.append(_worst(found))
    said = replace(said, findings=said.findings + assumptions(found))
    figures, files = [each for each in figures if each.panels], {"samples.csv": samples}
    return Part("Verification", said, figures, tables, files, inferred=found.notes)


def facts(found: Verification) -> dict[str, str]:
    said = {"Claim": claim_of(found)}
    for kind, whose in (("data", "the data"), ("model", "the model's")):
        digests = found.digests[kind].items()
        said |= {f"SHA-256 of {whose} {name}": digest for name, digest in digests if digest}
    return said


def write_record(
    folder: Path, found: Verification, said: Statement, seed: int, call: str
) -> list[str]:
    """Writes verify.json and the worst inputs, and gives their names."""
    claim, errors = found.claim, overall_errors(found.samples)
    worst = found.samples.loc[errors.nlargest(_LISTED).dropna().index]
    parameters = {name: parameter_column(name) for name in found.problem.template.parameters}
    record = {
        "verdict": found.verdict,
        "claim": claim_of(found),
        "share": claim.share,
        "confidence": claim.overall_confidence,
        "look": claim.look,
        "steps": claim.steps,
        "tolerance": found.criteria.tolerances,
        "atol": found.criteria.atols,
        "never_above": claim.never_above,
        "share_low": min(each.share_low for each in found.evidence),
        "share_high": min(each.share_high for each in found.evidence),
        "worst_error": _number(found.worst_error),
        "populations": [asdict(each) for each in found.evidence],
        "errors": {
            f"{share:.0%}": _number(errors[found.samples.counts].quantile(share, "higher"))
            for share in (0.5, 0.9, 0.95, 1)
        },
        "worst": [
            {
                "test": row.test,
                "sample": int(row["sample"]),
                "error": _number(errors[index]),
                "parameters": {n: np.asarray(row[c]).item() for n, c in parameters.items()},
            }
            for index, row in worst.iterrows()
        ],
        "assumptions": assumptions(found),
        "summary": str(said),
        "solves": found.solver.spent if found.solver else 0,
        "date": date.today().isoformat(),
        "seed": seed,
        "version": __version__,
        "call": call,
        "digests": found.digests,
    }
    write_json(folder / "verify.json", record)
    if not isinstance(found.worst, Dataset):
        return ["verify.json"]
    write_inputs(folder / "worst.npz", found.worst)
    return ["verify.json", "worst.npz"]


def _number(value: float) -> Any:
    """JSON has no infinity, so that is written as text, and NaN as null."""
    return float(value) if np.isfinite(value) else None if np.isnan(value) else "inf"


def _evidence(found: Verification) -> Table:
    rows = pd.DataFrame([asdict(each) for each in found.evidence])
    rows["share_low"] = np.floor(1000 * rows.share_low + 1e-9) / 1000
    rows["share_high"] = np.ceil(1000 * rows.share_high - 1e-9) / 1000
    columns = [
        Column("name", "", "population"),
        Column("verdict"),
        Column("draws", ",d"),
        Column("misses", ",d", "past tolerance"),
        Column("unsolved", ",d", "not solved"),
        Column("share_low", ".1%", "share, at least"),
        Column("share_high", ".1%", "at most"),
    ]
    caption = "The share of each population that is within the tolerance, by exact binomial bounds."
    return Table(rows, columns, caption, "tab:spanbench-verify")


def _worst(found: Verification) -> Table:
    errors = overall_errors(found.samples).dropna().sort_values(ascending=False, kind="stable")
    counted = errors[found.samples.counts[errors.index]]
    chosen = found.samples.loc[
        [*errors.index[:_LISTED], *counted.index[len(counted) // 2 :][:1]]
    ].reset_index(drop=True)
    rows = pd.DataFrame({"input": chosen.test.astype(str) + " " + chosen["sample"].astype(str)})
    rows["remarks"] = [
        [] if place < min(_LISTED, len(errors)) else ["an ordinary one"] for place in rows.index
    ]
    columns = [Column("input")]
    for name in names_in(chosen)[:6]:
        rows[f"error_{name}"] = percents(chosen[f"error_{name}"])
        columns.append(Column(f"error_{name}", "s", f"error of {name}"))
    for name, values in found.problem.template.parameters.items():
        rows[f"parameter_{name}"] = chosen[parameter_column(name)]
        columns.append(
            Column(f"parameter_{name}", "s" if values.dtype.kind == "U" else ".6g", name)
        )
    return Table(rows, columns, "The worst inputs that were met.", "tab:spanbench-worst")


def _distribution(samples: pd.DataFrame, tolerance: float | None, axes: Axes) -> None:
    errors = overall_errors(samples).clip(SMALLEST, LARGEST)
    for name, rows in samples[samples.counts & errors.notna()].groupby("test", sort=False):
        axes.ecdf(errors[rows.index].groupby(rows.draw).max(), label=short(name, 18))
    searched = errors[samples.test == SEARCHED].dropna()
    if len(searched):
        axes.plot(searched, np.full(len(searched), 1.05), "|", color="#D55E00", label=SEARCHED)
    axes.set(title="the draws", ylabel="share with a lower error", ylim=(0, 1.1))
    error_axis(axes, tolerance, "x")
    legend_below(axes)


def _search(samples: pd.DataFrame, tolerance: float | None, axes: Axes) -> None:
    errors = overall_errors(samples).clip(SMALLEST, LARGEST).reset_index(drop=True)
    is_searched = (samples.test == SEARCHED).to_numpy()
    axes.plot(errors[~is_searched], ".", label="draws")
    axes.plot(errors[is_searched], ".", color="#D55E00", label=SEARCHED)
    axes.set(title="the search", xlabel="sample, in the order of solving")
    error_axis(axes, tolerance)
    legend_below(axes)
