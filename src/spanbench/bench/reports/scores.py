"""A model's row of the scorecard: its digits, and four errors of its best seeds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from spanbench.bench.reports.outputs import spans_name
from spanbench.bench.reports.results import Results
from spanbench.measures.blocks import best_rows
from spanbench.measures.digits import PARTS, summarise, with_parts
from spanbench.measures.green import distance

MEDIANS = ("own", "subspaces", "outside")
SETTING = ("n_grid", "k", "coefficients", "normalization")  # beside the spaces, for rows to compare


def medians(rows: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    """Median relative MSE on the own set, on other sets inside its span, and on all the rest."""
    joined = rows.merge(spans)
    relation = np.select([joined.train == joined.test, joined.contains], MEDIANS[:2], MEDIANS[2])
    return joined.relative_mse.groupby(relation).median().reindex(MEDIANS)


def medians_by_seed(table: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    by_seed = {seed: medians(rows, spans) for seed, rows in table.groupby("seed")}
    return pd.DataFrame(by_seed).T


def is_frozen(table: pd.DataFrame) -> bool:
    """Whether the model gives the same answers whichever set it was trained on.

    One that never beats predicting zero does not count: it simply scores 0.
    """
    rounding = 1e-6
    if not (table.relative_mse < 1 - rounding).any():
        return False
    errors = table.dropna(subset="mse").groupby(["seed", "test"]).mse
    is_same = errors.max() <= errors.min() * (1 + rounding)
    return bool(len(is_same) and errors.size().min() > 1 and is_same.all())


def scorecard_row(
    results: Results, model: str, schedule: Mapping[str, Any], experiment: str = "poisson"
) -> pd.DataFrame:
    """One row: the digits, the four errors, and what the model was run under (`schedule`)."""
    table, training = results.table(model, experiment), results.used[-1]
    if spans_name(experiment) in results.files:
        spans = results.spans(experiment)
    else:  # measured files have no known spans
        spans = table[["train", "test"]].drop_duplicates().assign(contains=False)
    shifts = f"shifts/{experiment}/{model}"
    cells = results.frame(shifts) if shifts in results.files else table
    found = summarise(with_parts(cells, spans, schedule.get("n_grid") or 0))
    row: dict[str, Any] = {"model": model, "digits": found["digits"]}
    row |= {f"{part}_digits": found[part] for part in PARTS}
    row |= {key: found[key] for key in ("digits_low", "digits_high")}

    by_seed = medians_by_seed(table, spans)
    row |= {**medians(best_rows(table), spans), "green": _green_error(results, model, experiment)}
    if is_frozen(table):  # no space is its own, and none is outside its span
        row |= dict.fromkeys(row.keys() - {"model", "green"}, np.nan)
        by_seed = by_seed * np.nan
    row |= {"steps": training.steps or None, "seeds": training.seeds, "diverged": training.diverged}
    row |= {"samples": schedule.get("train_count") or 0, "spaces": table.test.nunique()}
    for name in MEDIANS:
        row |= {f"{name}_low": by_seed[name].min(), f"{name}_high": by_seed[name].max()}
    errors = table.groupby("test").relative_mse.median()
    row |= {"frozen": np.isnan(row["digits"]), "lowest": errors.min(), "highest": errors.max()}
    row |= {key: schedule.get(key) for key in SETTING}
    row |= {"full_steps": training.full_steps, "space_names": " ".join(table.test.unique())}
    return pd.DataFrame([row])


def _green_error(results: Results, model: str, experiment: str) -> float:
    if model not in results.models(experiment, "green"):
        return np.nan
    probes = results.green(model, experiment)
    return distance(probes.rows["fem"]["around"], probes.exact) if "fem" in probes.rows else np.nan
