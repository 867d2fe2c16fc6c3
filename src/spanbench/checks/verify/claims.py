"""The claim that `verify` tests, and how each population's samples bear on it."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from spanbench.checks.verify.bounds import (
    draws_to_decide,
    draws_to_pass,
    share_high,
    share_low,
    useful_draws,
)
from spanbench.checks.verify.populations import Population
from spanbench.errors import InputError
from spanbench.measures.verdicts import judged_names, without_skill
from spanbench.solves.probing import PROBES
from spanbench.solves.sets import DRAWN
from spanbench.solves.solver import SPARE

PASS, FAIL, INCONCLUSIVE = "pass", "fail", "inconclusive"
SOLVES = 100  # the budget, for each step of a stepper, unless the user gives one
_SEARCH_SHARE, _FEWEST_SEARCHED, _MOST_SEARCHED = 0.3, 35, 200


@dataclass(frozen=True)
class Claim:
    """At least `share` of the inputs are within tolerance, for `steps` steps, with `confidence`."""

    share: float = 0.95
    confidence: float = 0.95
    never_above: float | None = None
    steps: int = 1
    look: int = 1  # how many times this claim has been tested on one store, this time included

    def __post_init__(self) -> None:
        for name, least in (("share", 0), ("confidence", 0.5)):
            if not (isinstance(value := getattr(self, name), Real) and least < float(value) < 1):
                raise InputError(
                    f"{name} must lie between {least} and 1, as 0.95 does; not {value!r}"
                )
        if self.never_above is not None and not (
            isinstance(self.never_above, Real) and self.never_above > 0
        ):
            raise InputError(
                f"never_above must be a positive relative error, not {self.never_above!r}"
            )

    @property
    def risk(self) -> float:
        """Of a false pass in this look. Each further look takes half the risk of the one before."""
        return (1 - self.confidence) / 2 ** (self.look - 1)

    @property
    def overall_confidence(self) -> float:
        """Over all the looks so far, since any one of them might have passed by chance."""
        return 1 - (2 * (1 - self.confidence) - self.risk) if self.look > 1 else self.confidence

    def draws_within(self, solves: int) -> int:
        """How many of the solves go to draws. The rest check the solver, and search."""
        fewest = draws_to_pass(0, self.share, self.risk)
        if solves < (needed := PROBES + fewest * self.steps):
            again = " Each further look at one claim takes more." if self.look > 1 else ""
            raise InputError(
                f"to show a share of {100 * self.share:g}% with {100 * self.confidence:g}% "
                f"confidence takes {fewest:,} draws, and so solves={needed} with the checks, "
                f"where the budget is {solves}. A search for the worst input takes about "
                f"{_FEWEST_SEARCHED * self.steps} more.{again}"
            )
        inputs = (solves - PROBES - SPARE) // self.steps
        searched = np.clip(_SEARCH_SHARE * inputs, _FEWEST_SEARCHED, _MOST_SEARCHED)
        return useful_draws(int(inputs - searched), self.share, self.risk)

    def solves_for(self, draws: int) -> int:
        """A budget that gives at least this many draws."""
        solves = PROBES + max(draws, draws_to_pass(0, self.share, self.risk)) * self.steps
        while self.draws_within(solves) < draws:
            solves += max(10, solves // 20)
        return -(-solves // 10) * 10


@dataclass(frozen=True)
class Evidence:
    """What the draws of one population show."""

    name: str
    population: str  # in words
    draws: int
    misses: int
    unsolved: int  # draws with no solution, which count against a pass and not towards a fail
    taken_out: int  # and so do held-out ones that have since been trained on
    share_low: float
    share_high: float
    verdict: str
    without_skill: list[str]  # the channels in which the model does not beat its baseline
    flatters: str
    needed: int | None  # about how many draws in all would settle it, if it is inconclusive


def weigh(population: Population, samples: pd.DataFrame, claim: Claim) -> Evidence:
    """From the population's rows of `samples`. All that share a `draw` must pass together."""
    test, taken_out = population.test, population.taken_out
    samples = samples[(samples.test == test.name) & samples.counts]
    by_draw = (
        pd.DataFrame({"miss": samples.failed.eq(True), "unsolved": samples.error.isna()})
        .groupby(samples.draw)
        .any()
    )
    draws, misses = len(by_draw), int(by_draw.miss.sum())
    unsolved = int((by_draw.unsolved & ~by_draw.miss).sum())
    low = share_low(draws + taken_out, misses + unsolved + taken_out, claim.risk)
    high = share_high(draws + taken_out, misses, claim.risk)

    # A few wild answers are the share's concern. Skill is that of the others.
    passed = samples[samples.failed.eq(False)].dropna(axis=1, how="all")
    unskilled = (
        without_skill(passed) if len(passed) and (len(passed) >= 10 or low >= claim.share) else []
    )
    verdict, needed = INCONCLUSIVE, None
    if high < claim.share or unskilled:
        verdict = FAIL
    elif low >= claim.share and not test.flatters:
        verdict = PASS
    elif low < claim.share:
        next_risk = claim.risk / 2 if test.kind == DRAWN else claim.risk
        needed = draws_to_decide((misses + unsolved) / max(draws, 1), claim.share, next_risk)
    return Evidence(
        test.name,
        population.described,
        draws,
        misses,
        unsolved,
        taken_out,
        low,
        high,
        verdict,
        unskilled,
        test.flatters,
        needed,
    )


def overall_errors(samples: pd.DataFrame) -> pd.Series:
    """Each sample's error in its worst channel or quantity. An atol that it meets lowers that."""
    scaled = [
        samples[f"excess_{name}"] * samples[f"tolerance_{name}"]
        if f"atol_{name}" in samples
        else samples[f"error_{name}"]
        for name in judged_names(samples)
    ]
    return pd.concat(scaled, axis=1).max(axis=1) if scaled else pd.Series(np.nan, samples.index)
