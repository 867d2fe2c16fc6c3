"""What the store and an executor save, as ratios in one run: python benchmarks/solves.py"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import spanbench

SLEEP, WORKERS = 0.25, 8
calls: list[None] = []


def solve(f: np.ndarray, seconds: float = 0) -> np.ndarray:
    calls.append(None)
    time.sleep(seconds)
    return np.tanh(f)


def cost(model: Any, **options: Any) -> tuple[int, float]:
    """The solves and the seconds of a whole stress test."""
    calls.clear()
    start = time.perf_counter()
    spanbench.stress_test(model, trained_on=train, solves=300, progress=False, **options)
    return len(calls), time.perf_counter() - start


waves = np.sin(np.pi * np.outer([1, 2, 3, 4], np.linspace(0, 1, 64)))
f = 0.3 * np.random.default_rng(0).normal(size=(500, 4)) @ waves
train = spanbench.load(f=f, u=np.tanh(f), axes="sample,x")
models = [lambda f, c=c: f - c * f**3 for c in np.linspace(0.2, 0.3, 6)]

one, _ = cost(models[0], equation=solve)
six, _ = cost({"first": models[:3], "second": models[3:]}, equation=solve)
print(f"One model takes {one} solves, and six take {six}.")
with TemporaryDirectory() as store:
    first, again = (cost(models[0], equation=solve, store=store)[0] for _ in range(2))
print(f"A call with a store takes {first} solves, and {again} when it is repeated.")
slow = partial(solve, seconds=SLEEP)
seconds = []
for workers in (1, WORKERS):
    with ThreadPoolExecutor(workers) as executor:
        seconds.append(cost(models[0], equation=slow, executor=executor)[1])
ratio = seconds[0] / seconds[1]
print(f"With solves of {SLEEP} s, {WORKERS} workers are {ratio:.1f} times as fast as one.")
