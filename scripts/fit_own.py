"""Run a user's `fit`, and store its answers to every question that we will ask."""

import time
from pathlib import Path

import numpy as np

from spanbench.benchmark.probes import probe
from spanbench.benchmark.rolling_out import counts_for, outcome
from spanbench.core.datasets import read_dataset
from spanbench.models.base import RunSpec, create
from spanbench.training.runs import Run, training_error, write_run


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
    status, mse = training_error(predict(train.f), train.u)
    curve = np.empty((0, 2))
    write_run(output, Run(spec, train.space, status, mse, answers, curve, train.meta, cost))
