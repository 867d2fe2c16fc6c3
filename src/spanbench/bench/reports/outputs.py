"""The names of the results that a study can make. Figures and claims pick their inputs here.

A model or experiment that the config leaves out is left out of every list.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from spanbench.bench.experiments.experiment import Experiment, remedy_of
from spanbench.problems.equation import is_stepped


def spans_name(experiment: str) -> str:
    if is_stepped(experiment):  # it has its own spaces and grid
        return f"spans/{experiment}"
    return "spans/2d" if experiment == "poisson2d" else "spans/1d"


def parameters_name(model: str, experiment: str) -> str:
    return f"parameters/{model}" if experiment == "poisson" else f"parameters/{experiment}/{model}"


@dataclass(frozen=True)
class Outputs:
    root: str
    experiments: Mapping[str, Experiment]
    # For an experiment, the models that run on it, and what each `learns` (models/base.py).
    learners: Callable[[str], Mapping[str, str]]
    unsupervised: Collection[str] = ()  # the models that never see u
    unstored: Collection[str] = ()  # those whose runs hold predictions, and no weights

    def models(
        self,
        experiment: str = "poisson",
        among: Iterable[str] | None = None,
        learns: tuple[str, ...] | list[str] = ("operator", "stencil", "parameter"),
    ) -> list[str]:
        """The models that run on `experiment`. `among` limits them, and gives their order."""
        running = self.learners(experiment)
        names = running if among is None else among
        return [model for model in names if running.get(model) in learns]

    def operators(self, experiment: str = "poisson") -> list[str]:
        return self.models(experiment, learns=["operator"])

    def spaces(self, among: Iterable[str], experiment: str = "poisson") -> list[str]:
        return [space for space in self.experiments[experiment].spaces if space in among]

    def tables(self, experiment: str = "poisson", among: Iterable[str] | None = None) -> list[str]:
        models = self.models(experiment, among, ["operator", "stencil"])
        files = [("tables", model) for model in models]
        files += [("losses", model) for model in models if model in self.unsupervised]
        return [f"{self.root}/{kind}/{experiment}/{model}.csv" for kind, model in files]

    def heatmaps(
        self, experiment: str = "poisson", among: Iterable[str] | None = None
    ) -> list[str]:
        """Tables, and for generated data which space contains which."""
        tables = self.tables(experiment, among)
        if tables and self.experiments[experiment].recipe:
            return [*tables, f"{self.root}/{spans_name(experiment)}.csv"]
        return tables

    def schedules(self, experiment: str, among: Iterable[str] | None = None) -> list[str]:
        models = self.models(experiment, among)
        return [f"{self.root}/schedules/{experiment}/{model}.json" for model in models]

    def greens(self, among: Iterable[str], rows: str, experiment: str = "poisson") -> list[str]:
        """`rows` names a selection of train sets: `all`, or one that a figure declares."""
        models = self.models(experiment, among, ["operator"])
        return [f"{self.root}/green/{experiment}/{model}/{rows}.npz" for model in models]

    def parameters(self, *among: str, experiment: str = "poisson") -> list[str]:
        models = self.models(experiment, among, ["stencil", "parameter"])
        return [f"{self.root}/{parameters_name(model, experiment)}.csv" for model in models]

    def beside(self, files: Iterable[object], *names: str) -> list[str]:
        """The paths of `names` if `files` is not empty, and otherwise none."""
        return [f"{self.root}/{name}" for name in names] if list(files) else []

    def shifts(self, experiment: str, among: Iterable[str] | None = None) -> list[str]:
        planned = self.experiments[experiment]
        is_shifted = planned.shifts or planned.is_solved or planned.files
        models = self.models(experiment, among, ["operator"]) if is_shifted else []
        return [f"{self.root}/shifts/{experiment}/{model}.csv" for model in models]

    def remedies(self, experiment: str, among: Iterable[str] | None = None) -> list[str]:
        is_mended = remedy_of(experiment) in self.experiments
        models = self.models(experiment, among, ["operator"]) if is_mended else []
        return [f"{self.root}/remedy/{experiment}/{model}.csv" for model in models]

    def has_green(self, experiment: str) -> bool:
        planned = self.experiments[experiment]
        return bool(planned.recipe) and not planned.is_solved and experiment != "poisson2d"

    def of_model(self, model: str, experiment: str = "poisson") -> list[str]:
        """What a model's score is made from."""
        probed = [model] if self.has_green(experiment) else []
        return self.heatmaps(experiment, [model]) + self.greens(probed, "all", experiment)

    def figure(self, name: str) -> list[str]:
        return [f"{self.root}/figures/{name}.{ending}" for ending in ("pdf", "png", "csv")]
