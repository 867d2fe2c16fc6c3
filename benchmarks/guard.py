"""What the guard adds to a model's time, for one state of 128 points: python benchmarks/guard.py"""

import time
import timeit
from collections.abc import Callable

import numpy as np

import spanbench

POINTS, SAMPLES, CALLS = 128, 1000, 50


def model(f: np.ndarray) -> np.ndarray:
    return f - f**3 / 30


def milliseconds(call: Callable[[], object]) -> float:
    """Of CPU time, in the quickest of several rounds: other work on the machine only adds to it."""
    return 1000 * min(timeit.repeat(call, timer=time.process_time, number=CALLS, repeat=7)) / CALLS


# A random walk varies in every direction, which is the guard's slowest case.
steps = np.random.default_rng(0).normal(size=(SAMPLES + 1, POINTS))
state, *f = 0.05 * steps.cumsum(axis=1)
train = spanbench.load(f=np.array(f), u=3 * np.tanh(np.array(f) / 3), axes="sample,x")
guards = {
    "inputs alone": spanbench.guard(train),
    "with a forecast": spanbench.guard(train, model=model, equation=lambda f: 3 * np.tanh(f / 3)),
}
own = milliseconds(lambda: model(state))
print(f"The model takes {own:.3f} ms.")
for name, guard in guards.items():
    for query in (state, 8 * state):
        verdict = "accepted" if guard.check(query).accepted.item() else "refused"
        spent = milliseconds(lambda: guard.check(query))  # noqa: B023
        print(f"{name}, {verdict}: {spent - (own if guard.forecast else 0):.2f} ms more")
