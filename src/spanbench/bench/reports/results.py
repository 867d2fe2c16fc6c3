"""What a figure or a claim may read: the tables and arrays that its rule lists as inputs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from spanbench.bench.experiments.probes import Probes, read_probes
from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.outputs import parameters_name, spans_name
from spanbench.data.storage import read_arrays
from spanbench.data.tables import read_table
from spanbench.measures.table import read_cross_table


class Missing(LookupError):
    """This run of the study did not produce what was asked for."""


@dataclass(frozen=True)
class Training:
    """The steps and seeds behind a result. Figures and verdicts print it beside their numbers."""

    model: str
    steps: int  # 0 if unknown
    seeds: int
    diverged: int = 0
    full_steps: int = 0
    experiment: str = "poisson"

    @property
    def is_reduced(self) -> bool:
        return self.steps < self.full_steps

    def __str__(self) -> str:
        steps = f"{self.steps:,} steps, " if self.steps > 1 else ""
        if self.is_reduced:
            steps = f"{self.steps:,} of {self.full_steps:,} steps (reduced), "
        diverged = f", {self.diverged} diverged" if self.diverged else ""
        return f"{steps}{self.seeds} {'seeds' if self.seeds > 1 else 'seed'}{diverged}"


class Results:
    """Reads stored results by model and experiment, and keeps the `Training` of each in `used`.

    `files` has them by their path under `root` without the ending, such as `tables/poisson/mlp`.
    """

    def __init__(
        self,
        root: Path,
        files: Iterable[Path],
        poisson: str = "poisson",
        labels: Labels | None = None,
    ) -> None:
        """With `poisson="poisson-roots"`, whoever asks for `poisson` gets that reading of it."""
        self.files = {path.relative_to(root).with_suffix("").as_posix(): path for path in files}
        self.poisson, self.labels = poisson, labels or Labels()
        self.used: list[Training] = []
        self._read = cache(lambda read, path: read(path))

    def title(self, model: str, experiment: str = "poisson") -> str:
        names = [model] if experiment == "poisson" else [model, experiment]
        return ", ".join(self.labels.titles.get(name, name) for name in names)

    def models(self, experiment: str = "poisson", kind: str = "tables") -> list[str]:
        prefix = f"{kind}/{self._stand_in(experiment)}/"
        return [name.split("/")[2] for name in self.files if name.startswith(prefix)]

    def table(self, model: str, experiment: str = "poisson") -> pd.DataFrame:
        """With the column `loss` added, for a model that is not trained on `train_mse`."""
        key = f"{self._stand_in(experiment)}/{model}"
        where = "" if experiment == "poisson" else f" on {experiment}"
        table = self._read(read_cross_table, self._path(f"tables/{key}", f"{model}{where}"))
        if f"losses/{key}" in self.files:
            table = table.merge(self.frame(f"losses/{key}"), how="left")
        self._note(model, experiment, table, "train")
        return table

    def parameters(self, model: str, experiment: str = "poisson") -> pd.DataFrame:
        table = self.frame(parameters_name(model, self._stand_in(experiment)), model)
        self._note(model, experiment, table, "space")
        return table

    def spans(self, experiment: str = "poisson") -> pd.DataFrame:
        return self.frame(spans_name(experiment))

    def green(self, model: str, experiment: str = "poisson") -> Probes:
        folder = f"green/{self._stand_in(experiment)}/{model}/"
        name = next((name for name in self.files if name.startswith(folder)), folder)
        probes = self._read(read_probes, self._path(name, model))
        diverged = sum(np.isnan(row["train_mse"]) for row in probes.rows.values())
        self._add(model, experiment, probes.meta["steps"] or 0, len(probes.meta["seeds"]), diverged)
        return probes

    def frame(self, name: str, what: str = "") -> pd.DataFrame:
        return self._read(read_table, self._path(name, what or name))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        arrays, meta = read_arrays(self._path(name, name))
        if "steps" in meta:
            self._add(meta["model"], "poisson", meta["steps"], 1, 0)
        return arrays

    def _stand_in(self, experiment: str) -> str:
        return self.poisson if experiment == "poisson" else experiment

    def _path(self, name: str, what: str) -> Path:
        if name not in self.files:
            raise Missing(f"{what} was not run")
        return self.files[name]

    def _note(self, model: str, experiment: str, table: pd.DataFrame, space: str) -> None:
        runs = table.drop_duplicates([space, "seed"])
        steps, diverged = runs.steps.fillna(0).max(), sum(runs.status != "ok")
        self._add(model, experiment, steps, runs.seed.nunique(), diverged)

    def _add(self, model: str, experiment: str, steps: int, seeds: int, diverged: int) -> None:
        full, where = self.labels.full_steps.get(model, 0), self._stand_in(experiment)
        full = 0 if where in self.labels.beyond_paper else full
        self.used.append(Training(model, int(steps), seeds, int(diverged), full, where))
