"""Which results each figure, the claims and the report read. A model or space that the config
leaves out is left out here too, and a figure with nothing to show is not drawn."""

from collections.abc import Iterable
from functools import cached_property

from spanbench.problems.spaces import PAPER_SPACES
from spanbench.workflow.catalogue import MODELS
from spanbench.workflow.study import Study

POLYNOMIALS = [f"poly{degree}" for degree in range(1, 9)]
CURED = ["poly3", "sin3", "cos3"]

# Selections of train sets to probe, so that a figure plans only the runs that it shows.
ROWS = {
    "fem": ["fem"],
    "fig01": ["fem", "poly3"],
    "poly": POLYNOMIALS,
    "fig09": ["fem", "poly1", "poly2", "poly3", "poly5", "poly8"],
    "fig10": ["fem", "poly3", "cos7"],
}


class Outputs:
    def __init__(self, study: Study) -> None:
        self.study, self.root = study, study.root
        self.operators = [m for m in self.models() if m not in ("fd", "fd4", "pinn")]
        self.own = [model for model in self.operators if model not in MODELS]

    def models(self, experiment: str = "poisson", among: Iterable[str] | None = None) -> list[str]:
        """Those that run on `experiment`, in the order of `among`."""
        used = experiment in self.study.used or experiment in self.study.readings
        models = self.study.experiments[experiment].models if used else []
        return models if among is None else [model for model in among if model in models]

    def rows(self, selection: str) -> list[str]:
        spaces = self.study.config.spaces
        return spaces if selection == "all" else [s for s in spaces if s in ROWS[selection]]

    def tables(self, experiment: str = "poisson", among: Iterable[str] | None = None) -> list[str]:
        models = [model for model in self.models(experiment, among) if model != "pinn"]
        return [f"{self.root}/tables/{experiment}/{model}.csv" for model in models]

    def greens(self, among: Iterable[str], rows: str, experiment: str = "poisson") -> list[str]:
        models = self.models(experiment, among) if self.rows(rows) else []
        return [f"{self.root}/green/{experiment}/{model}/{rows}.npz" for model in models]

    def parameters(self, *among: str) -> list[str]:
        models = self.models(among=among) if self.rows("poly") else []
        return [f"{self.root}/parameters/{model}.csv" for model in models]

    def beside(self, files: Iterable[object], *names: str) -> list[str]:
        """The files `names`, if there is anything in `files` for them to go with."""
        return [f"{self.root}/{name}" for name in names] if list(files) else []

    def of_model(self, model: str) -> list[str]:
        tables = self.tables(among=[model])
        return tables + self.greens([model], "all") + self.beside(tables, "spans/1d.csv")

    def spans(self) -> list[str]:
        flat = [
            m for name in ("poisson", "noise", "biharmonic", "float32") for m in self.tables(name)
        ]
        return self.beside(flat, "spans/1d.csv") + self.beside(
            self.tables("poisson2d"), "spans/2d.csv"
        )

    def fem_sets(self) -> list[str]:
        names = [name for name in self.study.used if "fem" in self.study.experiments[name].spaces]
        return sorted({file for name in names for file in self.study.test_sets(name, ["fem"])})

    def scores(self) -> list[str]:
        return [f"{self.root}/scores/{model}.csv" for model in self.operators]

    @cached_property
    def paper_spaces(self) -> list[str]:
        return [space for space in self.study.config.spaces if space in PAPER_SPACES]

    @cached_property
    def figures(self) -> dict[str, list[str]]:
        """Each figure that has something to show, and its inputs."""
        linear, stencils = self.greens(["linear"], "poly"), self.parameters("fd", "fd4")
        descent = self.greens(["linear"], "all") if self.paper_spaces else []
        forecast = self.tables(among=self.operators)
        inputs = {
            "fig01": self.greens(["linear"], "fig01"),
            "fig02": linear
            + self.beside(linear, "theory/matrices.npz")
            + stencils
            + self.beside(stencils, "theory/stencils.csv"),
            "fig03": self.parameters("pinn"),
            "fig04": self.tables(among=["fd", "linear", "deep_linear", "mlp"]),
            "fig05": self.tables(among=["deeponet", "fno"]),
            "fig06": self.tables(among=["pi_deeponet"]),
            "fig07": self.tables("noise"),
            "fig08": self.tables("poisson2d") + self.tables("biharmonic"),
            "fig09": self.greens(["linear"], "fig09"),
            "fig10": self.greens(["mlp", "deeponet", "fno"], "fig10"),
            "fig11": self.tables(among=["fd", "linear", "deep_linear", "mlp", "deeponet", "fno"]),
            "fig12": self.beside(self.models(among=["linear"]), "sweeps/weights.npz"),
            "fig13": self.beside(self.models(among=["fd", "fd4"]), "sweeps/stencils.csv"),
            "descent": descent + self.beside(descent, "theory/matrices.npz", "theory/descent.csv"),
            "forecast": forecast + self.beside(forecast, "coverage/outside.csv"),
            "cure": self.beside(self.models(among=["linear"]), "coverage/cure.csv"),
        }
        config = self.study.config
        for name in sorted(config.equations):
            operators = self.models(name)
            inputs[f"experiment-{name}"] = self.tables(name) + self.greens(operators, "fem", name)
        inputs |= {f"experiment-{name}": self.tables(name) for name in sorted(config.datasets)}
        inputs |= {f"scorecard-{model}": self.of_model(model) for model in self.own}
        return {name: files for name, files in inputs.items() if files}

    def figure_files(self, names: Iterable[str]) -> list[str]:
        endings = ("pdf", "png", "csv")
        return [f"{self.root}/figures/{name}.{ending}" for name in names for ending in endings]

    def evidence(self) -> list[str]:
        """What the claims read."""
        files = [t for name in ("noise", "biharmonic", "float32") for t in self.tables(name)]
        files += self.tables(among=MODELS)
        files += self.tables("poisson2d") + self.spans()
        files += self.greens(["linear", "mlp", "deeponet", "fno"], "all")
        files += self.parameters("fd", "fd4", "pinn")
        files += self.beside(self.models(among=["fd", "fd4"]), "theory/stencils.csv")
        files += [f for name in ("fig12", "fig13", "descent") for f in self.figures.get(name, [])]
        return sorted(set(files))

    def convention_evidence(self) -> list[str]:
        """The results under each other reading, and the same models' under ours."""
        files = []
        for reading in self.study.readings:
            models = [model for model in self.models(reading) if model in self.models()]
            probed = [model for model in models if model in self.operators]
            for experiment in ("poisson", reading):
                files += self.tables(experiment, models) + self.greens(probed, "all", experiment)
        return sorted(set(files + self.beside(files, "spans/1d.csv")))

    def all_tables(self) -> list[str]:
        return [table for experiment in self.study.used for table in self.tables(experiment)]

    def packed(self) -> list[str]:
        """All that the published figures and claims are made from."""
        files = self.evidence() + [file for files in self.figures.values() for file in files]
        files += [file for model in self.operators for file in self.of_model(model)]
        files += self.convention_evidence() if self.study.config.pack_conventions else []
        return sorted(set(files))
