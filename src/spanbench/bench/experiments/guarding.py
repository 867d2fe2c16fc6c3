"""How well a guard refuses the answers that a trained model gets wrong, and keeps the others."""

import numpy as np
import pandas as pd

from spanbench.api.guard import guard
from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.guards.novelty import InputGuard
from spanbench.measures.errors import TOLERANCE, score_on

GOOD = TOLERANCE / 2  # an answer between this and the tolerance may go either way


def guard_counts(predictor: Predictor, train: Dataset, tests: list[Dataset]) -> pd.DataFrame:
    """For the guard that sees the inputs alone, by test set: the answers, and those refused."""
    inputs, rows = InputGuard.fit(train), []
    for test in tests:
        errors, refused = score_on(predictor, test).errors, ~inputs.is_familiar(test)
        kinds = {
            "samples": np.ones_like(refused),
            "bad": errors > TOLERANCE,
            "good": errors <= GOOD,
        }
        row = _about(train, test)
        for name, chosen in kinds.items():
            row |= {name: chosen.sum(), f"{name}_refused": (chosen & refused).sum()}
        rows.append(row)
    return pd.DataFrame(rows)


def forecast_scores(
    predictor: Predictor, train: Dataset, tests: list[Dataset], equation: str
) -> dict[str, object]:
    """For the guard that forecasts errors from solved shifts of the training inputs.

    It never sees `tests`. Those of the training space are still too like its solves to count, so
    they give only the two columns that begin with `own`.
    """
    made, tables = guard(train, model=predictor, equation=equation), []
    for test in tests:
        true, is_familiar = score_on(predictor, test).errors, made.inputs.is_familiar(test)
        tables.append(
            made.check(test).assign(true=true, familiar=is_familiar, **_about(train, test))
        )
    table = pd.concat(tables, ignore_index=True)
    own = table[(table.test == train.space) & (table.amplitude == 1)]
    other = table[table.test != train.space]
    bad, good = other[other.true > TOLERANCE], other[other.true <= GOOD]
    known = other[np.isfinite(other.error_high)]
    return {
        "train": train.space,
        "own_error": own.true.median(),
        "own_refused": 1 - own.accepted.mean(),
        "samples": len(other),
        "rank_correlation": other.error.fillna(np.inf).rank().corr(other.true.rank()),
        "bad": len(bad),
        "bad_refused": 1 - bad.accepted.mean(),
        "good": len(good),
        "good_refused": 1 - good.accepted.mean(),
        "good_refused_by_inputs": 1 - good.familiar.mean(),
        "unknown": 1 - len(known) / len(other),
        "high_holds": (known.true <= known.error_high).mean(),
    }


def _about(train: Dataset, test: Dataset) -> dict[str, object]:
    return {"train": train.space, "test": test.space, "amplitude": test.meta.get("amplitude", 1.0)}
