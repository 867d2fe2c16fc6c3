"""Does verify, in 100 solves, find an error as large as 3,000 random inputs do?

    python benchmarks/worst_input.py [designs] [fields]

The random inputs come from the same generator as the training data, which verify never sees.
`among_usual` leaves out the random fields that are larger than 99% of the training inputs, where
the search does not go.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import burgers
import numpy as np
import pandas as pd
from design_problems import KINDS, PROBLEMS
from torch import nn

import spanbench
from spanbench.data.streams import stream

RANDOM, SEEDS = 3000, range(3)
NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "FNO": burgers.FNO,
    "FNO with 5 modes": partial(burgers.FNO, modes=5),
    "CNN": burgers.cnn,
    "MLP": burgers.mlp,
}


def designs() -> Iterator[tuple]:
    for (name, problem), kind, seed in product(PROBLEMS.items(), KINDS, SEEDS):
        rng = stream("designs", seed)
        rows = problem.designs(100, rng)
        model = problem.fitted(kind, rows, seed)
        result = spanbench.verify(
            model,
            trained_on=problem.loaded(rows),
            equation=problem.solve,
            within=problem.box,
            seed=seed,
            progress=False,
        )
        largest = problem.errors(model, problem.designs(RANDOM, rng)).max()
        yield name, kind, seed, largest, largest, result.worst_error


def fields() -> Iterator[tuple]:
    for (kind, build), seed in product(NETWORKS.items(), SEEDS):
        f, others = (burgers.waves(count, stream(count, seed)) for count in (1000, RANDOM))
        train = spanbench.load(f=f, u=burgers.solve(f), axes="sample,x", periodic=True)
        network = burgers.trained(build, train.f, train.u, seed)
        result = spanbench.verify(
            network, trained_on=train, equation=burgers.solve, seed=seed, progress=False
        )
        u = burgers.solve(others)
        misses = np.linalg.norm(burgers.answers(network, others) - u, axis=1)
        errors = misses / np.linalg.norm(u, axis=1)
        is_usual = np.linalg.norm(others, axis=1) <= np.quantile(np.linalg.norm(f, axis=1), 0.99)
        yield "burgers", kind, seed, errors.max(), errors[is_usual].max(), result.worst_error


if __name__ == "__main__":
    kinds = {"designs": designs, "fields": fields}
    rows = [row for name in sys.argv[1:] or kinds for row in kinds[name]()]
    table = pd.DataFrame(
        rows, columns=["problem", "model", "seed", "random", "among_usual", "searched"]
    )
    table["ratio"] = table.searched / table.random
    print(table.to_csv(index=False, float_format="%.4g"))
    for name, ratios in table.groupby("problem", sort=False).ratio:
        print(
            f"{name}: at least as large in {sum(ratios >= 1)} of {len(ratios)} runs; the ratio is "
            f"from {ratios.min():.2f} to {ratios.max():.2f}, with a median of {ratios.median():.2f}"
        )
