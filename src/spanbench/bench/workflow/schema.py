"""The types and limits of every setting. The values themselves are in config.yaml."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from spanbench.bench.models.schedule import BatchSchedule
from spanbench.bench.reports.leaderboard.protocol import Protocol
from spanbench.problems.recipe import MAX_GRID
from spanbench.problems.settings import Count, Names, Positive, Section, listed
from spanbench.problems.two_point import TwoPointProblem

Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$", max_length=40)]
Axes = Annotated[str | None, BeforeValidator(lambda v: ",".join(v) if isinstance(v, list) else v)]
Intervals = Annotated[int, Field(ge=4, le=MAX_GRID)]


class Tests(Section):
    """Further test sets, which need no further training."""

    amplitudes: Annotated[list[Positive], BeforeValidator(listed)] = Field(default=[])
    test_grids: Annotated[list[Intervals], BeforeValidator(listed)] = Field(default=[])


class Options(Tests):
    """The settings of one experiment on generated data."""

    models: Names = Field(default=["linear"])
    # These two are for an equation in time. By default it has spaces of its own.
    spaces: Names = Field(default=[])
    trajectory_steps: Count = 1
    max_train_count: Count = 100_000_000
    max_test_count: Count = 100_000_000
    settings: dict[str, Any] = Field(default={})  # for each of its models that has these keys


class OwnEquation(Options, TwoPointProblem):
    solve: str | None = None  # their own solver, in place of a, b, c and the ends
    depends_on: Names = Field(default=[])  # further files that it reads
    dimension: int = Field(1, ge=1, le=2)
    periodic: bool | None = None  # for `solve`: whether its grid leaves out the end point

    @model_validator(mode="after")
    def _one_kind(self) -> "OwnEquation":
        if self.solve and self.model_fields_set & set(TwoPointProblem.model_fields):
            raise ValueError("give either `solve`, or a, b, c and the ends")
        if self.dimension == 2 and not self.solve:
            raise ValueError("only an equation with `solve` can have dimension 2")
        return self

    @property
    def problem(self) -> TwoPointProblem:
        return TwoPointProblem(**self.model_dump(include=set(TwoPointProblem.model_fields)))


class Measured(Section):
    files: Names = Field(default=[])  # without any, `f` and `u` name one file each
    test_files: Names = Field(default=[])  # never trained on
    f: str = "f"
    u: str = "u"
    x_f: str | None = None
    x_u: str | None = None
    samples: Literal["rows", "columns"] | None = None
    axes: Axes = None
    u_axes: Axes = None
    trajectories: str | None = None
    periodic: bool | str = Field(default=False, union_mode="left_to_right")  # "true" is no axis
    length: float | list[float] | None = None
    first: int | str | None = None
    stride: int | str | None = None
    weights: str | None = None
    mask: str | None = None
    models: Names = Field(default=["all"])
    settings: dict[str, Any] = Field(default={})  # for each of its models that has these keys


class Conventions(Section):
    models: Names
    readings: Names


class Config(Tests):
    scale: Name
    device: Literal["cpu", "cuda"]
    stacked: bool
    route: Literal["fast", "stock"]
    fem_solver: Literal["dolfinx", "exact"]
    after_upgrade: Literal["ask", "keep", "retrain"] = "ask"
    checkpoint_seconds: float = Field(ge=0)
    use_models: Names = Field(min_length=1)
    everywhere: Names = Field(default=[])
    use_experiments: Names = Field(min_length=1)
    spaces: Names = Field(min_length=1)
    extra_spaces: Names = Field(default=[])
    order_2d: int = Field(ge=1, le=16)
    train_count: Count
    test_count: Count
    sweep_limit: int = Field(ge=64, le=2**18)
    n_grid: Intervals
    diffusivity: Positive  # k; Snakemake takes no key of one letter
    coefficients: Literal["symmetric", "positive", "normal", "roots"]
    normalization: Literal["space", "sample", "set"]
    noise_level: float = Field(ge=0)
    models: dict[Name, dict[str, Any]]  # each entry is checked by its model's `Settings`
    own_models: BatchSchedule
    experiments: dict[Name, Options]
    families: dict[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z_]*$")], str] = Field(default={})
    equations: dict[Name, OwnEquation] = Field(default={})
    datasets: dict[Name, Measured] = Field(default={})
    leaderboard: Protocol
    conventions: Conventions
    pack_conventions: bool
    packs: Names = Field(default=[])
    publish_reduced: Names = Field(default=[])
