"""A config, resolved: which models run on which experiments, and where their files lie."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from spanbench.bench.experiments.experiment import board_of
from spanbench.bench.models.base import ModelSettings, RunSpec
from spanbench.bench.models.network import Network
from spanbench.bench.paper.contents import FIGURES, figure, figure_inputs
from spanbench.bench.paper.experiments import MODELS, POLYNOMIALS
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.workflow.config import check_size, choose, load_config, naming
from spanbench.bench.workflow.entries import model_entries
from spanbench.bench.workflow.experiments import (
    boards,
    default_experiments,
    further_experiments,
    readings,
    remedies,
)
from spanbench.errors import InputError
from spanbench.problems.equation import TWO_POINT
from spanbench.problems.recipe import MAX_GRID_2D, Recipe, equation_of
from spanbench.problems.spaces import families_in, split
from spanbench.words import unknown


class Study:
    """The plan that follows from a config. The rules ask it for their inputs and settings."""

    def __init__(self, raw: Mapping[str, Any]) -> None:
        config = self.config = load_config(raw)
        self.root = f"results/{config.scale}"
        self.entries = model_entries(config)
        self.own = [name for name, entry in self.entries.items() if entry.source]
        self.used_models = _in_use(config.use_models, self.entries, [*MODELS, *self.own], "model")

        choose(config.everywhere, list(self.entries), "model", "everywhere")
        for key in ("models", "models_in_time"):
            choose(
                getattr(config.leaderboard, key), list(self.entries), "model", "leaderboard", key
            )

        default = default_experiments(config)
        self.further = further_experiments(config, default)
        self.readings = readings(config, default["poisson"])
        self.remedies = remedies(default | self.further)
        self.boards = boards(config, default | self.further)
        self.experiments = default | self.further | self.readings | self.remedies | self.boards
        known = list(default | self.further)
        choose(config.leaderboard.equations, known, "equation", "leaderboard", "equations")
        self._asked = _in_use(config.use_experiments, default | self.further, default, "experiment")

        self.models, self.settings = cache(self._models), cache(self._settings)
        blind = [name for name, entry in self.entries.items() if not entry.kind.sees_solutions]
        fitted = [name for name, entry in self.entries.items() if entry.module == "own_fit"]
        self.outputs = Outputs(self.root, self.experiments, self._learners, blind, fitted)
        for name, planned in self.experiments.items():
            if planned.recipe and self.models(name) and name in self._asked:
                self._check_size(name)

    @cached_property
    def used(self) -> list[str]:
        """The experiments behind the target `all`."""
        if used := [name for name in self._asked if self.models(name)]:
            return used
        raise InputError("config: use_models: none of these is a model of `use_experiments`")

    @cached_property
    def ranked(self) -> list[str]:
        """The equations behind the target `leaderboard`."""
        usual = [*self.config.leaderboard.equations, *self.config.equations]
        chosen = self.config.use_experiments
        wanted = dict.fromkeys(usual * ("all" in chosen) + chosen)
        names = [name for name in wanted if board_of(name) in self.boards]
        for name in names:
            self._check_size(board_of(name))
        return names

    @property
    def titles(self) -> dict[str, str]:
        titles = {name: entry.kind.title for name, entry in self.entries.items()}
        titles |= {name: experiment.title for name, experiment in self.experiments.items()}
        return {name: title for name, title in titles.items() if title}

    @property
    def subjects(self) -> list[str]:
        """The experiments that are not the paper's."""
        return [*sorted(self.config.equations), *sorted(self.config.datasets), *self.further]

    @cached_property
    def figures(self) -> list[str]:
        """The figures of the target `all` that have something to show."""
        names = FIGURES + [f"experiment-{name}" for name in self.used if self._has_figure(name)]
        names += [f"scorecard-{model}" for model in self.own]
        usual = [name for name in names if not figure(name).is_extra]
        return [name for name in usual if figure_inputs(self.outputs, name)]

    def _settings(self, experiment: str, model: str) -> ModelSettings:
        usual = self.entries[model].settings
        changes = self.experiments[experiment].model_changes
        if experiment in self.boards:
            is_bound = self._follows_protocol(experiment, model)
            changes = {k: v for k, v in changes.items() if is_bound and k not in self._given(model)}
        taken = {
            key: value for key, value in changes.items() if getattr(usual, key, None) is not None
        }
        with naming(*self._config_key(experiment), "settings"):
            known = {key for entry in self.entries.values() for key in entry.settings.model_dump()}
            for key in changes.keys() - (known - {"seeds", "first_seed"}):
                raise InputError(unknown("key", key, sorted(known - {"seeds", "first_seed"})))
            return type(usual)(**usual.model_dump() | taken)

    def run_spec(self, experiment: str, model: str, seed: int) -> RunSpec:
        """One run's settings. It has only those that the model uses, so no other retrains it."""
        planned, entry, config = self.experiments[experiment], self.entries[model], self.config
        offered: dict[str, Any] = {"route": config.route, "device": config.device}
        offered["k"] = config.diffusivity
        used = {key: offered[key] for key in entry.kind.uses}
        is_ranked = experiment in self.boards
        if issubclass(entry.kind, Network) and (planned.is_solved or planned.files or is_ranked):
            used["standardized"] = True
        if issubclass(entry.kind, Network) and planned.is_stepped and model not in self.own:
            used["learns_change"] = True  # a user's module may have such a skip already
        if is_ranked:
            used["is_ranked"] = True
        if self._follows_protocol(experiment, model):
            given = self._given(model)
            used["rates"] = [given["rate"]] if "rate" in given else self.boards[experiment].rates
        return RunSpec(
            name=model,
            module=entry.module,
            stream=planned.recipe.experiment if planned.recipe else experiment,
            seed=seed,
            settings=self.settings(experiment, model),
            **used,
        )

    def seeds(self, experiment: str, model: str) -> range:
        usual = self.entries[model].seeds
        if experiment not in self.boards or "seeds" in self._given(model):
            return usual
        return range(usual.start, usual.start + self.boards[experiment].seeds)

    def _given(self, model: str) -> dict[str, Any]:
        """What a user wrote for a model of their own. That beats the leaderboard's protocol."""
        return self.config.models[model] if model in self.own else {}

    def _follows_protocol(self, experiment: str, model: str) -> bool:
        return experiment in self.boards and self.entries[model].kind.rule == "train_network"

    def recipe(self, experiment: str, space: str) -> Recipe:
        """How to draw one space's sets. Settings that it does not use are left out of its hash."""
        recipe, own = self.experiments[experiment].recipe, self.config.families
        assert recipe is not None
        if recipe.equation == TWO_POINT:
            recipe = replace(recipe, arguments={"operator": self.operator(experiment)})
        elif "fem" in space.split("+") and hasattr(equation_of(recipe), "fem_solver"):
            recipe = replace(recipe, arguments={"fem_solver": self.config.fem_solver})
        recipe = replace(
            recipe, families={key: own[key] for key in families_in(space) if key in own}
        )
        return recipe if recipe.normalization == "set" else replace(recipe, set_size=1)

    def trained_on(self, experiment: str, model: str) -> list[str]:
        if self.entries[model].kind.learns == "parameter":
            return self.outputs.spaces(POLYNOMIALS, experiment)
        return self.experiments[experiment].trains or self.experiments[experiment].spaces

    def base(self, experiment: str) -> str:
        """The experiment that this one is a variant of, or else itself."""
        return self.experiments[experiment].base or experiment

    def dimension(self, experiment: str) -> int:
        recipe = self.experiments[experiment].recipe
        return equation_of(recipe).dimension if recipe else 1

    def nodes(self, experiment: str, n_grid: int = 0) -> int:
        """How many values a sample has, on the training grid or another. For files, a guess."""
        recipe = self.experiments[experiment].recipe
        if not recipe:
            return self.config.n_grid + 1
        return len(equation_of(recipe).nodes(n_grid)) ** self.dimension(experiment)

    # ---- Files

    @property
    def two_point(self) -> list[str]:
        """The user's equations that are solved once, for an operator."""
        return [name for name, entry in self.config.equations.items() if not entry.solve]

    def operator(self, experiment: str, n_grid: int = 0) -> str:
        return f"{self.root}/data/{self.base(experiment)}/operator{n_grid or ''}.npz"

    def _folder(self, experiment: str, role: str) -> str:
        planned = self.experiments[experiment]
        return f"{self.root}/data/{planned.base if role in planned.shares else experiment}"

    def train_set(self, experiment: str, space: str, seed: int | str) -> str:
        part = f"train{seed}" if self.experiments[experiment].recipe else "train"
        return f"{self._folder(experiment, 'train')}/{space}/{part}.npz"

    def test_sets(
        self, experiment: str, spaces: Iterable[str] = (), shifts: Iterable[str] = ("",)
    ) -> list[str]:
        """A shift is a key such as `a2`, or empty. By default it is of the spaces trained on."""
        planned, folder, files = self.experiments[experiment], self._folder(experiment, "test"), []
        for shift in shifts:
            part = f"test-{shift}" if shift else "test"
            usual = planned.trains if shift and planned.trains else planned.spaces
            files += [f"{folder}/{space}/{part}.npz" for space in spaces or usual]
        return files

    def runs(
        self, experiment: str, model: str, spaces: Iterable[str] = (), seeds: Iterable[int] = ()
    ) -> dict[str, str]:
        """Each run, and its train set. By default, of all the model's spaces and seeds."""
        folder = f"{self.root}/runs/{experiment}/{model}"
        return {
            f"{folder}/{space}/seed{seed}.npz": self.train_set(experiment, space, seed)
            for space in spaces or self.trained_on(experiment, model)
            for seed in seeds or self.seeds(experiment, model)
        }

    # ---- Which models take part

    def _models(self, experiment: str) -> list[str]:
        planned = self.experiments[experiment]
        offers, key = self._offers(experiment), self._config_key(experiment)
        able = [name for name, entry in self.entries.items() if entry.kind.needs in offers]
        if planned.recipe and planned.recipe.experiment != "poisson":  # k alone is learned there
            able = [name for name in able if self.entries[name].kind.learns != "parameter"]
        if experiment in self.boards:
            chosen = self.config.use_models
            wanted = chosen + (planned.models + self.own) * ("all" in chosen)
            kinds = {name: self.entries[name].kind for name in able if name in wanted}
            return [
                m for m, kind in kinds.items() if kind.learns == "operator" and kind.sees_solutions
            ]
        for name in planned.models:
            if name in self.entries and name not in able:
                with naming(*key, "models"):
                    raise InputError(
                        f"{name} cannot take this data; allowed: {', '.join(able)}, all"
                    )
        wanted = planned.models + [name for name in self.config.everywhere if name in able]
        allowed = self.used_models + (planned.models if "all" in self.config.use_models else [])
        return [m for m in choose(wanted, able, "model", *key, "models") if m in allowed]

    def _learners(self, experiment: str) -> dict[str, str]:
        is_on = experiment in (*self._asked, *self.readings, *self.further)
        return {m: self.entries[m].kind.learns for m in (self.models(experiment) if is_on else [])}

    def _has_figure(self, experiment: str) -> bool:
        return experiment in self.subjects or bool(self.experiments[experiment].shifts)

    def _offers(self, experiment: str) -> Iterable[str]:
        """The kinds of model that the experiment's data suits. This may read its first file."""
        planned = self.experiments[experiment]
        if planned.recipe:
            return equation_of(planned.recipe).offers
        from spanbench.readers.measured import offers

        assert planned.files is not None
        with naming("datasets", experiment):
            return offers(next(iter(planned.files.paths.values())), planned.files.keys)

    def _config_key(self, experiment: str) -> tuple[str, ...]:
        for section in ("equations", "datasets"):
            if experiment in getattr(self.config, section):
                return section, experiment
        return ("conventions",) if experiment in self.readings else ("experiments", experiment)

    def _check_size(self, experiment: str) -> None:
        planned, dimension = self.experiments[experiment], self.dimension(experiment)
        assert planned.recipe is not None
        finest = max([planned.recipe.n_grid, *planned.test_grids])
        with naming("use_experiments", self.base(experiment)):
            if dimension == 2 and planned.recipe.n_grid > MAX_GRID_2D:
                raise InputError(
                    f"n_grid may be {MAX_GRID_2D} at most in 2D; leave this experiment out"
                )
            check_size(planned.train_count, self.nodes(experiment))
            check_size(planned.test_count, self.nodes(experiment, finest))
            for space in planned.spaces if planned.is_stepped else ():
                for part in space.split("+"):
                    if split(part)[0] not in self.config.families:  # a trial loads the user's
                        planned.recipe.space(part)


def _in_use(
    chosen: list[str], known: Iterable[str], default: Iterable[str], what: str
) -> list[str]:
    """The names that `use_models` or `use_experiments` selects; "all" stands for `default`."""
    named = choose(chosen, list(known), what, f"use_{what}s")
    return [name for name in named if name in chosen or name in default]
