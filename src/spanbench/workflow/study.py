"""The study as files and jobs: where each result lives, and the settings that decide it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import yaml

from spanbench.problems.plugins import locate
from spanbench.problems.spaces import split
from spanbench.workflow.catalogue import MODELS, Kind, kind_of
from spanbench.workflow.config import load_config
from spanbench.workflow.digest import code_digest, module_file
from spanbench.workflow.experiments import (
    experiments_in_use,
    measured_files,
    plan_experiments,
    plan_readings,
)
from spanbench.workflow.home import WORKFLOW

_PHYSICS = ("equation", "n_grid", "k", "coefficients", "normalization", "noise_level")
_MEANS = ("name", "module", "stream", "seed", "route", "device", "compile")


def job(script: str, settings: Mapping[str, Any] | None = None, code: Iterable[Path] = ()) -> str:
    """A rule's one parameter: sorted JSON, so that Snakemake reruns exactly when it changes.

    `code` lists files that the script loads by name, which its imports do not show.
    """
    digest = code_digest(WORKFLOW / "scripts" / f"{script}.py", *code)
    return json.dumps({**(settings or {}), "code": digest}, sort_keys=True)


class Study:
    def __init__(self, raw: Mapping[str, Any]) -> None:
        self.config = load_config(raw)
        self.root = f"results/{self.config.scale}"
        planned = plan_experiments(self.config)
        self.used = experiments_in_use(self.config, planned)
        self.readings = plan_readings(self.config, planned["poisson"])
        self.experiments = planned | self.readings

    # ---- Models

    def kind(self, model: str) -> Kind:
        kind = kind_of(model, self.config.models[model])
        assert kind is not None
        return kind

    def is_own(self, model: str) -> bool:
        return model not in MODELS

    def models_of_kind(self, kind: str) -> list[str]:
        return [model for model in self.config.models if self.kind(model).job == kind]

    def seeds(self, model: str) -> range:
        entry = self.config.models[model]
        return range(entry["first_seed"], entry["first_seed"] + entry["seeds"])

    def stacked_experiments(self, spaces: list[str]) -> list[str]:
        """Those on these spaces. Measured sets differ in size, and do not stack."""
        names = [n for n, e in self.experiments.items() if e.recipe and e.spaces == spaces]
        return names if self.config.stacked else []

    def model_settings(self, experiment: str, model: str, seed: int) -> dict[str, Any]:
        """Only what the model's job uses, so that no other change retrains it."""
        planned, kind = self.experiments[experiment], self.kind(model)
        settings = {k: v for k, v in self.config.models[model].items() if not k.endswith("seed")}
        del settings["seeds"]
        settings |= planned.model_changes | {
            "name": model,
            "module": model if model in MODELS else "custom",
            "stream": planned.recipe.experiment if planned.recipe else experiment,
            "seed": seed,
        }
        if kind.job in ("light", "network") or model == "linear":
            settings["route"] = self.config.route if model in MODELS else "stock"
        if kind.job == "light":
            settings |= {"device": "cpu", "batch_size": None}
        if kind.job == "network":
            settings["device"] = self.config.device
        if model == "pi_deeponet":
            settings["k"] = self.config.diffusivity
        return settings

    def schedule(self, experiment: str, model: str) -> dict[str, Any]:
        """All that must agree for two tables to be comparable. How they were computed need not."""
        settings, recipe = (
            self.model_settings(experiment, model, 0),
            self.experiments[experiment].recipe,
        )
        data = (
            {key: value for key, value in vars(recipe).items() if key in _PHYSICS} if recipe else {}
        )
        return (
            {key: settings[key] for key in settings if key not in _MEANS}
            | data
            | {
                "train_count": self.config.train_count,
                "test_count": self.config.test_count,
            }
        )

    def at_paper_scale(self) -> "Study":
        """The scale `paper` with every model and reading, whatever else this study changes."""
        shipped = yaml.safe_load((WORKFLOW / "config.yaml").read_bytes())
        own = {*shipped["scales"]["paper"], "families", "equations", "datasets", "experiments"}
        everything = {
            "scale": "paper",
            "use_models": "all",
            "use_experiments": "all",
            "extra_spaces": [],
            "experiments": {name: {"models": "linear"} for name in self.config.experiments},
            "conventions": {"models": "all", "readings": "all"},
        }
        return Study({key: shipped[key] for key in shipped if key not in own} | everything)

    def model_code(self, model: str) -> list[Path]:
        entry = self.config.models[model]
        if model in MODELS:
            return [module_file(f"models.{model}")]
        return [module_file("models.custom"), locate(entry.get("build") or entry["fit"])[0]]

    def training_job(self, script: str, experiment: str, model: str, seed: str) -> str:
        settings = self.model_settings(experiment, model, int(seed))
        return job(script, {"model": settings}, self.model_code(model))

    # ---- Data

    def recipe(self, experiment: str, space: str, role: str) -> dict[str, Any]:
        """Only what this one set uses, so that no other change regenerates it."""
        recipe, family = self.experiments[experiment].recipe, split(space)[0]
        assert recipe is not None
        if space == "fem" and recipe.equation != "custom":
            recipe = replace(recipe, fem_solver=self.config.fem_solver)
        if family in self.config.families:
            recipe = replace(recipe, families={family: self.config.families[family]})
        if recipe.equation == "custom":
            recipe = replace(recipe, operator=self.operator(experiment))
        if recipe.normalization != "set":
            recipe = replace(recipe, set_size=1)
        return asdict(replace(recipe, noise_level=0.0) if role == "test" else recipe)

    def dataset_job(self, experiment: str, space: str, part: str) -> str:
        role, seed = ("test", 0) if part == "test" else ("train", int(part.removeprefix("train")))
        recipe = self.recipe(experiment, space, role)
        count = self.config.test_count if role == "test" else self.config.train_count
        own = [locate(source)[0] for source in recipe["families"].values()]
        code = own or [module_file(f"problems.families.{split(space)[0]}")]
        code.append(module_file(f"problems.equations.{recipe['equation']}"))
        draw = {"space": space, "role": role, "seed": seed, "count": count}
        return job("dataset", {"recipe": recipe, "draw": draw}, code)

    def equation(self, experiment: str) -> dict[str, Any]:
        entry = self.config.equations[experiment].model_dump(exclude={"models"}, exclude_none=True)
        return {"equation": entry, "n_grid": self.config.n_grid}

    def measured_file(self, experiment: str, space: str) -> str:
        return str(measured_files(self.config.datasets[experiment])[space])

    def measured_keys(self, experiment: str) -> dict[str, Any]:
        return self.config.datasets[experiment].reader_options()

    # ---- Files

    def operator(self, experiment: str) -> str:
        return f"{self.root}/data/{experiment}/operator.npz"

    def train_set(self, experiment: str, space: str, seed: int | str) -> str:
        planned = self.experiments[experiment]
        part = f"train{seed}" if planned.recipe else "train"
        return f"{self.root}/data/{planned.train_from or experiment}/{space}/{part}.npz"

    def test_sets(self, experiment: str, spaces: Iterable[str] | None = None) -> list[str]:
        planned = self.experiments[experiment]
        folder = f"{self.root}/data/{planned.test_from or experiment}"
        return [f"{folder}/{space}/test.npz" for space in spaces or planned.spaces]

    def runs(
        self,
        experiment: str,
        model: str,
        spaces: Iterable[str] | None = None,
        seeds: Iterable[int | str] | None = None,
    ) -> list[str]:
        chosen = list(seeds or self.seeds(model))
        return [
            f"{self.root}/runs/{experiment}/{model}/{space}/seed{seed}.npz"
            for space in (self.experiments[experiment].spaces if spaces is None else spaces)
            for seed in chosen
        ]
