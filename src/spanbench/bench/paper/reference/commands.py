"""The command that remakes each published figure, read off the results that the figure shows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanbench.bench.experiments.probes import read_probes
from spanbench.bench.paper.experiments import MODELS
from spanbench.bench.paper.reference.merging import owner
from spanbench.bench.paper.reference.scope import Scope
from spanbench.data.tables import read_table

_PUBLISH_ROWS = (
    "./run snakemake --cores 1 pack_rows && "
    "./run snakemake --cores 1 publish --config packs=results/paper/rows.zip"
)


@dataclass(frozen=True)
class ShownRun:
    key: str  # experiment/model
    space: str
    seed: int
    steps: int
    is_mended: bool = False  # trained again on the mended set, for the figure `cure`

    @property
    def model(self) -> str:
        return self.key.split("/")[1]


def figure_command(figure: str, inputs: list[str], reference: Path, paper: Scope) -> dict[str, Any]:
    """`inputs` are the files that the figure would show. It has no model that lacks one of them."""
    present = [name for name in inputs if (reference / name).exists()]
    needed = {name for name in inputs if not name.startswith("losses/")}  # those only pick a seed
    absent = _models_of(needed - set(present))
    runs = {run for name in present for run in _runs_behind(name, reference)}
    runs = {run for run in runs if run.model not in absent}
    settings, note = ["scale=paper"], ""
    if absent:
        settings.append(f"use_models={','.join(model for model in MODELS if model not in absent)}")

    entries = []
    for model in MODELS:
        own = [run for run in runs if run.model == model]
        if changes := _changes(own, paper.config["models"][model]):
            entries.append(f"{model}: {{{', '.join(f'{k}: {v}' for k, v in changes.items())}}}")
        if not _is_one_setting(own):
            note = f"It trains more runs of {model} than the figure has, whose seeds or steps vary."
    if entries:
        settings.append(f"'models={{{', '.join(entries)}}}'")
    target = figure.replace("fig0", "fig")
    command = f"./run snakemake --cores 8 {target} --config {' '.join(settings)}"
    return {"figure": figure, "command": command, "cost": f"{_cost(runs, paper)} {note}".strip()}


def rows_command(figure: str, spaces: dict[str, list[str]], paper: Scope) -> dict[str, Any]:
    """For a figure of single rows, given by experiment/model. `publish` draws those."""
    files, runs = [], set()
    for key, names in spaces.items():
        choice = f"{{{','.join(names)}}}" if len(names) > 1 else names[0]  # the shell expands it
        files.append(f"results/paper/runs/{key}/{choice}/seed0.npz")
        runs |= {ShownRun(key, name, 0, paper.schedules[key]["steps"]) for name in names}
    settings = "scale=paper"
    if not all(key.startswith("poisson/") for key in spaces):
        settings += " 'conventions={models: all, readings: all}'"
    command = f"./run snakemake --cores 8 {' '.join(files)} --config {settings} && {_PUBLISH_ROWS}"
    return {"figure": figure, "command": command, "cost": _cost(runs, paper)}


def _runs_behind(name: str, reference: Path) -> list[ShownRun]:
    key, kind = owner(name) or "", name.split("/")[0]
    if kind == "green":
        probes = read_probes(reference / name)
        seeds, steps = probes.meta["seeds"], probes.meta["steps"]
        return [ShownRun(key, space, seed, steps) for space in probes.rows for seed in seeds]
    if kind not in ("tables", "parameters", "remedy"):
        return []
    table = read_table(reference / name).rename(columns={"space": "train"})
    rows = table[["train", "seed", "steps"]].drop_duplicates().to_numpy().tolist()
    versions = (False, True) if kind == "remedy" else (False,)
    return [
        ShownRun(key, space, seed, steps, is_mended)
        for space, seed, steps in rows
        for is_mended in versions
    ]


def _models_of(names: set[str]) -> set[str]:
    return {key.split("/")[1] for key in map(owner, names) if key}


def _changes(runs: list[ShownRun], usual: dict[str, Any]) -> dict[str, int]:
    """Where the runs of one model depart from its entry at the scale `paper`."""
    if not runs:
        return {}
    first, last = min(run.seed for run in runs), max(run.seed for run in runs)
    used = {"seeds": last - first + 1, "first_seed": first, "steps": max(run.steps for run in runs)}
    usual = {"first_seed": 0, "steps": 1} | usual
    return {key: value for key, value in used.items() if value != usual[key]}


def _is_one_setting(runs: list[ShownRun]) -> bool:
    """Whether the runs of one model all have one number of steps, and one unbroken row of seeds."""
    if not runs:
        return True
    seeds = range(min(run.seed for run in runs), max(run.seed for run in runs) + 1)
    sets = {(run.key, run.space, run.is_mended) for run in runs}
    return len({run.steps for run in runs}) == 1 and len(runs) == len(sets) * len(seeds)


def _cost(runs: set[ShownRun], paper: Scope) -> str:
    if not runs:
        return "It trains no network."
    seconds = sum(
        paper.run_seconds[run.key] * run.steps / paper.schedules[run.key]["steps"] for run in runs
    )
    amount = f"about {float(f'{seconds / 3600:.2g}'):g} core-hours"
    if seconds < 2 * 3600:
        amount = f"about {seconds / 60:.0f} core-minutes" if seconds > 120 else "a few core-minutes"
    return f"It trains {len(runs):,} runs, in {amount}."
