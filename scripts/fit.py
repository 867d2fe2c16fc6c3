"""Fit one model that brings its own method."""

import time
from pathlib import Path

from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.runs import finish, with_cost, write_run
from spanbench.data.datasets import read_dataset


def main(data: Path, output: Path, spec: RunSpec) -> None:
    train_set, began = read_dataset(data), time.monotonic()
    model = create(spec, train_set)
    run = finish(model, model.fit(train_set, spec.key(train_set.space)), train_set)
    write_run(output, with_cost(run, began))
