"""What is done to any set of samples: hold some out, find repeats, reduce for least squares."""

import numpy as np

HELD_OUT = 5  # one sample in this many
_BLOCK_VALUES = 2**22


def hold_out(count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of the samples to train on, and of a random fifth to test on."""
    test, train = np.split(rng.permutation(count), [max(1, count // HELD_OUT)])
    return train, test


def evenly(count: int, most: int) -> np.ndarray:
    """The numbers of at most `most` samples, from all over a set of `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def triangle(*columns: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """R in the QR factorization of S, the arrays `columns` side by side, or of some `rows` of S.

    |S v| = |R v| for every v, so R stands in for the samples in any least-squares problem. It is
    built from blocks of rows, and S is never formed.
    """
    width = sum(part.shape[1] for part in columns)
    rows = np.arange(len(columns[0])) if rows is None else rows
    size = max(4096, _BLOCK_VALUES // width)
    r = np.empty((0, width))
    for start in range(0, len(rows), size):
        block = np.hstack([part[rows[start : start + size]] for part in columns])
        r = np.linalg.qr(np.vstack([r, block]), mode="r")
    return r


def first_of_each(rows: np.ndarray) -> np.ndarray:
    """For each row, the number of the first that equals it to seven digits of their spread."""
    directions = np.random.default_rng(0).normal(size=(rows.shape[1], 4))
    shadows = rows @ directions
    shadows -= shadows.mean(axis=0)
    rounded = np.rint(shadows / (1e-7 * np.abs(shadows).max() or 1)).astype(np.int64)
    _, first, inverse = np.unique(rounded, axis=0, return_index=True, return_inverse=True)
    return first[inverse.ravel()]


def rounding_level(values: np.ndarray, shape: tuple[int, int], precision: float) -> float:
    """The largest singular value that storing the samples, or factoring them, can create."""
    storing = precision * np.hypot.reduce(values)
    factoring = max(shape) * np.finfo(float).eps * values.max()
    return float(max(storing, factoring))
