"""A stress test in plain words: what it was tested against, where it works and where it fails."""

from collections import Counter

import numpy as np
import pandas as pd

from spanbench.measures.errors import errors_in
from spanbench.stress.own_problem import StressTest
from spanbench.stress.reach import reach
from spanbench.stress.results import is_past
from spanbench.words import percent

_AGREES = 1e-4  # a disagreement under this is rounding


def findings(test: StressTest) -> list[str]:
    table = test.table()
    said = [_tested_against(test), *_on_sets(table, test.tolerance, len(test.like.f))]
    if test.sizes:
        said += _on_shifts(reach_of(test), test.tolerance)
    if test.symmetries and not test.truth:
        said.append(_agreement(table))
    return said


def caveats(test: StressTest) -> list[str]:
    """What makes a number mean less than it seems to."""
    said = [*test.doubts, *(note for result in test.results for note in result.notes)]
    broken = [result.label for result in test.results if np.isinf(result.row["relative_mse"])]
    if broken:
        said.append(f"The model gave NaN or infinity on {listed(broken)}.")
    if unsolved := [result.label for result in test.results if result.row.get("unsolved")]:
        assert test.truth is not None
        ((commonest, _),) = Counter(test.truth.failures).most_common(1)
        said.append(
            f"{len(test.truth.failures)} inputs were left out, on {listed(unsolved)}: {commonest}."
        )
    return said


def reach_of(test: StressTest) -> pd.DataFrame:
    return reach(
        test.table(), {name: test.shifts.usual(name) for name in test.sizes}, test.tolerance
    )


def listed(words: list[str], most: int = 12) -> str:
    words = words if len(words) <= most else [*words[:most], f"{len(words) - most} more"]
    return " and ".join([", ".join(words[:-1]), words[-1]]) if len(words) > 1 else words[0]


def _tested_against(test: StressTest) -> str:
    parts = []
    if names := [name for name, data in test.request.tests.items() if data.is_solved]:
        parts.append(f"your test set{'s' if len(names) > 1 else ''} {listed(names)}")
    if test.truth:
        parts.append(
            f"{test.truth.name}, in {test.truth.solves:,} solves of shifted training inputs"
        )
    if symmetries := list(dict.fromkeys(each.name for each in test.symmetries)):
        how = "as the solver confirms" if test.truth else "which no solver has checked"
        parts.append(
            f"the {'symmetries' if len(symmetries) > 1 else 'symmetry'} {listed(symmetries)} "
            f"({how})"
        )
    return f"The model was tested against {'; and '.join(parts)}."


def _on_sets(table: pd.DataFrame, tolerance: float, train_count: int) -> list[str]:
    sets = table[table["size"].isna()].assign(error=errors_in(table)).set_index("test")
    said, within = [], percent(tolerance)

    def off(name: str) -> str:
        return _off(sets.error[name], sets.failed[name], tolerance)

    errors, fails = sets.error.dropna(), is_past(sets, tolerance)
    if "train" in errors:
        verdict = ", which is already too much" if fails["train"] else ""
        errors, count = errors.drop("train"), sets["count"]["train"]
        which = f"{count:,} of its" if count < train_count else "its"
        said.append(f"On {which} own training inputs it is {off('train')}{verdict}.")
    works = ~fails[errors.index]
    for words, names in ((f"is within {within}", errors[works]), ("fails", errors[~works])):
        if len(names):
            said.append(f"It {words} on {listed([f'{n} ({off(n)})' for n in names.index])}.")
    for name, row in sets[sets.error.isna() & (sets.disagreement > tolerance)].iterrows():
        said.append(f"On {name} it is at least {percent(row.disagreement)} off.")
    return said


def _off(error: float, failed: float, tolerance: float) -> str:
    if error <= tolerance and failed >= 0.05:
        return (
            f"{percent(error)} off, though {failed:.0%} of the samples are past "
            f"{percent(tolerance)}"
        )
    return f"{percent(error)} off"


def _on_shifts(found: pd.DataFrame, tolerance: float) -> list[str]:
    said, held = [], []
    for name, ways in found.dropna(subset="holds_to").groupby("test", sort=False):
        ends = [f"{way.direction} to {way.holds_to:g}" for way in ways.itertuples()]
        ends = [end.replace("between to", "between its trained values at") for end in ends]
        held.append(f"{name} {' and '.join(ends)}")
    if held:
        said.append(f"It stays within {percent(tolerance)} for {'; '.join(held)}.")
    if (share := found.failed_before.max()) >= 0.05:
        said.append(f"Even there, up to {share:.0%} of a shift's samples are past that.")
    failed = found.dropna(subset="fails_at").sort_values("error", ascending=False)
    each = [
        f"{way.test} {way.fails_at:g} ({'at least ' if way.is_bound else ''}"
        f"{_off(way.error, way.failed, tolerance)})"
        for way in failed.itertuples()
    ]
    if each:
        said.append(f"It first fails at {listed(each)}.")
    elif held:
        said.append("No shift that was solved makes it fail; larger ones, or other kinds, may.")
    return said


def _agreement(table: pd.DataFrame) -> str:
    largest = table.disagreement.max()
    if largest < _AGREES:
        return (
            "It never disagrees with itself, as a model that is built with a symmetry never does, "
            "however wrong it is. So that part of the test shows nothing."
        )
    return (
        f"Its disagreement with itself reaches {percent(largest)}. That is only a lower bound on "
        "the error: where it is small, the model may still be wrong."
    )
