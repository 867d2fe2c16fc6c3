"""Fit one model that brings its own method."""

from pathlib import Path

from spanbench.core.datasets import read_dataset
from spanbench.models.base import RunSpec, create
from spanbench.training.runs import finish, write_run


def main(data: Path, output: Path, spec: RunSpec) -> None:
    train_set = read_dataset(data)
    model = create(spec, train_set)
    write_run(output, finish(model, model.fit(train_set, spec.key(train_set.space)), train_set))
