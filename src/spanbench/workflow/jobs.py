"""The settings of the jobs that come after training."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spanbench.workflow.catalogue import MODELS
from spanbench.workflow.digest import PACKAGE, module_file
from spanbench.workflow.home import REFERENCE, published_scores
from spanbench.workflow.outputs import Outputs
from spanbench.workflow.study import Study, job

_NO_EFFECT = {"checkpoint_seconds", "packs", "pack_conventions", "conventions", "own_models"}


def theory_job(study: Study, script: str, models: Iterable[str] = (), **settings: Any) -> str:
    """For a job that makes its own Poisson data, on the paper's families."""
    recipe = study.experiments["poisson"].recipe
    assert recipe is not None
    modules = [f"problems.families.{name}" for name in ("fem", "poly", "cos", "sin")]
    modules += ["problems.equations.poisson", *(f"models.{model}" for model in models)]
    data = {"recipe": asdict(recipe), "count": study.config.train_count}
    return job(script, data | settings, map(module_file, modules))


def figure_job(study: Study, name: str) -> str:
    settings = {"root": study.root, "scale": study.config.scale}
    return job("figure", settings, [module_file(f"figures.{name.partition('-')[0]}")])


def claims_job(study: Study) -> str:
    paper = study.at_paper_scale().config
    settings = {
        "root": study.root,
        "paper_steps": {model: paper.models[model]["steps"] for model in MODELS},
        "full_data": study.config.train_count >= paper.train_count,
    }
    return job("claims", settings)


def schedules(study: Study, experiments: Iterable[str]) -> dict[str, dict[str, Any]]:
    return {
        f"{name}/{model}": study.schedule(name, model)
        for name in experiments
        for model in study.experiments[name].models
    }


def provenance_job(study: Study) -> str:
    config = study.config.model_dump(exclude=_NO_EFFECT)
    config["use_models"], config["use_experiments"] = (
        study.experiments["poisson"].models,
        study.used,
    )
    return job("provenance", {"config": config})


def page_job(script: str) -> str:
    """For a job that fills a template and shows published results."""
    templates = sorted((PACKAGE / "report" / "templates").glob("*.html"))
    published = [*published_scores(), *REFERENCE.glob("conventions.csv")]
    return job(script, code=[*templates, *published])


def pack_job(study: Study) -> str:
    readings = list(study.readings) if study.config.pack_conventions else []
    return job("pack", {"root": study.root, "schedules": schedules(study, study.used + readings)})


def compare_job(study: Study) -> str:
    settings = {"root": study.root, "schedules": schedules(study, study.used)}
    published = [*REFERENCE.glob("tables/*/*.csv"), *REFERENCE.glob("provenance.json")]
    return job("compare", settings, published)


def publish_job(study: Study) -> str:
    """Describes the whole paper-scale study: what a pack may bring, and what to make of it."""
    paper = study.at_paper_scale()
    outputs = Outputs(paper)

    def names(files: list[str]) -> list[str]:
        return [Path(file).relative_to(paper.root).as_posix() for file in files]

    settings = {
        "schedules": schedules(paper, paper.experiments),
        "extent": paper.config.model_dump(include={"spaces", "order_2d", "sweep_limit"}),
        "files": sorted({*names(outputs.packed()), *names(outputs.convention_evidence())}),
        "figures": {name: names(files) for name, files in outputs.figures.items()},
        "evidence": names(outputs.evidence()),
        "convention_evidence": names(outputs.convention_evidence()),
        "scores": {model: names(outputs.of_model(model)) for model in outputs.operators},
    }
    return job("publish", settings)
