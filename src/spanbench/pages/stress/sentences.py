"""A stress test in plain words: whether to trust the model, where it fails, and what to do."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from spanbench.checks.stress.run import StressTest
from spanbench.data.datasets import Dataset
from spanbench.measures.comparison import compare
from spanbench.measures.reach import reach
from spanbench.measures.tables import by_model, names_in, over_seeds
from spanbench.measures.verdicts import ENOUGH, FAILS, HOLDS, MIXED, NO_SKILL, UNKNOWN
from spanbench.pages import statements
from spanbench.pages.statements import Statement, how_it_does, how_to_solve_pending, solves_used
from spanbench.pages.stress import spaces
from spanbench.solves.sets import DRAWN, EDGES, GIVEN, SEARCHED, SHIFT, SPACE, TRAIN
from spanbench.solves.solutions import PENDING
from spanbench.words import counted, listed, percent

_AGREES = 1e-4  # a disagreement under this is rounding
_BAD = (FAILS, NO_SKILL, MIXED)  # the worst first
_PLACES = {
    DRAWN: "new inputs like the training ones",
    "edges": "the edges of the range",
    "corners": "the corners of the range",
}
_SHIFTS = {  # what each does to an input, at a size
    "amplitude": "the inputs are scaled by {size:g}",
    "offset": "a constant of {size:g} spreads{value} is added",
    "smoother": "the finest {size:.0%} of the inputs' frequency band is removed",
    "finer": "fine noise of {size:g} spreads{value} is added",
    "bump": "a bump of {size:g} spreads{value} is added",
    "grid": "the grid has {size:g} times as many points along each axis",
}


def statement(test: StressTest) -> Statement:
    table, samples = over_seeds(test.measured.samples, test.table), test.measured.samples
    models, verdicts, findings = by_model(table), [], [_tested_against(test)]
    if len(models) > 1:
        findings += _comparisons(compare(samples))
    for name, rows in models.items():
        tone, text = _verdict(rows, test)
        verdicts.append((tone, f"{name}: {text}" if name else text))
        if len(models) == 1:
            findings += _on_sets(rows) + _on_shifts(rows, test) + spaces.findings(rows, samples)
        elif said := _on_sets(rows[rows.kind != TRAIN], with_intervals=False):
            findings.append(f"{name}: {' '.join(said)}")
    if test.plan.symmetries and not test.solver:
        findings.append(_agreement(table))
    return Statement(verdicts, findings, _caveats(test), _advice(table, test))


def label_of(row: Any) -> str:
    return str(row.test) if np.isnan(row["size"]) else f"{row.test} {row['size']:g}"


def _comparisons(pairs: pd.DataFrame) -> list[str]:
    """For each pair of models: where each is better, and where they cannot be told apart."""
    said = []
    for (first, second), rows in pairs.groupby(["first", "second"], sort=False):
        labels, parts = rows.apply(label_of, axis=1), []
        for name in (first, second):
            if (rows.better == name).any():
                parts.append(f"{name} is better on {listed(labels[rows.better == name], 5)}")
        if (rows.better == "").any():
            parts.append(f"they cannot be told apart on {listed(labels[rows.better == ''], 5)}")
        said.append(f"Of {first} and {second}, {'; '.join(parts)}.")
    return said


def _verdict(rows: pd.DataFrame, test: StressTest) -> tuple[str, str]:
    inside, limit = rows[rows.kind.isin([DRAWN, EDGES])], test.criteria.described()
    others = rows[rows.kind.isin([GIVEN, SHIFT, SPACE, SEARCHED])]
    if (first := _worst(inside)) is not None:
        return _do_not_trust(first)
    holds_inside = len(inside) > 0 and bool((inside.verdict == HOLDS).all())
    lacks_skill = others.verdict.eq(NO_SKILL) & others.kind.eq(SHIFT) & holds_inside
    if (first := _worst(others[~lacks_skill].sort_values("error", ascending=False))) is not None:
        failing = others.verdict.isin(_BAD) & ~lacks_skill
        shifts = listed(others.test[failing & (others.kind == SHIFT)].unique(), 5)
        sets = others.test[failing & (others.kind != SHIFT)].unique()
        where = ", nor ".join(
            [f"on {listed(sets, 4)}"] * bool(len(sets))
            + [f"under shifts of {shifts}"] * bool(shifts)
        )
        if holds_inside:
            return (
                statements.MIXED,
                "Trust this model only on inputs like its training data. There it is within "
                f"{limit}, but not {where}.",
            )
        if (others.verdict == HOLDS).any():
            return (
                statements.MIXED,
                f"Trust this model only in part. It is not within {limit} {where}.",
            )
        return _do_not_trust(first)
    judged = pd.concat([inside, others[~lacks_skill]])
    if test.solver and test.solver.pending:
        return (
            statements.OPEN,
            f"There is no verdict yet: {counted(test.solver.pending, 'input')} must be solved "
            "first.",
        )
    if holds_inside or (others.verdict == HOLDS).any():
        open_sets = int((judged.verdict == UNKNOWN).sum())
        rest = f" On {counted(open_sets, 'other set')} there is no verdict." if open_sets else ""
        held = judged[judged.verdict == HOLDS].sort_values("error").iloc[-1]
        return (
            statements.MIXED if open_sets else statements.GOOD,
            f"This model is within {limit} on {counted((judged.verdict == HOLDS).sum(), 'set')}, "
            f"and fails on none. At worst it is {percent(held.error)} off, where a guess that "
            f"needs no model is {percent(held.baseline)} off.{rest}",
        )
    return (
        statements.OPEN,
        f"It is not known whether this model is within {limit}: nothing that was tried can show "
        "it.",
    )


def _worst(rows: pd.DataFrame) -> Any:
    """The first row with the worst verdict; None if none is bad."""
    return next(
        (rows[rows.verdict == bad].iloc[0] for bad in _BAD if (rows.verdict == bad).any()), None
    )


def _do_not_trust(row: Any) -> tuple[str, str]:
    why = f"On {_place(row)} it {how_it_does(row)}."
    if row.verdict == MIXED:
        return statements.MIXED, f"Do not rely on any one answer of this model. {why}"
    return statements.BAD, f"Do not trust this model. {why}"


def _place(row: Any) -> str:
    if row.kind in (DRAWN, EDGES):
        return str(_PLACES.get(row.test, row.test))
    return "your test set" if row.test == "test" else label_of(row)


def _tested_against(test: StressTest) -> str:
    parts, kinds = [], {each.kind for each in test.plan.sets}
    if names := [each.name for each in test.problem.given if each.data.is_solved]:
        named = f"your test set{'s' if len(names) > 1 else ''} {listed(names)}"
        parts.append("your test set" if names == ["test"] else named)
    if any(each.kind != GIVEN for each in test.problem.tests):
        parts.append("the solved sets of an earlier call")
    if test.solver:
        parts.append(solves_used(test.solver))
    elif SPACE in kinds and "equation" in test.table:
        parts.append(f"the built-in equation {test.table.equation.dropna().iloc[0]}")
    if symmetries := list(dict.fromkeys(each.name for each in test.plan.symmetries)):
        how = "as the solver confirms" if test.solver else "which no solver has checked"
        parts.append(
            f"the {'symmetries' if len(symmetries) > 1 else 'symmetry'} {listed(symmetries)} "
            f"({how})"
        )
    subject = "The model was" if len(test.models) == 1 else f"The {len(test.models)} models were"
    return (
        f"{subject} tested against {'; and '.join(parts)}. The tolerance is "
        f"{test.criteria.described()}."
    )


def _on_sets(rows: pd.DataFrame, *, with_intervals: bool = True) -> list[str]:
    said = []
    for _, row in rows[rows.kind.isin([DRAWN, EDGES, GIVEN, SEARCHED])].iterrows():
        if pd.notna(row.error) or row.verdict == FAILS:
            said.append(f"On {_place(row)} it {how_it_does(row, with_interval=with_intervals)}.")
    names = names_in(rows)
    if len(names) > 1 and len(solved := rows[rows.error.notna() & (rows.kind != TRAIN)]):
        first = solved.iloc[0]
        each = [f"{percent(first[f'error_{name}'])} in {name}" for name in names]
        said.append(f"On {_place(first)}, the errors are {listed(each)}.")
    for error in rows.error[rows.kind == TRAIN].dropna():
        said.append(
            f"On its own training samples, which prove nothing, it is {percent(error)} off."
        )
    return said


def _on_shifts(rows: pd.DataFrame, test: StressTest) -> list[str]:
    found, units, said = reach(rows), test.problem.units, []
    for _, way in found.dropna(subset="fails_at").iterrows():
        row = rows.loc[way.row]
        if row.verdict != NO_SKILL:
            has_held = pd.notna(way.holds_to) and row.test in _SHIFTS
            below = f" It holds at {way.holds_to:g}." if has_held else ""
            said.append(f"When {_shift_in_words(row, units)}, it {how_it_does(row)}.{below}")
    held: list[str] = []
    for name, ways in found.groupby("test", sort=False):
        ends = ways.set_index("direction").holds_to.dropna()
        own = rows[rows.test == name].iloc[0]
        if name in _SHIFTS:
            unbroken = ways[ways.fails_at.isna() & ways.holds_to.notna()]
            if each := [f"{way.direction} to {way.holds_to:g}" for way in unbroken.itertuples()]:
                held.append(f"{name} {' and '.join(each)}")
        elif ("down" in ends or "up" in ends) and not _fails_inside(rows, ways):
            low, high = ends.get("down", own.usual_low), ends.get("up", own.usual_high)
            unit = f" {units[name]}" if name in units else ""
            held.append(f"{name} from {low:.4g} to {high:.4g}{unit}")
    if held:
        said.append(f"With one thing changed at a time, it holds for {'; '.join(held)}.")
    shifts = rows[(rows.kind == SHIFT) & rows.error.notna()]
    if len(shifts) and shifts["count"].max() < ENOUGH:
        said.append(
            f"No limit is stated for any shift, since that takes {ENOUGH} samples of each size."
        )
    elif held and found.fails_at.isna().all():
        said.append("No shift that was solved makes it fail; larger ones, or other kinds, may.")
    return said


def _fails_inside(rows: pd.DataFrame, ways: pd.DataFrame) -> bool:
    """Whether it fails within a parameter's training range: on new inputs, or in a gap."""
    in_a_gap = ways.fails_at[ways.direction == "between"].notna().any()
    return bool(in_a_gap or rows.verdict[rows.kind == DRAWN].isin(_BAD).any())


def _shift_in_words(row: Any, units: dict[str, str]) -> str:
    if row.test not in _SHIFTS:
        unit = f" {units[row.test]}" if row.test in units else ""
        return (
            f"{row.test} is {row['size']:g}{unit} (training has {row.usual_low:.4g} to "
            f"{row.usual_high:.4g})"
        )
    value = f" ({row['value']:.3g} in the input's unit)" if pd.notna(row.get("value")) else ""
    return _SHIFTS[row.test].format(size=row["size"], value=value)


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


def _caveats(test: StressTest) -> list[str]:
    said, table = [*test.plan.doubts, *dict.fromkeys(test.measured.doubts)], test.table
    for each in test.plan.sets:
        if each.flatters and each.kind == DRAWN:
            said.append(
                f"The new inputs that were drawn may flatter the model, since {each.flatters}. "
                "So they cannot show that it holds."
            )
        elif each.flatters and each.kind == GIVEN:
            said.append(f"{each.name} cannot show that the model holds, since {each.flatters}.")
    if len(broken := table[np.isinf(table.error)]):
        said.append(
            f"The model gave NaN or infinity on {listed(broken.apply(label_of, axis=1).unique())}."
        )
    if "interpolated" in table and len(moved := table[table.interpolated & (table.kind != GIVEN)]):
        places = dict.fromkeys(
            f"{row.n_grid:g} intervals" if row.kind == SPACE else label_of(row)
            for _, row in moved.iterrows()
        )
        said.append(
            f"The model takes only its own grid, so it was interpolated for {listed(places)}."
        )
    lost = {each.label: [p for p in each.problems if p and p != PENDING] for each in test.plan.sets}
    if problems := Counter(problem for each in lost.values() for problem in each):
        where = listed([label for label, each in lost.items() if each], 6)
        reasons = "; ".join(problem for problem, _ in problems.most_common(3))
        said.append(
            f"{counted(problems.total(), 'input')} could not be scored, on {where}: {reasons}."
        )
    return said + spaces.caveats(table)


def _advice(table: pd.DataFrame, test: StressTest) -> list[str]:
    if test.solver and test.solver.pending:
        return [how_to_solve_pending(test.solver)]
    judged = table[table.kind != TRAIN]
    inside = judged[judged.kind.isin([DRAWN, EDGES])]
    more = (
        "solve the inputs that `spanbench.next_inputs` gives for this model, train again with "
        "them, and test again on the same sets, by giving this test's `out` folder as `tests`"
    )
    if not isinstance(test.problem.train, Dataset):
        more = (
            "add samples like those that it fails on to the training data, train again, and "
            "test on new ones"
        )
    if (ordinary := judged[judged.kind != SHIFT]).verdict.eq(NO_SKILL).any():
        row = ordinary[ordinary.verdict == NO_SKILL].iloc[0]
        baseline = row.get(f"baseline_{row.deciding}", row.baseline)
        return [
            f"The tolerance asks too little of {row.deciding}, since a guess meets it. Train a "
            f"model that is within {percent(baseline / 2)} there, and set the tolerance to what "
            "you need."
        ]
    train = table[table.kind == TRAIN]
    if judged.verdict.isin(_BAD).any() and len(train) and (train.failed > 0.5).all():
        return [
            "The model does not even fit its own training samples, so more data will not help "
            "yet. Train it for longer or make it larger, and check that it is given its inputs "
            "scaled as in training."
        ]
    if inside.verdict.isin(_BAD).any():
        return [f"The model needs more data inside its training range: {more}."]
    if judged.verdict.isin([FAILS, MIXED]).any():
        return [
            f"If such inputs can occur in use, {more}. If they should not, have "
            "`spanbench.guard` refuse them."
        ]
    if judged.verdict.eq(HOLDS).any():
        return [
            "To sign it off with a stated confidence, and to search for its worst input, run "
            "`spanbench.verify`."
        ]
    solver = "" if test.solver else ", or your solver as `equation`"
    return [f"Give held-out samples as `tests`{solver}."]
