"""One model's result on one equation, stored as a CSV of its cells and a JSON of all else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.bench.reports.comparable import differences
from spanbench.bench.reports.leaderboard.protocol import SCHEDULE
from spanbench.bench.reports.scores import is_frozen
from spanbench.data.storage import read_arrays, read_json, write_json
from spanbench.data.tables import read_table, write_table
from spanbench.measures.digits import SPANS, with_parts

CELLS = ["train", "test", "seed", "amplitude", "n_grid", "part", "interpolated", "relative_mse"]
ROLLED_OUT = ["valid_steps", "blown_up"]  # what a cell also has for an equation in time


@dataclass(frozen=True, eq=False)
class BoardRow:
    """One model on one equation. `cells` has its error on each train set, test set and seed.

    `about` has its model, title, equation, is_own, notes, settings, cost and provenance. Its
    `altered`, if present, says how a built-in model differs from the shipped one.
    """

    about: dict[str, Any]
    cells: pd.DataFrame
    source: str = "this run"  # or "published"

    @property
    def key(self) -> tuple[str, str]:
        return self.about["equation"], self.about["model"]

    def runs_at_edge(self) -> int:
        """How many runs took the highest or the lowest learning rate that they tried."""
        cost, offered = self.about["cost"], self.about["settings"]["rates"]
        usual = [min(offered), max(offered)] if len(offered) > 1 else []
        chosen, tried = cost.get("rates", {}), cost.get("rates_tried", {})
        return sum(rate in tried.get(run, usual) for run, rate in chosen.items())


def board_row(
    table: pd.DataFrame, spans: pd.DataFrame, schedule: dict[str, Any], about: dict[str, Any]
) -> BoardRow:
    """`about` has the `settings` that were asked for, and a built-in model's `shipped` ones.

    `schedule` is read from the stored runs, so it counts where it differs from what was asked for.
    """
    shipped = about["shipped"]
    if "rates" in schedule:  # the protocol has set these, and they are checked as part of it
        shipped = {key: shipped[key] for key in shipped if key not in {*SCHEDULE, "rate", "rates"}}
        used = schedule
    else:
        used = {key: schedule[key] for key in schedule if key not in SCHEDULE}
    settings = {key: used.get(key, value) for key, value in about["settings"].items()}
    cells, steps = with_parts(table, spans, settings["n_grid"]), table.steps.max()
    found = {
        "settings": settings,
        "altered": differences(schedule, shipped),
        "steps": int(steps) if steps > 1 else None,
        # Not asked of a built-in model, since persistence learns nothing by design.
        "is_frozen": about["is_own"] and is_frozen(cells[cells.part.isin(SPANS)]),
    }
    return BoardRow({key: about[key] for key in about if key != "shipped"} | found, cells)


def with_rollouts(table: pd.DataFrame, rollouts: list[pd.DataFrame]) -> pd.DataFrame:
    """The cells that were rolled out, with the outcome. All cells, if there are no rollouts."""
    if not rollouts:
        return table
    keys = ["train", "test", "seed", "amplitude"]
    return table.merge(pd.concat(rollouts), on=keys, validate="one_to_one")


def cost_of(runs: list[Path]) -> dict[str, Any]:
    """The mean seconds and parameters of a run, and the rates that each run chose and tried."""
    costs = {f"{run.parent.name}/{run.stem}": read_arrays(run, [])[1]["cost"] for run in runs}
    means = {
        key: float(np.mean([cost[key] for cost in costs.values()]))
        for key in ("seconds", "parameters")
        if all(key in cost for cost in costs.values())
    }
    rates = {run: cost["rate"] for run, cost in costs.items() if "rate" in cost}
    tried = {
        run: [cost["lowest_rate"], cost["highest_rate"]]
        for run, cost in costs.items()
        if "lowest_rate" in cost
    }
    return means | {"rates": rates, "rates_tried": tried}


def write_row(path: Path, row: BoardRow) -> None:
    write_table(path.with_suffix(".csv"), row.cells.filter([*CELLS, *ROLLED_OUT]), "%.6g")
    write_json(path.with_suffix(".json"), row.about)


def read_rows(paths: list[Path], source: str) -> list[BoardRow]:
    return [
        BoardRow(read_json(path), read_table(path.with_suffix(".csv")), source)
        for path in paths
        if path.suffix == ".json"
    ]
