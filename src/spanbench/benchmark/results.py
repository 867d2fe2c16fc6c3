"""What a figure or a claim may read: the tables and arrays that its rule lists as inputs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.benchmark.probes import Probes, read_probes
from spanbench.benchmark.table import read_cross_table
from spanbench.core.storage import read_arrays
from spanbench.core.tables import read_table


class Missing(LookupError):
    """This run of the study did not produce what was asked for."""


@dataclass(frozen=True)
class Budget:
    """How much training stands behind some numbers."""

    model: str
    steps: int  # 0 if unknown
    seeds: int
    diverged: int = 0

    def __str__(self) -> str:
        steps = f"{self.steps:,} steps, " if self.steps > 1 else ""
        diverged = f", {self.diverged} diverged" if self.diverged else ""
        return f"{steps}{self.seeds} seed{'s' * (self.seeds > 1)}{diverged}"


class Results:
    """Files are named by their path under `root`, without the ending. Reads are noted in `used`."""

    def __init__(
        self,
        root: Path,
        files: Iterable[Path],
        poisson: str = "poisson",
        titles: Mapping[str, str] | None = None,
    ) -> None:
        """`poisson` names the experiment that stands in for it, such as another reading."""
        self.files = {path.relative_to(root).with_suffix("").as_posix(): path for path in files}
        self.poisson, self.titles = poisson, titles or {}
        self.used: list[Budget] = []

    def title(self, model: str, experiment: str = "poisson") -> str:
        names = [model] if experiment == "poisson" else [model, experiment]
        return ", ".join(self.titles.get(name, name) for name in names)

    def models(self, experiment: str = "poisson", kind: str = "tables") -> list[str]:
        prefix = f"{kind}/{self._stand_in(experiment)}/"
        return [name.split("/")[2] for name in self.files if name.startswith(prefix)]

    def table(self, model: str, experiment: str = "poisson") -> pd.DataFrame:
        name = f"tables/{self._stand_in(experiment)}/{model}"
        where = "" if experiment == "poisson" else f" on {experiment}"
        return self._noted(read_cross_table(self._path(name, f"{model}{where}")))

    def spans(self, experiment: str = "poisson") -> pd.DataFrame:
        return self.frame("spans/2d" if experiment == "poisson2d" else "spans/1d")

    def green(self, model: str, experiment: str = "poisson") -> Probes:
        folder = f"green/{self._stand_in(experiment)}/{model}/"
        name = next((name for name in self.files if name.startswith(folder)), folder)
        probes = read_probes(self._path(name, model))
        diverged = sum(np.isnan(row["train_mse"]) for row in probes.rows.values())
        steps, seeds = probes.meta["steps"] or 0, len(probes.meta["seeds"])
        self.used.append(Budget(model, steps, seeds, int(diverged)))
        return probes

    def frame(self, name: str) -> pd.DataFrame:
        return self._noted(read_table(self._path(name, name)))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays, meta = read_arrays(self._path(name, name))
        if "steps" in meta:
            self.used.append(Budget(meta["model"], meta["steps"], 1))
        return arrays

    def _stand_in(self, experiment: str) -> str:
        return self.poisson if experiment == "poisson" else experiment

    def _path(self, name: str, what: str) -> Path:
        if name not in self.files:
            raise Missing(f"{what} was not run")
        return self.files[name]

    def _noted(self, table: pd.DataFrame) -> pd.DataFrame:
        if {"model", "steps", "seed", "status"} <= set(table.columns):
            self.used.append(budget_of(table))
        return table


def budget_of(table: pd.DataFrame) -> Budget:
    """Of a table with one model, and a row or more for each run."""
    runs = table.drop_duplicates(["train" if "train" in table else "space", "seed"])
    steps = int(runs.steps.fillna(0).max())
    return Budget(runs.model.iloc[0], steps, runs.seed.nunique(), int(sum(runs.status != "ok")))
