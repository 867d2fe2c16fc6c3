"""The types and limits of every setting. The values themselves are in config.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from spanbench.problems.recipe import MAX_GRID


def _listed(value: Any) -> Any:
    """`--config spaces=fem,sin2` arrives as one string."""
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


def _as_text(value: Any) -> Any:
    """4, 4.0 and "4" are one expression, so restating it reruns nothing."""
    try:
        return repr(float(value))
    except (TypeError, ValueError):
        return value


Names = Annotated[list[str], BeforeValidator(_listed)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=40)]
Count = Annotated[int, Field(ge=1, le=100_000_000)]
Positive = Annotated[float, Field(gt=0)]
Expression = Annotated[str, BeforeValidator(_as_text)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, list(cls.model_fields)))
        return given


def unknown(what: str, name: object, allowed: list[str]) -> str:
    from difflib import get_close_matches

    hint = "".join(
        f" (did you mean {close!r}?)" for close in get_close_matches(str(name), allowed, 1)
    )
    return f"unknown {what} {name!r}{hint}; allowed: {', '.join(allowed)}"


class Runs(Section):
    seeds: int = Field(ge=1, le=100)  # a count
    first_seed: int = Field(0, ge=0)
    steps: Count = 1


class Optimized(Runs):
    rate: Positive
    final_rate: Positive
    decay: Literal["linear", "step"]
    weight_decay: float = Field(ge=0)


class LinearSettings(Optimized):
    precision: Literal["float32", "float64"]


class DeepLinearSettings(Optimized):
    width: Count


class NetworkSettings(Optimized):
    batch_size: Count
    width: Count
    compile: bool = False


class FNOSettings(NetworkSettings):
    modes: int = Field(ge=2)


class PINNSettings(Runs):
    adam_steps: Count
    rate: Positive
    width: Count
    initial_w: float


class OwnDefaults(Optimized):
    batch_size: Count


class BuildSettings(OwnDefaults):
    build: str


class FitSettings(Runs):
    fit: str


class End(Section):
    dirichlet: Expression | None = None
    neumann: Expression | None = None

    @model_validator(mode="after")
    def _one_condition(self) -> "End":
        if (self.dirichlet is None) == (self.neumann is None):
            raise ValueError("give one of {dirichlet: VALUE} and {neumann: VALUE}")
        return self


class Chosen(Section):
    models: Names


class Equation(Section):
    a: Expression = "1.0"
    b: Expression = "0.0"
    c: Expression = "0.0"
    left: End = End(dirichlet="0.0")
    right: End = End(dirichlet="0.0")
    models: Names = ["linear"]


class Measured(Section):
    files: Names = Field(min_length=1)
    f: str = "f"
    u: str = "u"
    x_f: str | None = None
    x_u: str | None = None
    samples: Literal["rows", "columns"] | None = None
    models: Names = ["all"]

    def reader_options(self) -> dict[str, Any]:
        """The keywords of `read_pairs`."""
        return self.model_dump(exclude={"files", "models"})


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
    extra_spaces: Names = []
    order_2d: int = Field(ge=1, le=16)
    train_count: Count
    test_count: Count
    sweep_limit: int = Field(ge=64, le=2**18)
    n_grid: int = Field(ge=4, le=MAX_GRID)
    diffusivity: Positive  # k; Snakemake takes no key of one letter
    coefficients: Literal["symmetric", "positive", "normal"]
    normalization: Literal["space", "sample", "set"]
    noise_level: float = Field(ge=0)
    models: dict[Name, dict[str, Any]]  # each is checked by its class in `catalogue`
    own_models: OwnDefaults
    experiments: dict[Literal["noise", "biharmonic", "poisson2d"], Chosen]
    families: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z_]*$")], str] = {}
    equations: dict[Name, Equation] = {}
    datasets: dict[Name, Measured] = {}
    conventions: Conventions
    pack_conventions: bool
    packs: Names = []
