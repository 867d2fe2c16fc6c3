"""Rollouts in plain words: how long they stay right, and what becomes of them afterwards."""

from spanbench.measures.errors import errors_in
from spanbench.measures.rollouts import CORRELATED, correlated_steps, valid_steps
from spanbench.stress.long_runs import RolloutTest, Run
from spanbench.stress.sentences import listed
from spanbench.words import percent


def findings(test: RolloutTest) -> list[str]:
    said = []
    for run in test.runs[: len(test.held_out)]:
        said += [_accuracy(run, test.tolerance), *_chaos(run, test.tolerance), _fate(run)]
        said += _statistics(run) + _leaving(run, test.tolerance)
    if shifted := test.runs[len(test.held_out) :]:
        assert test.truth is not None
        each = []
        for run in shifted:
            lost = f", and {run.table.blown_up.iloc[-1]:.0%} blow up" if run.blown_up else ""
            each.append(f"{valid_steps(run.table, test.tolerance)} from {run.label}{lost}")
        said.append(
            f"From shifted starts, which {test.truth.name} followed for {test.solved_steps} steps "
            f"({test.truth.solves:,} solves in all), the valid steps are: {'; '.join(each)}."
        )
    return said


def caveats(test: RolloutTest) -> list[str]:
    said = list(test.doubts)
    for run in test.runs[: len(test.held_out)]:
        is_past_the_truth = run.table["count"].iloc[-1] < len(run.trajectories)
        if is_past_the_truth and not run.climate.is_settled:
            said.append(
                f"The energy of {run.label} is still changing where the data ends, so past that "
                "step a difference in the statistics need not be the model's fault."
            )
        if is_past_the_truth and run.trajectories.given:
            said.append(f"Past the end of {run.label}, the given channels keep their last values.")
    return said


def _accuracy(run: Run, tolerance: float) -> str:
    table, count = run.table, len(run.trajectories)
    valid, known = valid_steps(table, tolerance), table.relative_mse.count()
    unmoved = valid_steps(table[["persistence"]].set_axis(["relative_mse"], axis=1), tolerance)
    length = _steps(valid)
    if valid == known:
        length += ", which is all of them" if known == len(table) else ", when the truth ends"
    correlated = correlated_steps(table)
    falls = f" Its correlation falls under {CORRELATED} at step {correlated + 1}."
    return (
        f"Rolled out from the {count} {'trajectories' if count > 1 else 'trajectory'} of "
        f"{run.label}, the model is {percent(errors_in(table)[0])} off after one step. "
        f"It stays within {percent(tolerance)} for {length}; not moving would for {unmoved}."
        f"{falls if correlated < table.correlation.count() else ''}"
    )


def _chaos(run: Run, tolerance: float) -> list[str]:
    if "chaos" not in run.table:
        return []
    chaos = run.table.chaos.dropna()
    held = valid_steps(chaos.to_frame("relative_mse"), tolerance)
    if not held:  # the first prediction is already too far off to show anything
        return []
    start = f"The solver, from the model's first prediction, stays within {percent(tolerance)} for"
    if held == len(chaos):
        return [f"{start} all {_steps(held)} that were solved, so up to there, chaos is no excuse."]
    return [f"{start} {_steps(held)}. So failing after that is the equation's doing too."]


def _fate(run: Run) -> str:
    steps = len(run.table)
    if not run.blown_up:
        return f"None blows up in {_steps(steps)}."
    first = sorted(run.blown_up.items(), key=lambda pair: pair[1])
    each = [f"number {name} at step {step}" for name, step in first]
    return (
        f"Within {_steps(steps)}, {len(first)} of {len(run.trajectories)} blow up: "
        f"{listed(each, 4)}."
    )


def _statistics(run: Run) -> list[str]:
    if len(run.blown_up) == len(run.trajectories):
        return []
    ours, truth = run.climate.late()
    found = {name: round(value, 9) for name, value in ours.against(truth).items()}
    whose = (
        f"the {len(run.trajectories) - len(run.blown_up)} that are left" if run.blown_up else "they"
    )
    spectrum = (
        f", and a spectrum that is {percent(found['spectrum_error'])} off"
        if ours.spectrum.shape[2] > 1
        else ""
    )
    return [
        f"Over the last quarter of the steps, {whose} have {found['energy']:.3g} times the data's "
        f"energy, means that have drifted by {percent(found['mean_drift'])} of its variation in "
        f"space{spectrum}."
    ]


def _leaving(run: Run, tolerance: float) -> list[str]:
    if "accepted" not in run.table:
        return []
    valid, outside = valid_steps(run.table, tolerance), run.table.step[run.table.accepted < 0.5]
    has_failed = valid < run.table.relative_mse.count()
    if outside.empty:
        unseen = ", so the inputs alone give no warning of the failure" if has_failed else ""
        return [f"Most rollouts never leave the training data{unseen}."]
    step, order = outside.iloc[0], ""
    if has_failed:
        when = "before" if step <= valid else "just as" if step == valid + 1 else "only after"
        order = f", {when} they fail at step {valid + 1}"
    return [f"Most rollouts have left the training data at step {step}{order}."]


def _steps(count: int) -> str:
    return f"{count:,} step{'' if count == 1 else 's'}"
