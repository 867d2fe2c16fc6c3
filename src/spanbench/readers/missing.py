"""Tell values that are missing on purpose, such as land or ice, from a run that blew up."""

import numpy as np

_BLOWN_UP = 1e3  # a state whose values reach this many times the usual largest is no sound one


def doubt(
    values: np.ndarray, gaps: np.ndarray, lengths: list[int], *, is_labelled: bool
) -> str | None:
    """Why the `gaps` in (states, points, channels) cannot be taken for a mask, or None if they can.

    `lengths` has the number of states in each trajectory or sample. A file that `is_labelled`,
    such as NetCDF, is believed even if it has one state, which nothing can be compared with.
    """
    if gaps.all(axis=1).any():
        return "a whole field is missing"
    if len(gaps) == 1 and not is_labelled:
        return "there is no other sample to compare it with"
    extra = gaps & ~gaps.all(axis=0)
    has_extra = extra.any(axis=(1, 2))
    if not has_extra.any():
        return None
    if has_extra.mean() <= 0.5:
        return "most samples have a value there"
    for run in np.split(extra, np.cumsum(lengths)[:-1]):
        if (run[-1] != run[0]).any() and (run[1:] >= run[:-1]).all():
            return "the missing values only ever spread"
    largest = np.abs(np.nan_to_num(values)).max(axis=1)
    usual = np.quantile(largest, 0.25, axis=0)
    if ((largest[has_extra] > _BLOWN_UP * usual) & (usual > 0)).any():
        return "the values beside the missing ones are huge"
    return None
