"""Two ways to bring a model.

spanbench evaluate my_model.py:build        spanbench trains the torch module
spanbench evaluate --fit my_model.py:fit    you train it, with anything
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def build(n_in: int, n_out: int) -> Any:
    from torch import nn

    return nn.Sequential(nn.Linear(n_in, 64), nn.GELU(), nn.Linear(64, n_out))


def fit(f: np.ndarray, u: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Least squares."""
    matrix = np.linalg.lstsq(f, u)[0]
    return lambda new: new @ matrix
