"""What a job asks the scheduler for. docs/clusters.md has the measurements behind the numbers.

Each retry doubles both memory and time.
"""

import math
from collections.abc import Callable
from typing import Any

from spanbench.workflow.study import Study

_BASE_MB = 1200  # the largest job of `quick` takes under 500 MB
_BASE_MINUTES = 5
_MARGIN = 3
_GPU_GAIN = 5  # a cautious guess for one run; a stack gains as much again


def memory(study: Study, *, stack: bool = False) -> Callable[..., int]:
    def megabytes(wildcards: Any, attempt: int) -> int:
        experiment, config = wildcards.experiment, study.config
        sets = len(study.experiments[experiment].spaces)
        samples = config.train_count * (sets if stack else 1) + config.test_count * sets
        data = 64 * samples * _nodes(study, experiment) / 1e6  # four copies of f and u
        cuda = 3000 if config.device == "cuda" and _is_network(study, wildcards) else 0
        return math.ceil(_BASE_MB + data + cuda + (3000 if stack else 0)) * 2 ** (attempt - 1)

    return megabytes


def minutes(study: Study, *, stack: bool = False) -> Callable[..., int]:
    def request(wildcards: Any, attempt: int) -> int:
        experiment, config = wildcards.experiment, study.config
        step_ms = study.kind(wildcards.model).step_ms[config.route == "stock"]
        work = step_ms * config.models[wildcards.model]["steps"] / 60_000
        work *= max(1, _nodes(study, experiment) / 23)
        work *= len(study.experiments[experiment].spaces) if stack else 1
        if config.device == "cuda" and _is_network(study, wildcards):
            work /= _GPU_GAIN ** (2 if stack else 1)
        return math.ceil(_BASE_MINUTES + _MARGIN * work) * 2 ** (attempt - 1)

    return request


def _nodes(study: Study, experiment: str) -> int:
    return (study.config.n_grid + 1) ** (2 if experiment == "poisson2d" else 1)


def _is_network(study: Study, wildcards: Any) -> bool:
    return study.kind(wildcards.model).job == "network"
