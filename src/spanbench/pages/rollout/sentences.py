"""Rollouts in plain words: how long they stay right, why, and what becomes of them afterwards."""

from typing import Any

import numpy as np

from spanbench.checks.rollout.measuring import Run
from spanbench.checks.rollout.run import Rollouts
from spanbench.measures.rollouts import CORRELATED, scores_of
from spanbench.measures.verdicts import ENOUGH, FAILS, MIXED
from spanbench.pages import statements
from spanbench.pages.statements import Statement, how_it_does, solves_used
from spanbench.words import counted, listed, percent

_AMPLIFIES = 3  # the factor by which nearby true trajectories must part, to be said to


def statement(test: Rollouts) -> Statement:
    held_out = [run for run in test.runs if np.isnan(run.start.size)]
    verdicts, findings = [], [f"The tolerance is {test.criteria.described()}."]
    for model in test.models:
        own = [run for run in held_out if run.model is model]
        tone, text = _verdict(min(own, key=_rank), test)
        verdicts.append((tone, f"{model.label}: {text}" if model.label else text))
        for run in own if len(test.models) == 1 else []:
            findings += [
                _accuracy(run),
                *_cause(run),
                _fate(run),
                *_statistics(run),
                *_leaving(run),
            ]
        findings += _shifted(
            [run for run in test.runs if run.model is model and run not in own], test
        )
    caveats = list(test.plan.doubts) + [
        line for run in held_out[: len(test.problem.tests)] for line in _caveats(run, test)
    ]
    return Statement(verdicts, findings, caveats, [_advice(min(held_out, key=_rank), test)])


def valid_steps(scores: dict[str, Any]) -> str:
    """Such as "12", or "at least 29" if the truth ended first."""
    return f"{'at least ' if scores['at_least'] else ''}{scores['valid_steps']:,}"


def _rank(run: Run) -> tuple[bool, bool, int]:
    """The worst comes first."""
    scores = scores_of(run.table)
    return scores["at_least"], not run.blown_up, scores["valid_steps"]


def _verdict(run: Run, test: Rollouts) -> tuple[str, str]:
    scores, limit = scores_of(run.table), test.criteria.described()
    valid, count = scores["valid_steps"], len(run.start.trajectories)
    steps = f"{valid_steps(scores)} step{'' if valid == 1 else 's'}{_duration(run, valid)}"
    few = lost = ""
    if count < ENOUGH:
        few = f" That rests on only {counted(count, 'trajectory', 'trajectories')}."
    if run.blown_up:
        within = counted(len(run.table), "step")
        lost = f" Within {within}, {len(run.blown_up)} of {count} rollouts blow up."
    if scores["at_least"] and run.start.flatters:
        return (
            statements.OPEN,
            f"It is not known how long this model stays within {limit}: on {_name(run)}, "
            f"{run.start.flatters}.{lost}",
        )
    if scores["at_least"]:
        end = "which is all that were run" if valid == len(run.table) else "when the truth ends"
        is_mixed = count == 1 or bool(run.blown_up) or (run.table.verdict == MIXED).any()
        return (
            statements.MIXED if is_mixed else statements.GOOD,
            f"On average this model stays within {limit} for {steps}, {end}.{lost}{few}",
        )
    why = f"it {how_it_does(run.table.iloc[valid])}"
    if not valid:
        return (
            statements.BAD,
            f"Do not trust this model for even one step of {_name(run)}: {why}.{lost}",
        )
    mixed = run.table[(run.table.step <= valid) & (run.table.verdict == MIXED)]
    if len(mixed):
        step = int(mixed.step.iloc[0])
        return (
            statements.MIXED,
            f"On average this model is within {limit} for {steps} of {_name(run)}, but do not "
            f"trust any one rollout past step {step - 1}. At step {step}, "
            f"{mixed.failed.iloc[0]:.0%} of them are past the tolerance. At step {valid + 1}, "
            f"{why}.{lost}{few}",
        )
    return (
        statements.MIXED,
        f"Trust this model for {steps} of {_name(run)}, and no more. At step {valid + 1}, "
        f"{why}.{lost}{few}",
    )


def _duration(run: Run, steps: int) -> str:
    """Such as " (7 days)", if the data has its times."""
    meta = run.start.trajectories.data.meta
    if not meta.get("time_step"):
        return ""
    time, unit = steps * meta["time_step"], meta.get("units", {}).get("time")
    return f" ({time:.4g} {unit})" if unit else f" (a time of {time:.4g})"


def _name(run: Run) -> str:
    return "the held-out data" if run.start.name == "held_out" else run.start.name


def _accuracy(run: Run) -> str:
    table, scores = run.table, scores_of(run.table)
    count = counted(len(run.start.trajectories), "trajectory", "trajectories")
    said = (
        f"Rolled out from the {count} of {_name(run)}, the model is "
        f"{percent(table.error[0])} off after one step, where a guess that needs no model is "
        f"{percent(table.baseline[0])} off."
    )
    if len(early := table[: scores["valid_steps"]].query("failed > 0")):
        said += f" The first single rollout is past the tolerance at step {early.step.iloc[0]}."
    if (correlated := scores["correlated_steps"]) < table.correlation.count():
        said += (
            f" Its correlation with the truth falls under {CORRELATED} at step {correlated + 1}."
        )
    return said


def _cause(run: Run) -> list[str]:
    """Only what the solver's own nearby trajectories show, at the step where the model fails."""
    valid = scores_of(run.table)["valid_steps"]
    if (
        "growth" not in run.table
        or not 0 < valid < run.table.growth.count()
        or run.table.verdict[valid] != FAILS
    ):
        return []
    row = run.table.iloc[valid]
    measured = (
        f"Over those {counted(valid + 1, 'step')}, a small gap between two of the solver's own "
        "trajectories"
    )
    if row.growth < _AMPLIFIES:
        change = "shrinks" if row.growth < 0.8 else "hardly grows"
        return [
            f"{measured} {change} (a factor of {row.growth:.2g}). So the equation is not to "
            "blame: the model's own errors add up from step to step."
        ]
    return [
        f"{measured} grows {row.growth:,.0f} times. So the equation amplifies any error: the "
        f"model's first one alone would be about {percent(np.sqrt(row.chaos))} by then, where "
        f"its whole error is {percent(row.error)}."
    ]


def _fate(run: Run) -> str:
    steps = counted(len(run.table), "step")
    if not run.blown_up:
        return f"None blows up in {steps}."
    each = [
        f"number {name} at step {step}"
        for name, step in sorted(run.blown_up.items(), key=lambda pair: pair[1])
    ]
    return (
        f"Within {steps}, {len(each)} of {len(run.start.trajectories)} blow up: {listed(each, 4)}."
    )


def _statistics(run: Run) -> list[str]:
    left = len(run.start.trajectories) - len(run.blown_up)
    if not left or not run.statistics.last_judged:
        return []
    ours, truth = run.statistics.late()
    found = {name: round(value, 9) for name, value in ours.against(truth).items()}
    spectrum = ""
    if ours.spectrum.shape[2] > 1:
        spectrum = f", and a spectrum that is {percent(found['spectrum_error'])} off"
    return [
        f"Over the last quarter of the steps up to {run.statistics.last_judged:,}, "
        f"{f'the {left} that are left' if run.blown_up else 'they'} have {found['energy']:.3g} "
        "times the data's energy about its mean field, means that have drifted by "
        f"{percent(found['mean_drift'])} of its variation in space{spectrum}."
    ]


def _leaving(run: Run) -> list[str]:
    if "accepted" not in run.table or len(run.start.trajectories) == 1:
        return []
    scores, outside = scores_of(run.table), run.table.step[run.table.accepted < 0.5]
    valid, has_failed = scores["valid_steps"], not scores["at_least"]
    if outside.empty:
        unseen = ", so the inputs alone give no warning of the failure" if has_failed else ""
        return [f"Most rollouts never leave the training data{unseen}."]
    step, order = outside.iloc[0], ""
    if has_failed:
        when = "before" if step <= valid else "just as" if step == valid + 1 else "only after"
        order = f", {when} they fail at step {valid + 1}"
    return [f"Most of the model's states are unlike the training inputs at step {step}{order}."]


def _shifted(runs: list[Run], test: Rollouts) -> list[str]:
    if not runs or test.solver is None:
        return []
    each = []
    for run in runs:
        lost = f", and {run.table.blown_up.iloc[-1]:.0%} blow up" if run.blown_up else ""
        each.append(f"{valid_steps(scores_of(run.table))} from {run.start.label}{lost}")
    whose = f"{runs[0].model.label}'s" if runs[0].model.label else "the"
    return [
        f"Shifted starts were followed for {counted(test.plan.solved_steps, 'step')} by "
        f"{solves_used(test.solver)}. From those, {whose} valid steps are: {'; '.join(each)}."
    ]


def _caveats(run: Run, test: Rollouts) -> list[str]:
    said, name, known = [], _name(run), run.table.error.count()
    if len(run.start.trajectories) == 1:
        said.append(
            f"One trajectory gives no interval. To roll out from several starts, cut {name} into "
            "pieces and load those as a list."
        )
    if run.start.flatters:
        said.append(f"The model is flattered by {name}, since {run.start.flatters}.")
    if len(run.table) < test.stepping.steps:
        said.append(
            f"The rollouts of {name} end after {counted(len(run.table), 'step')}, where its "
            "given channels end. "
            "To go further, give their values: `given={channel: values}`."
        )
    if known < len(run.table) and not run.statistics.is_settled:
        said.append(
            f"The statistics past step {known} are not judged, since {name} is still changing "
            "where it ends."
        )
    return said


def _advice(run: Run, test: Rollouts) -> str:
    scores, table = scores_of(run.table), run.table
    if scores["at_least"] and run.start.flatters:
        return "Roll it out from trajectories that it was not trained on."
    if scores["at_least"] and not run.blown_up:
        return (
            "To sign it off over so many steps with a stated confidence, run `spanbench.verify` "
            f"with `steps={scores['valid_steps']}`."
        )
    if not scores["valid_steps"]:
        return (
            "Mend the single step first. `spanbench.stress_test` on the same data shows where "
            "that fails."
        )
    row = table.iloc[min(scores["valid_steps"], len(table) - 1)]
    if row.get("growth", 0) >= _AMPLIFIES and not run.blown_up:
        return (
            "Use it for no more steps than that. Each halving of its one-step error buys only a "
            "few more here, so judge longer runs by their statistics."
        )
    return (
        "Use it for no more steps than that. To get more, lower its one-step error, or train it "
        "on several steps at once, so that it meets its own output."
    )
