"""What a page says about the guard and the next inputs, in plain sentences."""

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.guards.guard import Guard
from spanbench.guards.next_inputs import repeats
from spanbench.guards.regression import HOLDS
from spanbench.measures.errors import TOLERANCE


def about_guard(guard: Guard, tolerance: float = TOLERANCE) -> list[str]:
    """What it goes by, how well it does, and what it assumes."""
    if guard.forecast is None:
        calibration = guard.inputs.calibration
        return [
            "The guard sees the inputs alone, and refuses those that are unlike the training "
            "inputs, even where the model would be right.",
            f"Of new inputs like them it refuses {100 * calibration.usual_rate:.2g}% or fewer. "
            f"That comes from holding out each of {calibration.count:,} {calibration.counted}, "
            "so it holds on average and is no guarantee.",
            *guard.notes,
        ]
    errors, _, high = np.exp(guard.forecast.regression.left_out())
    said = [
        f"The guard forecasts this model's error from {len(errors)} solutions, and refuses an "
        f"input if its high estimate is over {100 * tolerance:.3g}%, or if it is far from them all."
    ]
    kinds = {
        f"over {100 * tolerance:.3g}% off": errors > tolerance,
        f"within {50 * tolerance:.3g}%": errors <= tolerance / 2,
    }
    counts = [
        f"{np.sum(high[rows] > tolerance)} of the {rows.sum()} answers that are {words}"
        for words, rows in kinds.items()
        if rows.any()
    ]
    if counts:
        said.append(f"With each solution left out in turn, it refuses {', and '.join(counts)}.")
    said.append(
        f"The high estimate holds for {HOLDS:.0%} of inputs like those, and may hold less often "
        "for other kinds."
    )
    return said + guard.forecast.notes


def about_next_inputs(train: Dataset, count: int) -> list[str]:
    """For `count` inputs from `choose_next`: what they are, and how to weight them in training."""
    times = repeats(len(train.f), count)
    said = [f"These {count} inputs are valid, near the training inputs and unlike them."]
    if times == 1:
        said.append("Solve them, add them to the training set, and train again.")
    else:
        said.append(
            f"Solve them, and train again with each repeated {times} times, or with {times} times "
            f"the weight: added once, they would drown among {len(train.f):,} samples."
        )
    return [*said, "The error on the old inputs may rise, so test again and make a new guard."]
