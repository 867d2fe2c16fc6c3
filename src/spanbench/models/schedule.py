"""Appendix B's optimizer: AdamW with torch's constants, and a falling learning rate."""

from typing import Any

import numpy as np

BETAS = (0.9, 0.999)
EPSILON = 1e-8


def learning_rates(settings: dict[str, Any]) -> np.ndarray:
    """One rate a step: a straight line, or four equal stages that fall by a constant factor."""
    first, last, steps = (settings[key] for key in ("rate", "final_rate", "steps"))
    if settings["decay"] == "linear":
        return np.linspace(first, last, steps)
    return np.geomspace(first, last, 4)[4 * np.arange(steps) // steps]
