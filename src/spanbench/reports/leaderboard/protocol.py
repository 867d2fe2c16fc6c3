"""The protocol that every row of a leaderboard shares. Its values are in config.yaml."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from spanbench.core.settings import Count, Names, Positive, Section, listed
from spanbench.problems.recipe import MAX_GRID

# The settings of a network that the protocol overrules.
SCHEDULE = {"steps", "batch_size", "final_rate", "decay", "weight_decay"}


class Sizes(Section):
    """How much data and training each model gets. The protocol has smaller ones for 2D."""

    seeds: int = Field(ge=1, le=100)
    train_count: Count
    test_count: Count
    steps: Count
    batch_size: Count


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
    return (
        f"Each model is trained on {settings['train_count']:,} samples of each of these spaces in "
        f"turn: {each('train_spaces')}. It is tested on {settings['test_count']:,} new samples of "
        f"each of {len(settings['spaces'])} spaces, on {settings['n_grid']} intervals an axis, "
        f"with {seeds}. The other amplitudes are {each('amplitudes', 'g')}, and the other grids "
        f"{each('test_grids')}. Networks see standardized data, and take {settings['steps']:,} "
        f"AdamW steps on batches of {settings['batch_size']}. Each run takes the one of the rates "
        f"{each('rates', 'g')} that gives the lowest training error in a tenth of the steps."
    )
