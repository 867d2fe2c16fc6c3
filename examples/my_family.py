"""A function family of your own: spanbench run fig4 --configfile family.yaml"""

import numpy as np


def basis(x: np.ndarray, order: int) -> np.ndarray:
    """The space `decay3` is spanned by exp(-3x), exp(-6x) and exp(-9x): one row each."""
    return np.array([np.exp(-3 * m * x) for m in range(1, order + 1)])
