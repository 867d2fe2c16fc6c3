"""The types and limits of every setting. The values themselves are in config.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from spanbench.core.settings import Count, Positive, Section
from spanbench.models.schedule import BatchSchedule
from spanbench.problems.recipe import MAX_GRID
from spanbench.problems.two_point import TwoPointProblem


def _listed(value: Any) -> Any:
    """`--config spaces=fem,sin2` arrives as one string."""
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=40)]


class Chosen(Section):
    models: Names


class OwnEquation(TwoPointProblem):
    models: Names = Field(["linear"])

    @property
    def problem(self) -> TwoPointProblem:
        return TwoPointProblem(**self.model_dump(exclude={"models"}))


class Measured(Section):
    files: Names = Field(min_length=1)
    f: str = "f"
    u: str = "u"
    x_f: str | None = None
    x_u: str | None = None
    samples: Literal["rows", "columns"] | None = None
    models: Names = Field(["all"])


class Conventions(Chosen):
    readings: Names


class Config(Section):
    scale: Name
    device: Literal["cpu", "cuda"]
    stacked: bool
    route: Literal["fast", "stock"]
    fem_solver: Literal["dolfinx", "exact"]
    checkpoint_seconds: float = Field(ge=0)
    use_models: Names = Field(min_length=1)
    use_experiments: Names = Field(min_length=1)
    spaces: Names = Field(min_length=1)
    extra_spaces: Names = Field([])
    order_2d: int = Field(ge=1, le=16)
    train_count: Count
    test_count: Count
    sweep_limit: int = Field(ge=64, le=2**18)
    n_grid: int = Field(ge=4, le=MAX_GRID)
    diffusivity: Positive  # k; Snakemake takes no key of one letter
    coefficients: Literal["symmetric", "positive", "normal", "roots"]
    normalization: Literal["space", "sample", "set"]
    noise_level: float = Field(ge=0)
    models: dict[Name, dict[str, Any]]  # each entry is checked by its model's `Settings`
    own_models: BatchSchedule
    experiments: dict[Literal["noise", "biharmonic", "poisson2d"], Chosen]
    families: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z_]*$")], str] = Field({})
    equations: dict[Name, OwnEquation] = Field({})
    datasets: dict[Name, Measured] = Field({})
    conventions: Conventions
    pack_conventions: bool
    packs: Names = Field([])
    publish_reduced: Names = Field([])
