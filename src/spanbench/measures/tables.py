"""Step 4 of a check: from the long table of samples to the table of sets, and their verdicts.

Both tables carry their meaning in their columns, so they mean the same after a trip through CSV.
"""

from typing import Any

import numpy as np
import pandas as pd

from spanbench.measures.errors import TOLERANCE
from spanbench.measures.metrics import METRICS
from spanbench.measures.verdicts import FAILS, HOLDS, MIXED, UNKNOWN, judged_names, summarise

MODEL_KEYS = ("model", "seed")
# What a set's rows say of it. The first few tell it from the others.
_SET_KEYS = ("train", "test", "size", "amplitude", "n_grid", "inputs")
_ABOUT = ("kind", "value", "usual_low", "usual_high", "equation", "train_grid", "floor", "flatters")
_FIRST = (
    *MODEL_KEYS, "train", "test", "size", "amplitude", "n_grid", "count", "verdict", "error",
    "ci_low", "ci_high",
)  # fmt: skip
_ALWAYS = ("baseline", "tolerance", "failed", "mse", "relative_mse", "disagreement")
_OF_SAMPLES = (
    "sample", "problem", "trajectory", "accepted", "excess", "mean_square", "interpolated", "step",
    "draw", "counts",
)  # fmt: skip
_BY_NAME = (
    "error", "absolute", "norm", "excess", "tolerance", "atol", "baseline", "unmoved", "true",
    "predicted", *METRICS,
)  # fmt: skip
MOSTLY_SOLVED = 0.9  # a set with a smaller share solved may have lost just its hardest inputs


def parameter_column(name: str) -> str:
    """The column for a parameter's values: its name, unless one of ours could be called so."""
    is_taken = (
        name in (*_FIRST, *_SET_KEYS, *_ABOUT, *_ALWAYS, *_OF_SAMPLES)
        or name.partition("_")[0] in _BY_NAME
    )
    return f"parameter_{name}" if is_taken else name


def by_set(samples: pd.DataFrame) -> pd.DataFrame:
    """A row for each model and set."""
    keys = [key for key in (*MODEL_KEYS, *_SET_KEYS) if key in samples]
    rows = []
    for _, own in samples.groupby(keys, sort=False, dropna=False):
        about = {key: own[key].iloc[0] for key in (*keys, *_ABOUT) if key in own}
        rows.append(about | _of_set(own))
    table = pd.DataFrame(rows)
    always = [
        key for key in (*_FIRST, *_ALWAYS) if key in table or key not in (*MODEL_KEYS, *_SET_KEYS)
    ]
    last = [key for key in (*_ABOUT, "inputs") if key in table]
    others = table.columns.difference([*always, *last], sort=False)
    table = table.reindex(columns=[*always, *others, *last])
    optional = ["unsolved", "flatters", "floor"] + ([] if "n_grid" in table else ["interpolated"])
    unused = [key for key in optional if key in table and not any(table[key].dropna())]
    return table.drop(columns=unused)


def over_seeds(samples: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """`table`, which is `by_set(samples)`, with the seeds of each model taken together.

    An input counts once in the intervals, however many seeds have answered it.
    """
    if "seed" not in table or not table.seed.any():
        return table.drop(columns="seed", errors="ignore")
    draws = samples.get("trajectory", samples["sample"]).fillna(samples["sample"])
    together = by_set(samples.drop(columns="seed").assign(trajectory=draws))
    seeds = together.model.map(table.groupby("model").seed.nunique())
    return together.assign(
        **{key: together[key] // seeds for key in ("count", "unsolved") if key in together}
    )


def _of_set(samples: pd.DataFrame) -> dict[str, Any]:
    solved = samples[samples.error.notna()] if "error" in samples else samples[:0]
    row: dict[str, Any] = {"count": 0, "verdict": UNKNOWN}
    if len(solved):
        columns = {key: values.to_numpy() for key, values in solved.items() if values.notna().any()}
        row = summarise(columns)
    if "disagreement" in samples and samples.disagreement.notna().any():
        row["disagreement"] = samples.disagreement.mean()
        if not len(solved):
            row |= {"count": len(samples), "tolerance": samples.tolerance.iloc[0]}
            row["verdict"] = FAILS if row["disagreement"] > row["tolerance"] else UNKNOWN
    if "accepted" in samples:
        row["accepted"] = samples.accepted.astype(float).mean()
    row["interpolated"] = bool(len(solved) and solved.interpolated.any())
    row["unsolved"] = int((samples.problem.fillna("") != "").sum())

    is_flattered = samples.flatters.fillna("").iloc[0] or len(solved) < MOSTLY_SOLVED * len(samples)
    if samples.kind.iloc[0] == "train" or (is_flattered and row["verdict"] in (HOLDS, MIXED)):
        row["verdict"] = UNKNOWN
    return row


def upgraded(table: pd.DataFrame) -> pd.DataFrame:
    """A stress test's or a rollout's table as version 0.3.0 saved it, with today's columns.

    Its errors were pooled over each set, and it did not keep its tolerance, so the usual one holds.
    """
    if "verdict" in table or not {"size", "step"} & set(table) or "sample" in table:
        return table
    error = np.sqrt(table.filter(like="relative_mse").max(axis=1))
    is_past = (error > TOLERANCE) | (table.get("median_error", 0) > TOLERANCE)
    verdict = np.where(error.isna(), UNKNOWN, np.where(is_past, FAILS, HOLDS))
    kind = (
        np.where(table["size"].notna(), "shift", np.where(table.test == "train", "train", "given"))
        if "size" in table
        else "given"
    )
    return table.assign(error=error, tolerance=TOLERANCE, verdict=verdict, kind=kind)


def by_model(table: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """Each model's rows, by its name. A lone model's name is empty."""
    return dict(list(table.groupby("model", sort=False))) if "model" in table else {"": table}


def names_in(table: pd.DataFrame) -> list[str]:
    """The channels and quantities that have errors in a table."""
    return [name for name in judged_names(table) if table[f"error_{name}"].notna().any()]
