"""Which 50 more solves help a network most? python benchmarks/next_inputs.py [SEED]...

An FNO learns a step of Burgers' equation on a periodic line from 1,000 inputs with four
wavenumbers. It is trained again with each choice of 50 more, each repeated ten times, and scored
on test families that no shift made. Each training takes about 10 seconds on one core.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd
from burgers import FNO, RMS, X, answers, solve, trained, waves

import spanbench
from spanbench.data.streams import stream
from spanbench.inputs.fields import Fields

SAMPLES, MORE, REPEATS, TESTED = 1000, 50, 10, 100
MEASURED = 100  # solves on which the model's errors are measured, to aim the next ones


def families(rng: np.random.Generator) -> dict[str, np.ndarray]:
    place = (X - rng.random((TESTED, 1)) + 0.5) % 1 - 0.5
    heights = RMS * rng.choice([-1, 1], (TESTED, 1)) * rng.uniform(0.7, 1.3, (TESTED, 1))
    return {
        "own": waves(TESTED, rng),
        **{f"{most} wavenumbers": waves(TESTED, rng, most) for most in (2, 6, 8)},
        "random field": waves(TESTED, rng, 20, decay=1.5),
        "narrow pulses": 3 * heights * np.exp(-((place / 0.06) ** 2)),
        "wide pulses": 2 * heights * np.exp(-((place / 0.2) ** 2)),
        "steps": heights * np.tanh(5 * np.sin(2 * np.pi * place)),
        "half the size": waves(TESTED, rng) / 2,
        "twice the size": waves(TESTED, rng) * 2,
    }


def errors(network: Any, tests: dict[str, np.ndarray]) -> dict[str, float | str]:
    """Relative L2 errors, each over a whole family."""
    found = {}
    for name, f in tests.items():
        u = solve(f)
        found[name] = np.linalg.norm(answers(network, f) - u) / np.linalg.norm(u)
    worst = max(found, key=found.__getitem__)
    return {"own": found["own"], "worst": found[worst], "on": worst}


def compare(seed: int) -> list[dict]:
    f, tests = waves(SAMPLES, stream("train", seed)), families(stream("test", seed))
    train = spanbench.load(f=f, u=solve(f), axes="sample,x", periodic=True)
    first = trained(FNO, train.f, train.u, seed)
    choices = {
        "more of the same": waves(MORE, stream("more", seed)),
        "random shifts": Fields(train).varied(MORE, stream("shifts", seed)).f,
        "by novelty": spanbench.next_inputs(train, MORE, seed=seed),
        "by symmetries": spanbench.next_inputs(
            train, MORE, model=first, symmetries=["translate", "reflect-odd"], seed=seed
        ),
        "by measured errors": spanbench.next_inputs(
            train, MORE, model=first, equation=solve, solves=MEASURED, seed=seed
        ),
    }
    rows = [{"seed": seed, "choice": "as it is", **errors(first, tests)}]
    for choice, more in choices.items():
        f = np.vstack([train.f, more.repeat(REPEATS, axis=0)])
        u = np.vstack([train.u, solve(more).repeat(REPEATS, axis=0)])
        rows.append({"seed": seed, "choice": choice, **errors(trained(FNO, f, u, seed), tests)})
    return rows


if __name__ == "__main__":
    table = pd.DataFrame(row for seed in sys.argv[1:] or (0, 1, 2) for row in compare(int(seed)))
    print(table.to_csv(index=False, float_format="%.4f"))
    means = np.exp(np.log(table[["own", "worst"]]).groupby(table.choice, sort=False).mean())
    means["worst falls by"] = means.worst.iloc[0] / means.worst
    print(f"Geometric means:\n{means.to_string(float_format='{:.3g}'.format)}")
