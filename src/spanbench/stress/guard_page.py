"""The end of a stress test's page: a guard for the model, and the inputs to solve next."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from spanbench.data.datasets import Dataset
from spanbench.data.storage import write_arrays
from spanbench.data.streams import stream
from spanbench.guards.candidates import Kinds, solved_by, unseen
from spanbench.guards.guard import Guard
from spanbench.guards.make_guard import guard_from_scores
from spanbench.guards.next_inputs import choose_next, most_next_inputs
from spanbench.guards.novelty import InputGuard
from spanbench.guards.regression import Regression
from spanbench.measures.errors import TOLERANCE, Scored, score_on
from spanbench.pages.fields import show_field
from spanbench.pages.panels import Panels, error_axis
from spanbench.pages.style import COLOURS
from spanbench.stress.advice import about_guard, about_next_inputs
from spanbench.stress.own_problem import StressTest

NEXT = 50  # inputs that are offered
_SHOWN = 3


@dataclass(frozen=True, eq=False)
class GuardPart:
    train: Dataset
    guard: Guard
    next_inputs: Dataset
    tolerance: float

    @classmethod
    def after_stress_test(cls, test: StressTest, inputs: InputGuard) -> "GuardPart":
        """From what the test has solved, and the few solves that it has kept in reserve."""
        train, request = test.like, test.request
        scored = [*test.solved, *_fresh(test, inputs)]
        more = choose_next(
            train,
            min(NEXT, most_next_inputs(train)),
            inputs=inputs,
            predictor=test.predictor,
            symmetries=test.symmetries,
            kinds=request.kinds,
            seed=request.seed,
        )
        guard = guard_from_scores(train, test.predictor, scored, inputs)
        return cls(train, guard, more, test.tolerance)

    @classmethod
    def from_inputs(
        cls, train: Dataset, inputs: InputGuard, kinds: Kinds, seed: int
    ) -> "GuardPart":
        count = min(NEXT, most_next_inputs(train))
        more = choose_next(train, count, inputs=inputs, kinds=kinds, seed=seed)
        return cls(train, guard_from_scores(train, inputs=inputs), more, TOLERANCE)

    @property
    def about_guard(self) -> list[str]:
        return about_guard(self.guard, self.tolerance)

    @property
    def about_next_inputs(self) -> list[str]:
        return about_next_inputs(self.train, len(self.next_inputs.f))

    @property
    def usage(self) -> str:
        """The lines of Python that put the saved guard to work."""
        model, arguments = "", "queries"
        if self.guard.forecast:
            model, arguments = ", model=model", f"queries, tolerance={self.tolerance:g}"
        if self.train.parameters:
            given = ", ".join(f"{name!r}: ..." for name in self.train.parameters)
            arguments += f", parameters={{{given}}}"
        return f'guard = spanbench.guard("guard.npz"{model})\nguard.check({arguments})'

    def figures(self) -> list[Panels]:
        """Of the forecast, if there is one, and then of the next inputs."""
        rows = range(min(_SHOWN, len(self.next_inputs.f)))
        caption = "The first few, in one of their channels."
        caption = caption if self.train.channels[0] > 1 else "The first few."
        panels = [partial(_next_input, self.next_inputs, row) for row in rows]
        shown = [Panels("next_inputs", "What they look like", caption, panels)]
        if self.guard.forecast is None:
            return shown
        caption = (
            "Each solution's error, against the high estimate that the others give it. The guard "
            "refuses what lies right of the upright line, and misses what lies in the top left."
        )
        panel = partial(_forecast, self.guard.forecast.regression, self.tolerance)
        return [Panels("forecast", "How well it forecasts", caption, [panel]), *shown]

    def write(self, folder: Path) -> None:
        self.guard.save(folder / "guard.npz")
        more = self.next_inputs
        axes = ",".join(axis for axis in more.layout_f.axes if axis != "time")
        write_arrays(
            folder / "next_inputs.npz", {"f": more.inputs} | more.parameters, {"axes": axes}
        )


def _fresh(test: StressTest, inputs: InputGuard) -> list[Scored]:
    """Unseen inputs like the training ones, which expose a model that only remembers those."""
    if not (test.truth and test.reserve):
        return []
    rng, usual = stream("fresh", test.request.seed), inputs.usual(test.like)
    new = unseen(usual, inputs, test.reserve, rng, test.request.kinds)
    solved = solved_by(test.truth, new)
    return [score_on(test.predictor, solved)] if len(solved.f) else []


def _forecast(regression: Regression, tolerance: float, axes: Axes) -> None:
    errors, _, high = np.exp(regression.left_out())
    axes.plot(high.clip(max=1e3), errors, ".", alpha=0.5, color=COLOURS[0])
    axes.axvline(tolerance, color="black", linewidth=0.7)
    axes.set(xscale="log", xlabel="high estimate")
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:g}%"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    error_axis(axes, tolerance)


def _next_input(more: Dataset, row: int, axes: Axes) -> None:
    fields = more.f.reshape(len(more.f), -1, more.channels[0])
    sizes = np.abs(fields).max(axis=(0, 1)) + 1e-300
    channel = (fields.std(axis=1).std(axis=0) / sizes).argmax()  # never one that is fixed
    show_field(axes, more.layout_f.grid, fields[row, :, channel], None)
    axes.set_title(f"input {row}")
