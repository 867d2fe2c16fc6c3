"""The end of a check's page: a guard for the model, and the inputs to solve next."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spanbench.checks.follow_up import FollowUp
from spanbench.data.datasets import Dataset
from spanbench.data.storage import write_arrays
from spanbench.data.tables import safe_in_a_spreadsheet, write_table
from spanbench.guards.designs import DesignGuard
from spanbench.guards.next_inputs import repeats
from spanbench.guards.regression import HOLDS, Regression
from spanbench.pages.close_ups import input_panel
from spanbench.pages.panels import LARGEST, Panels, error_axis
from spanbench.pages.style import COLOURS
from spanbench.pages.tables import Column, Table
from spanbench.words import percent

_SHOWN = 3


@dataclass(frozen=True, eq=False)
class FollowUpPart:
    found: FollowUp

    @property
    def about_guard(self) -> list[str]:
        """What it goes by, how well it does, and what it assumes."""
        guard, said = self.found.guard, []
        if isinstance(guard.inputs, DesignGuard):
            said.append(
                "The guard refuses a design that is outside the training range, in a hole of the "
                "design, not whole where it must be, or of an unknown category."
            )
        elif guard.forecast is None:
            calibration = guard.inputs.calibration
            said += [
                "The guard sees the inputs alone. It refuses those that are unlike the training "
                "inputs, even where the model is right, and accepts the others, even where it "
                "is wrong.",
                f"Of new inputs like them it refuses {percent(calibration.usual_rate)} or fewer. "
                f"That comes from holding out each of {calibration.count:,} "
                f"{calibration.counted}, so it holds on average and is no guarantee.",
            ]
        if guard.forecast:
            errors, _, high = np.exp(guard.forecast.regression.left_out())
            tolerance = self._tolerance
            kinds = {
                f"over {percent(tolerance)} off": errors > tolerance,
                f"within {percent(tolerance / 2)}": errors <= tolerance / 2,
            }
            counts = [
                f"{np.sum(high[rows] > tolerance)} of the {rows.sum()} answers that are {words}"
                for words, rows in kinds.items()
                if rows.any()
            ]
            said.append(
                f"The guard forecasts this model's error from {len(errors)} solutions. It "
                "refuses an input if its high estimate is past the tolerance, or if it is far "
                "from them all."
            )
            if counts:
                refused = ", and ".join(counts)
                said.append(f"With each solution left out in turn, it refuses {refused}.")
            said.append(
                f"The high estimate holds for {HOLDS:.0%} of inputs like those, and may hold "
                "less often for other kinds."
            )
        return said + guard.notes

    @property
    def about_next_inputs(self) -> list[str]:
        more = self.found.next_inputs
        assert more is not None
        times = repeats(self.found.train_count, more.count)
        where = (
            "lie where this model is likely to be worst"
            if self.found.is_aimed
            else "are unlike the training inputs"
        )
        training = "Solve them, add them to the training set, and train again."
        if times > 1 and not more.is_table:
            training = (
                f"Solve them, and train again with each repeated {times} times, or with {times} "
                "times the weight: added once, they would drown among "
                f"{self.found.train_count:,} samples."
            )
        return [
            f"These {more.count} inputs are valid, and {where}.",
            training,
            "The error on the old inputs may rise. So test the new model again on the same "
            "inputs, and make a new guard. A stress test takes the folder of an earlier one, or "
            "of a verification, as its `tests`.",
        ]

    @property
    def usage(self) -> str:
        """The lines of Python that put the saved guard to work."""
        guard, arguments = self.found.guard, "queries"
        if guard.probes.parameters and not guard.probes.is_table:
            given = ", ".join(f"{name!r}: ..." for name in guard.probes.parameters)
            arguments += f", parameters={{{given}}}"
        model = ", model=model" if guard.forecast else ""
        return f'guard = spanbench.guard("guard.npz"{model})\nguard.check({arguments})'

    @property
    def next_file(self) -> str:
        return "next_inputs.csv" if self.found.guard.probes.is_table else "next_inputs.npz"

    @property
    def next_designs(self) -> Table:
        assert self.found.next_inputs is not None
        shown = self.found.next_inputs.subset(slice(5))
        rows = pd.DataFrame({"design": np.arange(1, shown.count + 1)})
        columns = [Column("design")]
        for name, values in shown.parameters.items():
            rows[f"parameter_{name}"] = values
            form = "s" if values.dtype.kind == "U" else ".5g"
            columns.append(Column(f"parameter_{name}", form, name))
        return Table(rows, columns, "The first few.")

    def figures(self) -> dict[str, Panels]:
        found, more, forecast = {}, self.found.next_inputs, self.found.guard.forecast
        if forecast:
            caption = (
                "Each solution's error, against the high estimate that the others give it. The "
                "guard refuses what lies right of the upright line, and misses what lies in the "
                "top left."
            )
            panel = partial(_forecast, forecast.regression, self._tolerance)
            found["forecast"] = Panels("forecast", "How well it forecasts", caption, [panel])
        if more and not more.is_table:
            panels = [
                partial(input_panel, f"input {row}", more.subset([row]))
                for row in range(min(_SHOWN, more.count))
            ]
            found["next"] = Panels(
                "next_inputs", "What they look like", "The first few, in one channel.", panels
            )
        return found

    def write(self, folder: Path) -> None:
        self.found.guard.save(folder / "guard.npz")
        if self.found.next_inputs:
            write_inputs(folder / self.next_file, self.found.next_inputs)

    @property
    def _tolerance(self) -> float:
        guard = self.found.guard
        return min(guard.tolerances[name] for name in guard.probes.layout_u.named_channels())


def write_inputs(path: Path, data: Dataset) -> None:
    """A CSV file of designs, or an .npz file that `spanbench.load` reads, with any solutions."""
    if path.suffix == ".csv":
        write_table(path, safe_in_a_spreadsheet(pd.DataFrame(data.parameters)))
        return
    arrays = ({} if data.is_table else {"f": data.inputs}) | (
        {"u": data.outputs} if data.is_solved else {}
    )
    axes = ",".join((data.layout_u if data.is_table else data.layout_f).batch_axes)
    write_arrays(path, data.parameters | arrays, {"axes": axes})


def _forecast(regression: Regression, tolerance: float, axes: Axes) -> None:
    errors, _, high = np.exp(regression.left_out())
    axes.plot(high.clip(max=LARGEST), errors, ".", alpha=0.5, color=COLOURS[0])
    error_axis(axes, tolerance)
    error_axis(axes, tolerance, "x")
    axes.set_xlabel("high estimate")
