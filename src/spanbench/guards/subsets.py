"""Joining sets of inputs, and choosing from them."""

from dataclasses import replace

import numpy as np

from spanbench.data.datasets import Dataset
from spanbench.data.samples import first_of_each
from spanbench.guards.novelty import InputGuard
from spanbench.guards.quantities import in_blocks, values_of


def joined(sets: list[Dataset]) -> Dataset:
    """The inputs of several sets of one form."""
    first = sets[0]
    parameters = {n: np.concatenate([s.parameters[n] for s in sets]) for n in first.parameters}
    return replace(first.with_inputs(np.vstack([each.f for each in sets])), parameters=parameters)


def spaced(data: Dataset, count: int) -> Dataset:
    """At most `count` samples, from all over the set."""
    return data.subset(np.linspace(0, len(data.f) - 1, min(count, len(data.f))).astype(int))


def spread_out(points: np.ndarray, count: int) -> np.ndarray:
    """Which of the points, in random order, to take: half as they come, and then the farthest."""
    if count >= len(points):
        return np.arange(len(points))
    points = points / np.maximum(points.std(axis=0), 1e-3)
    chosen: list[int] = []
    distances = np.full(len(points), np.inf)
    for place in range(count):
        chosen.append(place if place < count // 2 else int(distances.argmax()))
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        distances[chosen[-1]] = -1
    return np.array(chosen)


def is_in_training(sets: list[Dataset], train: Dataset, inputs: InputGuard) -> np.ndarray:
    """For each sample of the sets, whether it is a training sample."""
    usual = inputs.usual(train)
    directions = (
        np.random.default_rng(0).normal(size=(len(inputs.units), 4)) / inputs.units[:, None]
    )
    blocks = [b for each in (usual, *sets) for b in in_blocks(values_of(each, inputs.parameters))]
    shadows = np.vstack([block @ directions for block in blocks])
    return first_of_each(shadows)[len(usual.f) :] < len(usual.f)
