"""The paper's own settings, whatever this run changes. Claims and packs are checked by them."""

from functools import cache

from spanbench.bench.paper.experiments import MODELS
from spanbench.bench.paper.reference.scope import Scope
from spanbench.bench.reports.labels import Labels
from spanbench.bench.workflow.config_files import shipped_config
from spanbench.bench.workflow.resources import training_seconds
from spanbench.bench.workflow.study import Study


@cache
def paper_study() -> Study:
    """The scale `paper`, with every model and reading."""
    shipped = shipped_config()
    changed = {*shipped["scales"]["paper"], "families", "equations", "datasets", "extra_spaces"}
    everything = {
        "scale": "paper",
        "use_models": "all",
        "use_experiments": "all",
        "experiments": {name: {"models": "linear"} for name in shipped["experiments"]},
        "conventions": {"models": "all", "readings": "all"},
    }
    return Study({key: shipped[key] for key in shipped if key not in changed} | everything)


def labels(study: Study) -> Labels:
    steps = {model: paper_study().entries[model].settings.steps for model in MODELS}
    return Labels(study.titles, steps, study.subjects)


@cache
def paper_scope() -> Scope:
    study, schedules, seconds = paper_study(), {}, {}
    counts = study.config.model_dump(include={"train_count", "test_count"})
    for name in [*study.used, *study.readings]:
        recipe = study.experiments[name].recipe
        assert recipe is not None
        for model in study.models(name):
            schedule = study.run_spec(name, model, 0).schedule()
            schedules[f"{name}/{model}"] = schedule | recipe.physics | counts
            seconds[f"{name}/{model}"] = training_seconds(study, name, model)
    config = study.config.model_dump()
    return Scope(study.outputs, list(study.readings), schedules, config, labels(study), seconds)
