"""The protocol that every row of a leaderboard shares. Its values are in config.yaml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from spanbench.problems.recipe import MAX_GRID
from spanbench.problems.settings import Count, Names, Positive, Section, listed

# The settings of a network that the protocol overrules.
SCHEDULE = {"steps", "batch_size", "final_rate", "decay", "weight_decay"}


class Sizes(Section):
    """How much data and training each model gets. The protocol has smaller ones for 2D."""

    seeds: int = Field(ge=1, le=100)
    train_count: Count
    test_count: Count
    steps: Count
    batch_size: Count


class SizesInTime(Sizes):
    """For one equation in time. The counts are of pairs, in trajectories of `trajectory_steps`."""

    train_spaces: Names
    trajectory_steps: Count
    rollout_steps: Count

    @model_validator(mode="after")
    def _whole_trajectories(self) -> "SizesInTime":
        if self.train_count % self.trajectory_steps or self.test_count % self.trajectory_steps:
            raise ValueError("train_count and test_count must be multiples of trajectory_steps")
        if self.rollout_steps < self.trajectory_steps:
            raise ValueError("rollout_steps must be at least trajectory_steps")
        return self


class Protocol(Sizes):
    equations: Names
    models: Names
    train_spaces: Names
    amplitudes: Annotated[list[Positive], BeforeValidator(listed)]
    test_grids: Annotated[list[Annotated[int, Field(ge=4, le=MAX_GRID)]], BeforeValidator(listed)]
    rates: Annotated[list[Positive], BeforeValidator(listed)] = Field(min_length=1)
    final_rate: Positive
    decay: Literal["linear", "step"]
    weight_decay: float = Field(ge=0)
    in_2d: Sizes
    models_in_time: Names = Field(default=[])
    in_time: dict[str, SizesInTime] = Field(default={})  # by equation


def budget_in_words(settings: Mapping[str, Any]) -> str:
    return (
        f"The budget is small: a network gets {settings['steps']:,} steps on batches of "
        f"{settings['batch_size']}, so this does not show the models at their best."
    )


def in_words(settings: Mapping[str, Any]) -> str:
    """The protocol as a paragraph, from the settings that a row was run under."""

    def each(key: str, form: str = "") -> str:
        return ", ".join(format(value, form) for value in settings[key]) or "none"

    seeds = f"{settings['seeds']} {'seeds' if settings['seeds'] > 1 else 'seed'}"
    if "rollout_steps" in settings:
        length = settings.get("trajectory_steps", 1)
        data = (
            f"Each model is trained on single steps of {settings['train_count'] // length:,} "
            f"trajectories of {length} steps, which start in each of these spaces in turn: "
            f"{each('train_spaces')}. It is rolled out for {settings['rollout_steps']} steps from "
            f"{settings['test_count'] // length:,} new starts in each of {each('spaces')}, and in "
            f"its own space at the amplitudes {each('amplitudes', 'g')}, on {settings['n_grid']} "
            f"points an axis, with {seeds}. The truth ends after {length} steps."
        )
    else:
        data = (
            f"Each model is trained on {settings['train_count']:,} samples of each of these spaces "
            f"in turn: {each('train_spaces')}. It is tested on {settings['test_count']:,} new "
            f"samples of each of {len(settings['spaces'])} spaces, on {settings['n_grid']} "
            f"intervals an axis, with {seeds}. The other amplitudes are {each('amplitudes', 'g')}, "
            f"and the other grids {each('test_grids')}."
        )
    return (
        f"{data} Networks see standardized data, and take {settings['steps']:,} "
        f"AdamW steps on batches of {settings['batch_size']}. Each run takes the one of the rates "
        f"{each('rates', 'g')} that gives the lowest training error in a tenth of the steps. "
        "While that is the highest or the lowest so far, it also tries a rate three times beyond. "
        "A note on a row counts any runs that stopped at such an edge."
    )
