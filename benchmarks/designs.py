"""The guard and the next inputs, on design tables: python benchmarks/designs.py

Each surrogate is fitted to 100 random designs, and judged on 3,000 others. The guard takes 100
solves. The 40 next inputs take none to choose, and are compared with 40 random designs.
"""

from itertools import product

import numpy as np
import pandas as pd
from design_problems import KINDS, PROBLEMS, Problem

import spanbench
from spanbench.data.streams import stream

SAMPLES, TESTED, MORE, TOLERANCE = 100, 3000, 40, 0.1


def impossible(problem: Problem, rng: np.random.Generator) -> np.ndarray:
    """Designs with one parameter at zero, negative, not a number, or three times its highest."""
    designs = problem.designs(400, rng)
    for design in designs:
        column = rng.integers(len(design))
        highest = list(problem.box.values())[column][1]
        design[column] = rng.choice([0, -design[column], np.nan, 3 * highest])
    return designs


def share(flags: np.ndarray) -> float:
    return flags.mean() if len(flags) else np.nan


def measured(problem: Problem, kind: str, seed: int) -> dict[str, float]:
    rng = stream("designs", seed)
    designs, tested = problem.designs(SAMPLES, rng), problem.designs(TESTED, rng)
    train, model = problem.loaded(designs), problem.fitted(kind, designs, seed)
    errors = problem.errors(model, tested)
    guard = spanbench.guard(
        train, model=model, equation=problem.solve, tolerance=TOLERANCE, seed=seed
    )
    accepted = guard.check(tested).accepted.to_numpy()
    row = {
        "good": np.mean(errors <= TOLERANCE),
        "good_refused": share(~accepted[errors <= TOLERANCE]),
        "bad_accepted": share(accepted[errors > TOLERANCE]),
        "good_refused_by_inputs": share(
            ~spanbench.guard(train).check(tested[errors <= TOLERANCE]).accepted
        ),
        "impossible_accepted": guard.check(impossible(problem, rng)).accepted.sum(),
        "worst": errors.max(),
    }
    choices = {
        "after_random": problem.designs(MORE, rng),
        "after_next_inputs": spanbench.next_inputs(
            train, MORE, model=model, within=problem.box, seed=seed
        ),
    }
    for name, more in choices.items():
        row[name] = problem.errors(
            problem.fitted(kind, np.vstack([designs, more]), seed), tested
        ).max()
    return row


if __name__ == "__main__":
    table = pd.DataFrame(
        {"problem": name, "model": kind, "seed": seed} | measured(PROBLEMS[name], kind, seed)
        for name, kind, seed in product(PROBLEMS, KINDS, range(3))
    )
    print(table.to_csv(index=False, float_format="%.4g"))
    means = table.drop(columns="seed").groupby(["problem", "model"], sort=False).mean()
    print(means.to_string(float_format="{:.3g}".format))
    for name in ("after_random", "after_next_inputs"):
        left = np.exp(np.log(table[name] / table.worst).mean())
        print(f"{name}: the worst error falls by {1 - left:.0%}, as a geometric mean.")
