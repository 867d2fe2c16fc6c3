"""The leaderboard's own jobs: what each is told of the protocol and of the models."""

from dataclasses import replace
from typing import Any

from spanbench.bench.experiments.experiment import board_of
from spanbench.bench.reports.leaderboard.protocol import SCHEDULE
from spanbench.bench.workflow.config_files import shipped_config
from spanbench.bench.workflow.home import LEADERBOARD
from spanbench.bench.workflow.job import Job
from spanbench.bench.workflow.jobs import TEMPLATES, job
from spanbench.bench.workflow.paper_scale import paper_study
from spanbench.bench.workflow.study import Study
from spanbench.errors import InputError

_INCIDENTAL = {"seeds", "first_seed", "compile"}  # settings that do not make it another model


def can_rank(study: Study) -> bool:
    return any(study.models(board_of(name)) for name in study.ranked)


def equations(study: Study) -> list[str]:
    if not can_rank(study):
        allowed = ", ".join(board.base for board in study.boards.values())
        raise InputError(f"the leaderboard needs a model that learns from pairs on: {allowed}")
    return [name for name in study.ranked if study.models(board_of(name))]


def settings(study: Study, equation: str) -> dict[str, Any]:
    """All that must agree for two rows to be ranked together."""
    board = study.boards[board_of(equation)]
    assert board.recipe is not None
    found = {key: value for key, value in board.recipe.physics.items() if key != "noise_level"}
    found |= {"spaces": board.spaces, "train_spaces": board.trains, "seeds": board.seeds}
    found |= {"train_count": board.train_count, "test_count": board.test_count}
    found |= {"amplitudes": board.amplitudes, "test_grids": board.test_grids, "first_seed": 0}
    found |= {"rollout_steps": board.rollout_steps} if board.rollout_steps else {}
    return (
        found | {key: board.model_changes[key] for key in sorted(SCHEDULE)} | {"rates": board.rates}
    )


def entry(study: Study, equation: str, model: str) -> Job:
    name, given = board_of(equation), study.entries[model].settings.model_dump()
    seeds, is_own = study.seeds(name, model), model in study.own
    notes = [f"its own {key}" for key in ("optimizer", "loss") if given.get(key)]
    if "fit" in given or ("rate" in given and not study.run_spec(name, model, 0).rates):
        notes.append("trains itself, on a budget of its own")
    shipped = (
        {} if is_own else paper_study().entries[model].settings.model_dump(exclude=_INCIDENTAL)
    )
    about = {"model": model, "title": study.titles.get(model, model), "equation": equation}
    asked = settings(study, equation) | {"seeds": len(seeds), "first_seed": seeds[0]}
    recipe = study.boards[name].recipe
    assert recipe is not None
    recipe = replace(recipe, families=study.config.families)
    return job(
        "leaderboard.row",
        about=about | {"is_own": is_own, "notes": notes, "settings": asked, "shipped": shipped},
        recipe=recipe,
    )


def leaderboard(study: Study) -> Job:
    """The job that ranks this run's rows with the published rows of the built-in equations."""
    names = equations(study)
    built_in = [name for name in names if name not in study.config.equations]
    files = [file for name in built_in for file in sorted(LEADERBOARD.glob(f"{name}/*"))]
    planned = {name: settings(study, name) for name in names}
    published = [file.relative_to(LEADERBOARD).as_posix() for file in files]
    return job("leaderboard.files", files=TEMPLATES + files, planned=planned, published=published)


def publish() -> Job:
    shipped = Study(shipped_config() | {"scale": "paper", "use_experiments": "all"})
    names = [*shipped.ranked, *shipped.config.leaderboard.in_time]
    protocol = {name: settings(shipped, name) for name in names}
    return job("leaderboard.publish", protocol=protocol)
