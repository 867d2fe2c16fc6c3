"""A claim, its outcome, and the reasons for which a run may be unable to decide it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.results import Missing, Results, Training
from spanbench.measures.blocks import LEARNED, own_errors
from spanbench.problems.spaces import PAPER_SPACES

Schedules = Mapping[str, Mapping[str, Any]]  # by experiment/model

# Readings of what the paper leaves open, and the size of a test set: none is a reduced budget.
_FREE = {"equation", "k", "coefficients", "normalization", "noise_level"}
_FREE |= {"weight_decay", "precision", "test_count"}
_UNITS = {"steps": "steps", "train_count": "samples"}


@dataclass(frozen=True)
class Outcome:
    holds: bool
    number: str  # the one that decides it, with its limit
    measured: str  # all the numbers
    doubts: tuple[str, ...] = ()  # why this run cannot decide, whichever way the number points
    is_weighed: bool = False  # its models' budgets are already among the doubts
    extremity: float = 0  # among several models, the number of the one with the most is quoted
    is_from_rows: bool = False  # single rows at the full schedule decided it


class Evidence(Results):
    """Results, with the settings that they were run with (`ours`) and the paper's (`papers`)."""

    def __init__(
        self,
        root: Path,
        files: Iterable[Path],
        poisson: str = "poisson",
        labels: Labels | None = None,
        ours: Schedules | None = None,
        papers: Schedules | None = None,
    ) -> None:
        super().__init__(root, files, poisson, labels)
        self.root, self.ours, self.papers = root, ours or {}, papers or {}
        self.needs: Iterable[str] = ()  # the spaces that the claim in hand was made for

    def single_rows(self) -> "Evidence":
        """The rows under `rows/` alone. Publishing takes them only at the paper's schedule."""
        files = [path for name, path in self.files.items() if name.startswith("rows/")]
        return Evidence(self.root / "rows", files, self.poisson, self.labels)

    def weigh(self, test: Callable[[], Outcome]) -> Outcome:
        """Run `test`, and add the doubts about each model that it reads."""
        before = len(self.used)
        outcome = test()
        trainings = [] if outcome.is_weighed else dict.fromkeys(self.used[before:])
        doubts = [*outcome.doubts, *(text for each in trainings for text in self._doubts(each))]
        return replace(outcome, doubts=tuple(dict.fromkeys(doubts)), is_weighed=True)

    def _doubts(self, training: Training) -> list[str]:
        model, found = training.model, []
        ours = self.ours.get(f"{training.experiment}/{model}", {})
        papers = self.papers.get(f"poisson/{model}", {})
        for key in sorted((ours.keys() & papers.keys()) - _FREE):
            value, full = ours[key], papers[key]
            whose = "the data" if key in ("train_count", "n_grid") else model
            if value is None and full is not None:
                found.append(f"{whose} has no record of its {key}")
            elif key in _UNITS and value < full:
                found.append(f"{whose} had {value:,} of {full:,} {_UNITS[key]}")
            elif key not in _UNITS and value != full:
                found.append(f"{whose} has {key} {value}, and the criterion was made for {full}")
        if f"tables/{training.experiment}/{model}" in self.files:
            own = own_errors(self.table(model, training.experiment))
            self.used.pop()
            if own.median() >= LEARNED:
                found.append(f"{model} learned nothing: its median own error is {own.median():.2g}")
            absent = set(self.needs) - set(own.index)
            if absent and papers:
                found.append(f"{len(absent)} of the criterion's spaces were not run")
        return found


@dataclass(frozen=True)
class Claim:
    id: str
    section: str
    figure: str  # the one that shows its numbers
    claim: str
    criterion: str
    test: Callable[[Evidence], Outcome]  # raises Missing if it has nothing to go on
    depends_on: str = ""  # a convention under whose other readings the verdict moves
    spaces: tuple[str, ...] = PAPER_SPACES  # those that its criterion was made for
    is_exact: bool = False  # a pass is to round-off, so more training could not undo it
    # The verdicts that some rows can establish, because no further row could overturn them.
    rows_can_show: tuple[str, ...] = ()
    rows_figure: str = "single_rows"  # the figure that shows its numbers if such rows decide it
    erratum: str = ""  # why it differs, if no training or convention enters


def for_each(
    results: Evidence,
    models: Iterable[str],
    test: Callable[[str], Outcome],
    *,
    any_one: bool = False,
) -> Outcome:
    """A claim about all of `models`, which one firm failure settles.

    With `any_one` it is about some model, and one firm pass settles it.
    """
    outcomes, absent = {}, []
    for model in models:
        try:
            outcomes[model] = results.weigh(partial(test, model))
        except Missing as missing:
            absent.append(str(missing))
    measured = "; ".join([*(f"{m}: {each.measured}" for m, each in outcomes.items()), *absent])
    decisive = [model for model, each in outcomes.items() if each.holds == any_one]
    firm = [model for model in decisive if not outcomes[model].doubts]
    if not outcomes or (absent and not decisive and not any_one):
        raise Missing(measured)
    model = max(firm or decisive or outcomes, key=lambda name: outcomes[name].extremity)
    doubts = [] if firm else [text for each in outcomes.values() for text in each.doubts] + absent
    number = f"{outcomes[model].number}, for {model}"
    return Outcome(outcomes[model].holds, number, measured, tuple(dict.fromkeys(doubts)), True)
