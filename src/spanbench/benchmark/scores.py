"""A model's four numbers. Lower is better in each."""

import numpy as np
import pandas as pd

from spanbench.benchmark.blocks import best_rows
from spanbench.benchmark.green import distance
from spanbench.benchmark.outputs import spans_name
from spanbench.benchmark.results import Results

MEDIANS = ("own", "subspaces", "outside")


def medians(rows: pd.DataFrame, spans: pd.DataFrame) -> pd.Series:
    """Median relative MSE on the own set, on other sets inside its span, and on all the rest."""
    joined = rows.merge(spans)
    relation = np.select([joined.train == joined.test, joined.contains], MEDIANS[:2], MEDIANS[2])
    return joined.relative_mse.groupby(relation).median().reindex(MEDIANS)


def medians_by_seed(table: pd.DataFrame, spans: pd.DataFrame) -> pd.DataFrame:
    by_seed = {seed: medians(rows, spans) for seed, rows in table.groupby("seed")}
    return pd.DataFrame(by_seed).T


def is_frozen(table: pd.DataFrame) -> bool:
    """Whether the model gives the same answers whichever set it was trained on."""
    errors = table.dropna(subset="mse").groupby(["seed", "test"]).mse
    is_same = errors.max() <= errors.min() * (1 + 1e-6)
    return bool(len(is_same) and errors.size().min() > 1 and is_same.all())


def score(results: Results, model: str, samples: int, experiment: str = "poisson") -> pd.DataFrame:
    """One row, from the best seeds, with the range that the medians take over single seeds."""
    table = results.table(model, experiment)
    budget, spans = (
        results.used[-1],
        table[["train", "test"]].drop_duplicates().assign(contains=False),
    )
    if spans_name(experiment) in results.files:  # measured files have no known spans
        spans = results.spans(experiment)
    by_seed = medians_by_seed(table, spans)
    row = {"model": model, **medians(best_rows(table), spans), "green": np.nan}
    if model in results.models(experiment, "green"):
        probes = results.green(model, experiment)
        if "fem" in probes.rows:
            row["green"] = distance(probes.rows["fem"]["around"], probes.exact)
    if is_frozen(table):  # no space is its own, and none lies outside its span
        row |= dict.fromkeys(MEDIANS, np.nan)
        by_seed = by_seed * np.nan
    errors = table.groupby("test").relative_mse.median()
    row |= {"frozen": is_frozen(table), "lowest": errors.min(), "highest": errors.max()}
    row |= {"steps": budget.steps or None, "seeds": budget.seeds, "diverged": budget.diverged}
    row |= {"samples": samples, "spaces": table.test.nunique()}
    for name in MEDIANS:
        row |= {f"{name}_low": by_seed[name].min(), f"{name}_high": by_seed[name].max()}
    return pd.DataFrame([row | {"full_steps": budget.full_steps}])
