"""A few training samples that are unlike all the rest, and would let any query pass."""

import numpy as np

from spanbench.guards.quantities import Quantity, in_blocks

FAR = 30  # times as far from the median row as the rest: a fill value, or a run that blew up
STRANGE = 100  # times the novelty of the rest: a shape that no other sample has
GAP = 15  # or this many times, with no sample in between
ENOUGH = 10  # with fewer samples or trajectories, little can be called odd
_FAR_AMONG_FEW = 1000
_FOR_MEDIAN = 100


def far_rows(values: np.ndarray, quantities: list[Quantity], groups: np.ndarray) -> np.ndarray:
    """Flags. `groups` numbers each row's trajectory, or else the row itself."""
    middle = np.median(values[:: 1 + len(values) // _FOR_MEDIAN].astype(float), axis=0)
    factor = FAR if len(np.unique(groups)) >= ENOUGH else _FAR_AMONG_FEW
    is_far = np.zeros(len(values), bool)
    for quantity in quantities:
        centre = middle[quantity.columns]
        distances = np.concatenate(
            [np.abs(quantity.of(b) - centre).max(axis=1) for b in in_blocks(values)]
        )
        size, usual = np.abs(centre).max(), _top(distances, groups)[0]
        usual = usual if usual > 1e-12 * size else size  # for a quantity that hardly ever varies
        if usual:
            is_far |= distances > factor * usual
    return is_far


def strange_rows(novelty: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Flags, from each row's novelty among the others."""
    if len(np.unique(groups)) < ENOUGH:
        return np.zeros(len(novelty), bool)
    top = np.maximum(_top(novelty, groups), 1.0)
    below_gaps = top[:-1][top[1:] > GAP * top[:-1]]
    return novelty > min([STRANGE * top[0], *(GAP * below_gaps)])


def _top(scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """In order, the largest score of a usual group, and those of the few above it that may be odd.

    A few is a tenth, or 4, and at most a third. Going by whole trajectories keeps what they all
    have, such as a rough start, from seeming odd.
    """
    names, index = np.unique(groups, return_inverse=True)
    largest = np.zeros(len(names))
    np.maximum.at(largest, index, scores)
    few = min(max(4, len(names) // 10), len(names) // 3) or len(names) - 1
    return np.sort(largest)[-few - 1 :]
