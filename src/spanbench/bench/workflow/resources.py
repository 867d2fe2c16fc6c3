"""What a job asks the scheduler for. docs/clusters.md has the measurements behind the numbers."""

import math

from spanbench.bench.workflow.study import Study

_BASE_MB = 1200  # the largest job of `quick` takes under 500 MB
_BASE_MINUTES = 5
_MARGIN = 3
_GPU_GAIN = 5  # a cautious guess for one run; a stack gains as much again


def megabytes(study: Study, experiment: str, model: str, is_stack: bool) -> int:
    planned, config = study.experiments[experiment], study.config
    sets = len(planned.spaces)
    trained = (planned.train_count or config.train_count) * (sets if is_stack else 1)
    samples = trained + config.test_count * sets
    data = 64 * samples * study.nodes(experiment) / 1e6  # four copies of f and u
    cuda = 3000 if _is_on_gpu(study, model) else 0
    guess = math.ceil(_BASE_MB + data + cuda + (3000 if is_stack else 0))
    return study.entries[model].resources.mem_mb or guess


def minutes(study: Study, experiment: str, model: str, is_stack: bool) -> int:
    work = training_seconds(study, experiment, model) / 60
    if is_stack:
        work *= len(study.experiments[experiment].spaces)
        work /= _GPU_GAIN if _is_on_gpu(study, model) else 1
    return study.entries[model].resources.runtime or math.ceil(_BASE_MINUTES + _MARGIN * work)


def training_seconds(study: Study, experiment: str, model: str) -> float:
    """A guess at how long one run takes."""
    step_ms = study.entries[model].kind.step_ms[study.config.route == "stock"]
    steps = study.settings(experiment, model).steps
    seconds = step_ms * steps / 1000 * max(1, study.nodes(experiment) / 23)
    if experiment in study.boards:  # its batches are small, and it also chooses a rate
        seconds /= 4
    return seconds / _GPU_GAIN if _is_on_gpu(study, model) else seconds


def _is_on_gpu(study: Study, model: str) -> bool:
    return study.config.device == "cuda" and "device" in study.entries[model].kind.uses
