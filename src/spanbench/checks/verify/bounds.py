"""What some independent draws show about the share of a population that is within tolerance.

The bounds are Clopper and Pearson's exact ones, each one-sided. `risk` is one less the confidence.
"""

import numpy as np

MOST_DRAWS = 1_000_000


def share_low(draws: int, misses: int, risk: float) -> float:
    from scipy.special import betaincinv

    return float(betaincinv(draws - misses, misses + 1, risk)) if misses < draws else 0.0


def share_high(draws: int, misses: int, risk: float) -> float:
    return 1 - share_low(draws, draws - misses, risk)


def draws_to_pass(misses: int, share: float, risk: float) -> int:
    """The fewest draws that show the share, if this many of them miss."""
    from scipy.special import bdtrin

    draws = max(int(bdtrin(misses, risk, 1 - share)), misses + 1)
    while share_low(draws, misses, risk) < share:
        draws += 1
    return draws


def useful_draws(most: int, share: float, risk: float) -> int:
    """The fewest draws that allow as many misses as `most` do. More would make passing harder."""
    misses = 0
    while draws_to_pass(misses + 1, share, risk) <= most:
        misses += 1
    return draws_to_pass(misses, share, risk)


def draws_to_decide(rate: float, share: float, risk: float) -> int | None:
    """About how many draws would settle it, if they go on missing at this rate.

    None if the rate is so close to what is allowed that no practical number would.
    """
    for draws in np.unique(np.geomspace(1, MOST_DRAWS, 700).astype(int)).tolist():
        fewest, most = int(np.floor(rate * draws)), int(np.ceil(rate * draws))
        if share_low(draws, most, risk) >= share or share_high(draws, fewest, risk) < share:
            return draws
    return None
