"""What a job asks the scheduler for. docs/clusters.md has the measurements behind the numbers.

Each retry doubles both memory and time.
"""

import math
from collections.abc import Callable
from typing import Any

from spanbench.bench.workflow.study import Study

_BASE_MB = 1200  # the largest job of `quick` takes under 500 MB
_BASE_MINUTES = 5
_MARGIN = 3
_GPU_GAIN = 5  # a cautious guess for one run; a stack gains as much again


def memory(study: Study, *, stack: bool = False) -> Callable[..., int]:
    def megabytes(wildcards: Any, attempt: int) -> int:
        experiment, config = wildcards.experiment, study.config
        sets = len(study.experiments[experiment].spaces)
        samples = (study.experiments[experiment].train_count or config.train_count) * (
            sets if stack else 1
        ) + config.test_count * sets
        data = 64 * samples * study.nodes(experiment) / 1e6  # four copies of f and u
        cuda = 3000 if _is_on_gpu(study, wildcards.model) else 0
        guess = math.ceil(_BASE_MB + data + cuda + (3000 if stack else 0))
        return (study.entries[wildcards.model].resources.mem_mb or guess) * 2 ** (attempt - 1)

    return megabytes


def minutes(study: Study, *, stack: bool = False) -> Callable[..., int]:
    def request(wildcards: Any, attempt: int) -> int:
        work = training_seconds(study, wildcards.experiment, wildcards.model) / 60
        if stack:
            work *= len(study.experiments[wildcards.experiment].spaces)
            work /= _GPU_GAIN if _is_on_gpu(study, wildcards.model) else 1
        guess = math.ceil(_BASE_MINUTES + _MARGIN * work)
        return (study.entries[wildcards.model].resources.runtime or guess) * 2 ** (attempt - 1)

    return request


def gpus(study: Study, usual: int) -> Callable[..., int]:
    def count(wildcards: Any) -> int:
        declared = study.entries[wildcards.model].resources.gpu
        return usual if declared is None else declared

    return count


def training_seconds(study: Study, experiment: str, model: str) -> float:
    """A guess at how long one run takes."""
    entry = study.entries[model]
    step_ms = entry.kind.step_ms[study.config.route == "stock"]
    seconds = (
        step_ms
        * study.settings(experiment, model).steps
        / 1000
        * max(1, study.nodes(experiment) / 23)
    )
    if experiment in study.boards:  # its batches are small, and it also chooses a rate
        seconds /= 4
    return seconds / _GPU_GAIN if _is_on_gpu(study, model) else seconds


def _is_on_gpu(study: Study, model: str) -> bool:
    return study.config.device == "cuda" and "device" in study.entries[model].kind.uses
