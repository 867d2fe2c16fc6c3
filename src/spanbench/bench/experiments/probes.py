"""A model's Green's matrix, measured by impulses and around real inputs. Stored under `green/`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.calling.predictors import Predictor
from spanbench.data.datasets import Dataset
from spanbench.data.storage import read_arrays, write_arrays
from spanbench.measures.green import extract_green

AROUND = 64  # held-out forcings
NAMES = ("impulse", "offset", "around")


@dataclass(frozen=True)
class Probes:
    """`rows[space]` has `impulse` (Eq. 14 less `offset`), `around`, and the run's `train_mse`.

    All are NaN for a space whose every run diverged.
    """

    exact: np.ndarray
    rows: dict[str, dict[str, np.ndarray]]
    meta: dict[str, Any]  # model, steps, seeds


def probe(predict: Predictor, data: Dataset) -> dict[str, np.ndarray]:
    impulse = extract_green(predict, data.x)
    around = extract_green(predict, data.x, around=data.f[:AROUND])
    return {"impulse": impulse.matrix, "offset": impulse.offset, "around": around.matrix}


def write_probes(path: Path, probes: Probes) -> None:
    arrays = {f"{s}/{name}": value for s, row in probes.rows.items() for name, value in row.items()}
    write_arrays(path, {"exact": probes.exact, **arrays}, probes.meta)


def read_probes(path: Path) -> Probes:
    arrays, meta = read_arrays(path)
    exact = arrays.pop("exact")
    rows: dict[str, dict[str, np.ndarray]] = {}
    for key, value in arrays.items():
        space, name = key.split("/")
        rows.setdefault(space, {})[name] = value
    return Probes(exact, rows, meta)
