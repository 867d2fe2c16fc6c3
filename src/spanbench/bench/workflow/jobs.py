"""What each rule's job needs besides its files: settings, code, and libraries to have ready."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from spanbench.bench.models.base import model_class
from spanbench.bench.paper.contents import figure_module
from spanbench.bench.workflow.code import code_digests, module_file, script_file, user_digests
from spanbench.bench.workflow.config import matching
from spanbench.bench.workflow.home import REFERENCE, published_scores
from spanbench.bench.workflow.job import Job
from spanbench.bench.workflow.launch import has_gpu
from spanbench.bench.workflow.paper_scale import labels, paper_scope
from spanbench.bench.workflow.resources import training_seconds
from spanbench.bench.workflow.study import Study
from spanbench.calling.plugins import locate
from spanbench.calling.sources import PACKAGE
from spanbench.problems.recipe import Case
from spanbench.problems.spaces import families_in

# Slow to import and safe to fork. The worker has them ready for a user's file that names them.
_SHAREABLE = ("torch", "sklearn.linear_model", "neuralop", "scipy.linalg", "pandas")
TEMPLATES = sorted([*PACKAGE.glob("pages/templates/*"), *PACKAGE.glob("bench/*/templates/*")])
_DRAWING = ["matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"]


def job(
    script: str,
    modules: Iterable[str] = (),
    files: Iterable[Path] = (),
    users: Iterable[Path] = (),
    **settings: Any,
) -> Job:
    """A job that calls `script` with `settings`. It is run again when the script's imports change.

    `modules` and `files` are further code of ours that it loads by name, and `users` is theirs.
    """
    modules = [f"spanbench.{name.removeprefix('spanbench.')}" for name in modules]
    code = code_digests(script_file(script), *map(module_file, modules), *files)
    return Job(
        script=script,
        settings=to_jsonable_python(settings),
        code=code | user_digests(*users),
        libraries=modules,
    )


def stored(made: Job, **changes: Any) -> Job:
    """Mark a job whose results are costly, so that `--rerun-triggers mtime` keeps them."""
    return made.model_copy(update={"is_stored": True, **changes})


def dataset(study: Study, experiment: str, case: Case, part: str) -> Job:
    """`part` is the file's name, such as `train0` or `test-a2`."""
    planned, is_test = study.experiments[experiment], part.startswith("test")
    role, seed = ("test", 0) if is_test else ("train", int(part.removeprefix("train")))
    recipe = study.recipe(experiment, case.space).for_role(role)
    count = planned.test_count if is_test else planned.train_count
    draw = {"recipe": recipe, "case": case, "role": role, "seed": seed, "count": count}
    made = _generating(study, experiment, case.space, "dataset", **draw)
    made.libraries += ["scipy.interpolate"] if planned.is_solved else []
    each = {1: 1e-4, 2: 0.06}[study.dimension(experiment)] if planned.is_solved else 0
    return stored(made, seconds=0.1 + each * count)


def spans(study: Study, experiment: str) -> Job:
    spaces, recipe = study.experiments[experiment].spaces, study.experiments[experiment].recipe
    assert recipe is not None
    recipe = replace(recipe, families=study.config.families)
    mix = "+".join(spaces)
    return _generating(study, experiment, mix, "tables.own_spans", recipe=recipe, spaces=spaces)


def remedied(study: Study, experiment: str, space: str, seed: int) -> Job:
    base = study.base(experiment)
    recipe = study.recipe(base, space).without_dolfinx()
    return stored(_generating(study, base, "fem+grf1", "remedied", recipe=recipe, seed=seed))


def _generating(study: Study, experiment: str, space: str, script: str, **settings: Any) -> Job:
    """For a script that draws from `space`, and solves by the experiment's equation."""
    own, equation = study.config.families, study.config.equations.get(study.base(experiment))
    modules = [f"problems.families.{name}" for name in families_in(space) if name not in own]
    modules.append(f"problems.equations.{settings['recipe'].equation}")
    users = [locate(own[name])[0] for name in families_in(space) if name in own]
    if equation and equation.solve:
        users += [locate(equation.solve)[0], *matching(equation.depends_on)]
    return job(script, modules, (), users, **settings)


def equation(study: Study, experiment: str, grid: str) -> Job:
    problem = study.config.equations[experiment].problem
    return stored(
        job("equation", problem=problem, n_grid=int(grid or study.config.n_grid)), seconds=2
    )


def measured(study: Study, experiment: str, space: str) -> Job:
    files, trains = study.experiments[experiment].files, study.trained_on(experiment, "linear")
    assert files is not None
    return stored(job("measured", space=space, keys=files.keys, is_trained=space in trains))


def with_model(study: Study, model: str, script: str, **settings: Any) -> Job:
    """For a script that builds `model`. A user's code is tracked by the runs that it trains."""
    entry = study.entries[model]
    made = job(script, [f"bench.models.{entry.module}"], **settings)
    made.libraries += entry.kind.libraries
    if entry.source:
        text = entry.source.read_text(errors="replace")
        made.libraries += [
            name for name in _SHAREABLE if re.search(rf"\b{name.split('.')[0]}\b", text)
        ]
    return made


def training(
    study: Study, script: str, experiment: str, model: str, seed: int, sets: int = 1
) -> Job:
    entry, spec = study.entries[model], study.run_spec(experiment, model, seed)
    board, settings = study.boards.get(experiment), dict[str, Any](spec=spec.flat())
    if entry.kind.rule == "fit_own":  # no later job can load the model, to roll it out
        settings["rollout_steps"] = board.rollout_steps if board else 0
    made = with_model(study, model, script, **settings)
    made.code |= user_digests(*entry.files)
    made.libraries += ["torch._dynamo"] if spec.route == "stock" else []  # any optimizer imports it
    made.sees_gpu = spec.device == "cuda" or entry.kind.rule == "fit_own"  # theirs may use one
    made.is_cold = spec.device == "cuda" or (made.sees_gpu and has_gpu())
    return stored(made, seconds=0.1 + sets * training_seconds(study, experiment, model))


def rollouts(study: Study, experiment: str, model: str) -> Job:
    return with_model(
        study, model, "evaluate.rollouts", steps=study.boards[experiment].rollout_steps
    )


def schedule(
    study: Study,
    experiment: str,
    model: str,
    script: str = "tables.schedule",
    among: Iterable[str] = (),
) -> Job:
    """For a script that reads the settings off a model's runs, on all spaces or `among` some."""
    spaces = study.outputs.spaces(among, experiment) or study.trained_on(experiment, model)
    is_generated = study.experiments[experiment].recipe is not None
    recipes = {space: study.recipe(experiment, space) for space in spaces if is_generated}
    return job(script, trains=[*study.runs(experiment, model, spaces).values()], recipes=recipes)


def theory(study: Study, script: str, models: Iterable[str] = (), **settings: Any) -> Job:
    """For a job that makes its own Poisson data, on the paper's families."""
    modules = [f"problems.families.{name}" for name in ("fem", "poly", "cos", "sin")]
    modules += ["problems.equations.poisson", *(f"bench.models.{model}" for model in models)]
    recipe, count = study.experiments["poisson"].recipe, study.config.train_count
    specs = [study.run_spec("poisson", model, 0).flat() for model in models]
    made = job(script, modules, recipe=recipe, count=count, specs=specs, **settings)
    made.libraries += [name for model in models for name in model_class(model).libraries]
    return stored(made, seconds=2)


def figure(study: Study, name: str) -> Job:
    about = {"root": study.root, "scale": study.config.scale, "labels": labels(study)}
    made = job("figure", [figure_module(name)], (), (), **about)
    return made.model_copy(update={"libraries": made.libraries + _DRAWING, "seconds": 2})


def claims(study: Study, readings: list[str] | None = None) -> Job:
    papers = {key: value for key, value in paper_scope().schedules.items() if "poisson/" in key}
    made = job(
        "claims.judge", root=study.root, labels=labels(study), papers=papers, readings=readings
    )
    return made.model_copy(update={"seconds": 2})


def provenance(study: Study, keep: bool) -> Job:
    no_effect = {
        "checkpoint_seconds",
        "after_upgrade",
        "packs",
        "publish_reduced",
        "pack_conventions",
        "conventions",
        "own_models",
        "leaderboard",
    }
    config = study.config.model_dump(exclude=no_effect)
    named = [name for name in study.entries if name in (*study.config.models, *study.used_models)]
    config["models"] = {name: study.entries[name].settings.model_dump() for name in named}
    config |= {"use_models": study.used_models, "use_experiments": study.used}
    used = {name: study.experiments[name] for name in study.used}
    changed = {name: sorted(each.model_changes) for name, each in used.items()}
    counts = (study.config.train_count, study.config.test_count)
    beyond = [n for n, e in used.items() if e.is_solved or (e.train_count, e.test_count) != counts]
    return job("provenance", config=config, keep=keep, changed=changed, beyond=beyond)


def page(study: Study, script: str, figures: Iterable[str] = ()) -> Job:
    """For a job that fills a template, and shows published results and the captions of figures."""
    files = [*TEMPLATES, *published_scores()]
    files += [*sorted(REFERENCE.glob("c*.csv")), *sorted(REFERENCE.glob("**/provenance.json"))]
    files += sorted(REFERENCE.glob("figures/*ro*"))
    return job(script, map(figure_module, figures), files, labels=labels(study), root=study.root)


def compare(study: Study) -> Job:
    published = [*sorted(REFERENCE.glob("*/*/*.csv")), *REFERENCE.glob("provenance.json")]
    return job("reference.comparison", files=published, root=study.root)
