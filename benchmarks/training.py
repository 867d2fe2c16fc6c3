"""Time a training step on the stock route against the fast one, in one run.

    ./run python benchmarks/training.py [--json] [--device cuda --runs 25] [MODEL...]

Times are per run-step: a stack's step divided by its runs. The two routes take turns, and each
reports its best round, so that a busy machine slows both alike.
"""

import argparse
import json
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

from spanbench.bench.workflow.launch import TUNING

ROUNDS = 7
SECONDS = 0.4  # a round, roughly
MODELS = ["linear", "deep_linear", "mlp", "deeponet", "pi_deeponet", "fno"]

Steps = Callable[[int], object]


def stepping(model_name: str, route: str, options: argparse.Namespace) -> tuple[Steps, int]:
    """A function that takes some steps, and how many runs it trains at once."""
    import numpy as np

    import spanbench
    from spanbench.bench.models.base import RunSpec, create
    from spanbench.bench.training import loop
    from spanbench.bench.workflow.config_files import shipped_config
    from spanbench.bench.workflow.study import Study
    from spanbench.problems.spaces import PAPER_SPACES

    changes = {"scale": "paper", "route": route, "device": options.device}
    study = Study(shipped_config() | changes)
    spec = study.run_spec("poisson", model_name, 0)
    runs = (
        options.runs
        if route == "fast" and study.entries[model_name].kind.rule == "train_network"
        else 1
    )
    sets = [
        spanbench.dataset(PAPER_SPACES[run % 25], n_grid=options.n_grid, count=options.count)
        for run in range(runs)
    ]
    if model_name == "linear":  # whole fits, so the compression is timed too
        return lambda steps: create(RunSpec(**spec.flat() | {"steps": steps}), sets[0]).fit(
            sets[0], ""
        ), 1

    model = create(spec, sets[0])
    stepper, rows, chunk = (
        loop.make_stepper(model, sets),
        loop.chunk_rows(model, sets, 0),
        loop.chunk_size(model),
    )

    def advance(steps: int) -> None:
        for start in range(0, steps, chunk):
            size = min(chunk, steps - start)
            stepper.advance(0, np.full(size, 1e-4), None if rows is None else rows[:size]).tolist()

    return advance, runs


def milliseconds(advance: Steps, steps: int) -> float:
    start = time.perf_counter()
    advance(steps)
    return 1e3 * (time.perf_counter() - start) / steps


def measure(model: str, options: argparse.Namespace) -> dict[str, float]:
    routes = {
        "stock_ms": stepping(model, "stock", options),
        "tuned_ms": stepping(model, "fast", options),
    }
    steps = {}
    for name, (advance, _) in routes.items():
        advance(3)
        steps[name] = max(2, int(1e3 * SECONDS / milliseconds(advance, 3)))
    if model == "linear":  # compression is paid once, so spread it over Appendix B's schedule
        steps["tuned_ms"] = 2000
    rounds = [
        {
            name: milliseconds(advance, steps[name]) / runs
            for name, (advance, runs) in routes.items()
        }
        for _ in range(ROUNDS)
    ]
    return {name: min(times[name] for times in rounds) for name in routes}


def flops(model: str, options: argparse.Namespace) -> float:
    """In the matrix products of one tuned run-step. torch cannot see the linear model's."""
    from torch.utils.flop_counter import FlopCounterMode

    on_cpu = argparse.Namespace(**vars(options) | {"device": "cpu", "runs": 1})
    advance, _ = stepping(model, "fast", on_cpu)
    with FlopCounterMode(display=False) as counter:
        advance(1)
    return counter.get_total_flops()


def peak_flops(device: str) -> float:
    """A second's worth in a large float32 matrix product: the peak that can be had."""
    import torch

    size = 8192 if device == "cuda" else 1536
    matrix = torch.randn(size, size, device=device)
    best = min(milliseconds(lambda _: (matrix @ matrix).sum().tolist(), 1) for _ in range(ROUNDS))
    return 2 * size**3 / best * 1e3


def print_table(times: dict[str, Any], options: argparse.Namespace) -> None:
    peak = peak_flops(options.device)
    print(f"{'model':12} {'stock ms':>9} {'tuned ms':>9} {'speed-up':>9} {'of peak':>8}")
    for model, row in times.items():
        stock, tuned = row["stock_ms"], row["tuned_ms"]
        share = flops(model, options) / tuned * 1e3 / peak
        shown = f"{share:.0%}" if share else "-"
        print(f"{model:12} {stock:9.3f} {tuned:9.3f} {stock / tuned:8.1f}x {shown:>8}")
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )
    print(f"float32 peak: {peak / 1e9:.0f} GFLOP/s on {options.device}; memory: {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--runs", type=int, default=1, help="stack this many on the fast route")
    parser.add_argument("--count", type=int, default=10_000, help="training examples")
    parser.add_argument("--n-grid", type=int, default=22)
    options = parser.parse_args()
    if set(options.models) - set(MODELS):
        parser.error(f"the models are {', '.join(MODELS)}")

    # Both routes get a job's environment, which must be in place when the process starts.
    environment = TUNING | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    if not environment.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | environment)

    times = {model: measure(model, options) for model in options.models or MODELS}
    print(json.dumps(times)) if options.json else print_table(times, options)


if __name__ == "__main__":
    main()
