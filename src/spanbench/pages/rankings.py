"""What a table ranks by: digits, or for an equation in time the valid steps of rollouts."""

from dataclasses import dataclass

import pandas as pd

from spanbench.measures import digits
from spanbench.measures.errors import TOLERANCE
from spanbench.measures.rollouts import BLOWN_UP
from spanbench.pages.tables import Column

ROLLOUT_COLUMNS = ["valid_steps", "valid_in", "valid_out", "valid_low", "valid_high", "blown_up"]


@dataclass(frozen=True, eq=False)
class Measure:
    score: str  # the column that ranks; higher is better
    ends: tuple[str, str]  # the columns of its lowest and highest value on a single seed
    form: str  # how it is printed
    unit: str
    columns: list[Column]  # shown after it
    markers: dict[str, str]  # the columns that the figure marks on a bar
    meanings: dict[str, str]
    definition: str
    caption: str

    def show(self, value: float) -> str:
        return format(value, self.form)

    def seed_range(self, rows: pd.DataFrame) -> pd.Series:
        low, high = (rows[end].map(self.show) for end in self.ends)
        return (low + " to " + high).where(rows.seeds > 1, "one seed")


BY_DIGITS = Measure(
    score="digits",
    ends=("digits_low", "digits_high"),
    form=".2f",
    unit="correct digits",
    columns=[Column(part, ".2f") for part in digits.PARTS],
    markers=dict(zip(digits.SPANS, "osv", strict=True)),
    meanings=digits.MEANINGS,
    definition=digits.DEFINITION,
    caption="correct digits (higher is better) on the training space, inside and outside its span, "
    "and at other amplitudes and grids. Digits is the mean of the first three, with its range over "
    "seeds.",
)
BY_ROLLOUT = Measure(
    score="valid_steps",
    ends=("valid_low", "valid_high"),
    form=".1f",
    unit="valid steps",
    columns=[
        Column("valid_in", ".1f"),
        Column("valid_out", ".1f"),
        Column("blown_up", ".1%"),
        Column("digits", ".2f"),
        Column("own", ".2f"),
    ],
    markers={"valid_in": "D", "valid_out": "X"},
    meanings={
        "valid_steps": "the mean of valid_in and valid_out",
        "valid_in": "from new starts like the training ones",
        "valid_out": "from other spaces and amplitudes",
        "blown_up": f"the share of rollouts whose RMS passes {BLOWN_UP} times the truth's largest",
    },
    definition="Valid steps are those before the relative L2 error, pooled over a test set's "
    f"trajectories, passes {TOLERANCE:.0%} or the truth ends. A run that diverged has none. Beside "
    "them, digits are -log10 of the relative L2 error of single steps, and own are those on the "
    "training space.",
    caption=f"steps of a rollout before its error passes {TOLERANCE:.0%}, in and out of "
    "distribution and as their mean, with its range over seeds; the share that blows up; and the "
    "digits of single steps.",
)


def measure_of(rows: pd.DataFrame) -> Measure:
    """For the rows of one equation, which may have been cut from a table of several."""
    is_rolled_out = BY_ROLLOUT.score in rows and rows[BY_ROLLOUT.score].notna().any()
    return BY_ROLLOUT if is_rolled_out else BY_DIGITS


def summarise_rollouts(cells: pd.DataFrame) -> dict[str, float]:
    """One model's `ROLLOUT_COLUMNS`: means over cells, and then over seeds."""
    where = (cells.part == "own").map({True: "valid_in", False: "valid_out"})
    by_seed = cells.valid_steps.groupby([cells.seed, where]).mean().unstack()
    by_seed = by_seed.reindex(columns=["valid_in", "valid_out"])
    overall = by_seed.mean(axis=1)
    scores = {"valid_steps": overall.mean(), **by_seed.mean(), "blown_up": cells.blown_up.mean()}
    return scores | {"valid_low": overall.min(), "valid_high": overall.max()}
