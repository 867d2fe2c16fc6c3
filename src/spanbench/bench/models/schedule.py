"""Appendix B's optimizer: AdamW with torch's constants, and a falling learning rate."""

from typing import Literal

import numpy as np
from pydantic import Field

from spanbench.bench.models.base import ModelSettings
from spanbench.problems.settings import Count, Positive

BETAS = (0.9, 0.999)
EPSILON = 1e-8


class Schedule(ModelSettings):
    rate: Positive
    final_rate: Positive
    decay: Literal["linear", "step"]
    weight_decay: float = Field(ge=0)

    def learning_rates(self) -> np.ndarray:
        """One a step: a straight line, or four equal stages that fall by a constant factor."""
        if self.decay == "linear":
            return np.linspace(self.rate, self.final_rate, self.steps)
        return np.geomspace(self.rate, self.final_rate, 4)[4 * np.arange(self.steps) // self.steps]


class BatchSchedule(Schedule):
    batch_size: Count
