"""The whole study at the paper's scale: what a pack may bring, and what is made of it."""

from dataclasses import dataclass
from typing import Any

from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.outputs import Outputs


@dataclass(frozen=True)
class Scope:
    outputs: Outputs
    readings: list[str]  # as experiments
    schedules: dict[str, dict[str, Any]]  # by experiment/model
    config: dict[str, Any]
    labels: Labels
    run_seconds: dict[str, float]  # an estimate for one run, by experiment/model

    @property
    def extent(self) -> dict[str, Any]:
        """The settings that say how many rows and grids a result has."""
        return {key: self.config[key] for key in ("spaces", "order_2d", "sweep_limit")}

    def names(self, files: list[str]) -> list[str]:
        """The paths without `results/paper/`, as a pack and the reference have them."""
        return [file.removeprefix(f"{self.outputs.root}/") for file in files]
