"""Before the first job: a brief trial of all that the user brings and the waiting jobs will use."""

import importlib.util
import subprocess
from collections.abc import Iterator
from dataclasses import replace

from spanbench.bench.workflow import jobs
from spanbench.bench.workflow.job import Job
from spanbench.bench.workflow.launch import CLIENT
from spanbench.bench.workflow.study import Study
from spanbench.errors import InputError, tell
from spanbench.problems.recipe import Case, Recipe, equation_of


def preflight(study: Study, waiting: list[Job], *, local: bool) -> None:
    """Run the trials. A login node may lack a GPU, so only `local` tries it."""
    if importlib.util.find_spec("dolfinx") is None:
        if any(job.script == "equation" for job in waiting):
            raise InputError("config: equations: they need fenics-dolfinx, from conda-forge")
        recipes = [Recipe(**job.settings["recipe"]) for job in waiting if job.script == "dataset"]
        for name in {recipe.equation for recipe in recipes if equation_of(recipe).needs_dolfinx}:
            raise InputError(f"{name} needs fenics-dolfinx, from conda-forge")
        if any(recipe.arguments.get("fem_solver") == "dolfinx" for recipe in recipes):
            raise InputError("config: fem_solver: FEniCSx is not installed; allowed here: exact")
    for key, trial in dict(_trials(study, waiting, local)).items():
        command = [*CLIENT, *trial.to_arguments()]
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", check=False
        )
        last = done.stdout.strip().rpartition("\n")[2].removeprefix("error: ")
        name = key.partition(" on ")[0]
        if done.returncode:
            raise InputError(f"config: {name}: {last or 'its trial ended without a word'}")
        for line in done.stderr.splitlines():
            if line.startswith("note: "):  # what the trial inferred
                tell(f"{name}: {line.removeprefix('note: ')}")


def _trials(study: Study, waiting: list[Job], local: bool) -> Iterator[tuple[str, Job]]:
    """The trial jobs, each with the config key that it tests. Data comes before models."""
    if local and any(job.settings.get("spec", {}).get("device") == "cuda" for job in waiting):
        yield (
            "device",
            jobs.job("trials.gpu").model_copy(update={"sees_gpu": True, "is_cold": True}),
        )
    for job in sorted(waiting, key=lambda job: "spec" in job.settings):
        name = job.outputs[0].parts[3] if job.is_stored else ""  # of its experiment
        if job.script == "equation":
            yield f"equations.{name}", jobs.job("trials.equation", **job.settings)
        elif job.script == "measured":
            files = study.experiments[name].files
            assert files is not None
            paths = list(files.paths.values())
            yield f"datasets.{name}", jobs.job("trials.files", paths=paths, keys=files.keys)
        elif job.script == "dataset" and job.settings["recipe"]["families"]:
            space = job.settings["case"]["space"]
            yield f"spaces on {space}", jobs.job("trials.space", **job.settings)
        elif job.script == "dataset" and "solver" in job.settings["recipe"]["arguments"]:
            # At each amplitude and on each grid, on the last of the spaces that wait.
            key = f"equations.{study.base(name)} on {Case(**job.settings['case']).key}"
            yield key, jobs.job("trials.solver", **job.settings)
        elif (model := job.settings.get("spec", {}).get("name")) in study.own:
            key = f"models.{model} on {study.base(name)}"
            yield key, _model_trial(study, name, model, job, local)


def _model_trial(study: Study, experiment: str, model: str, job: Job, local: bool) -> Job:
    planned, spec = study.experiments[experiment], study.run_spec(experiment, model, 0).flat()
    if not local and "device" in spec:
        spec["device"] = "cpu"
    if planned.files:
        space = planned.spaces[0]
        data = {"path": planned.files.paths[space], "keys": planned.files.keys, "recipe": None}
    elif planned.recipe and planned.is_stepped:
        recipe = replace(study.recipe(experiment, planned.spaces[0]), trajectory_steps=1)
        space, data = planned.spaces[0], {"path": None, "keys": {}, "recipe": recipe}
    else:  # only the shapes matter, and Poisson's solutions need no solver
        assert planned.recipe is not None
        flat = study.dimension(experiment) == 1
        recipe = replace(planned.recipe, equation="poisson" if flat else "poisson2d", arguments={})
        space, data = "fem" if flat else "sin2x2", {"path": None, "keys": {}, "recipe": recipe}
    trial = jobs.job("trials.model", (), (), (), spec=spec, space=space, **data)
    where = {"sees_gpu": job.sees_gpu, "is_cold": job.is_cold} if local else {}
    return trial.model_copy(update={"libraries": job.libraries, **where})
