"""The config's `models`, each with its class and its typed settings."""

from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from spanbench.bench.models.base import Model, ModelSettings, model_class
from spanbench.bench.models.catalogue import OWN, built_in_models
from spanbench.bench.paper.experiments import MODELS
from spanbench.bench.workflow.config import matching, naming
from spanbench.bench.workflow.schema import Config
from spanbench.calling import plugins
from spanbench.errors import InputError
from spanbench.problems.settings import Count, Names, Section
from spanbench.words import unknown


class Resources(Section):
    """What each job of a user's model asks the scheduler for, in place of our guess."""

    threads: Count = 1
    mem_mb: Count | None = None
    runtime: Count | None = None  # minutes
    gpu: int | None = Field(default=None, ge=0)


class _Declared(Section):
    """The keys of a user's model that are not its settings."""

    resources: Resources = Resources()
    depends_on: Names = Field(default=[])  # further files that the model reads


@dataclass(frozen=True)
class ConfiguredModel:
    module: str  # its file in spanbench.bench.models
    kind: type[Model]
    settings: ModelSettings
    source: Path | None = None  # the user's file, for a model of their own
    files: tuple[Path, ...] = ()  # that, and those of its optimizer, loss and `depends_on`
    resources: Resources = field(default_factory=Resources)

    @property
    def seeds(self) -> range:
        return range(self.settings.first_seed, self.settings.first_seed + self.settings.seeds)


def model_entries(config: Config) -> dict[str, ConfiguredModel]:
    """The paper's models in its order, and then all others by name."""
    entries = {}
    for name in [*MODELS, *sorted({*config.models, *built_in_models()} - set(MODELS))]:
        with naming("models", name):
            entries[name] = _entry(config, name)
    return entries


def _entry(config: Config, name: str) -> ConfiguredModel:
    given = config.models.get(name, {})
    key = next((key for key in OWN if key in given and name not in MODELS), None)
    if name == "all" or not (key or name in built_in_models()):
        choices = unknown("model", name, built_in_models())
        raise InputError(f"{choices}, or your own with `build:` or `fit:`")
    module = OWN[key] if key else name
    kind = model_class(module)
    if name not in MODELS:  # all others share one schedule, as far as they are trained by steps
        keys = set(kind.Settings.model_fields)
        given = (
            config.own_models.model_dump(include=keys if "rate" in keys else keys - {"steps"})
            | given
        )
    if not key:
        return ConfiguredModel(module, kind, kind.Settings(**given))
    declared = _Declared(
        **{name: given.pop(name) for name in _Declared.model_fields if name in given}
    )
    settings = kind.Settings(**given)
    files = [plugins.locate(given[k])[0] for k in (key, "optimizer", "loss") if given.get(k)]
    return ConfiguredModel(
        module,
        kind,
        settings,
        files[0],
        (*files, *matching(declared.depends_on)),
        declared.resources,
    )
