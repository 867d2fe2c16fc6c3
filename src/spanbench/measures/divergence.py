"""Whether a training run has diverged."""

import numpy as np

# A training error this many times that of predicting zero, or not finite, is a divergence.
DIVERGED = 1e6


def training_error(
    prediction: np.ndarray, target: np.ndarray, mask: np.ndarray | None = None
) -> tuple[str, float]:
    """A run's status, and its MSE on the training values that count (NaN if it diverged)."""
    if mask is not None:
        prediction, target = prediction[:, mask[0]], target[:, mask[0]]
    with np.errstate(all="ignore"):
        mse = float(np.mean((prediction - target) ** 2))
    return ("ok", mse) if mse <= DIVERGED * np.mean(target**2) else ("diverged", np.nan)
