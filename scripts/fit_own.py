"""Run a user's `fit`, and store its answers to every question that we will ask."""

import time
from pathlib import Path

import numpy as np

from spanbench.bench.experiments.probes import probe
from spanbench.bench.experiments.rolling_out import counts_for, outcome
from spanbench.bench.models.base import RunSpec, create
from spanbench.bench.training.runs import Run, write_run
from spanbench.data.datasets import read_dataset
from spanbench.measures.divergence import training_error


def main(data: Path, tests: list[Path], output: Path, spec: RunSpec, rollout_steps: int) -> None:
    train, began = read_dataset(data), time.monotonic()
    predict = create(spec, train).fit(train, spec.key(train.space))
    cost, answers = {"seconds": time.monotonic() - began}, {}
    for test in map(read_dataset, tests):
        answer = predict.answer(test)
        answers[f"prediction/{test.label}"] = answer.u
        if answer.is_interpolated:
            answers[f"interpolated/{test.label}"] = np.array(True)
        if rollout_steps and counts_for(train.space, test):
            answers[f"rollout/{test.label}"] = outcome(predict, test, rollout_steps)
        if test.label == train.space and test.basis and test.x.ndim == 1:
            answers |= {f"green/{name}": value for name, value in probe(predict, test).items()}
    status, mse = training_error(predict(train.f), train.u, train.mask)
    curve = np.empty((0, 2))
    write_run(output, Run(spec, train.space, status, mse, answers, curve, train.meta, cost))
