"""The order in which a run sees its samples."""

import numpy as np

from spanbench.data.streams import stream


def batch_rows(key: str, count: int, size: int, start: int, stop: int) -> np.ndarray:
    """Sample numbers for steps `start` to `stop`, of shape (steps, size).

    Each epoch is a fresh permutation, and batches run on across epochs, so all have one size, as
    a CUDA graph needs. Any step's batch can be computed without those before it.
    """
    first, last = start * size // count, (stop * size - 1) // count
    epochs = [stream(key, "batches", epoch).permutation(count) for epoch in range(first, last + 1)]
    skip = start * size - first * count
    return np.concatenate(epochs)[skip : skip + (stop - start) * size].reshape(-1, size)
