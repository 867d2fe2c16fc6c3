"""Time a whole training step in each of its forms, in one run.

    ./run python benchmarks/training.py [--json] [--device cuda --runs 25] [MODEL...]

`stock` is the library's module under eager AdamW, `torch` our fast form in torch (in NumPy, for the
linear model), and `native` the step in C. Times are per run-step: a stack's step divided by its
runs. The forms take turns, and each reports its best round, so that a busy machine slows all alike.
To time the build for AVX2 on a newer processor, set SPANBENCH_CFLAGS=-march=x86-64-v3.
"""

import argparse
import json
import os
import resource
import sys
import time
from collections.abc import Callable

from spanbench.bench.workflow.launch import TUNING

ROUNDS = 7
SECONDS = 0.4  # a round, roughly
MODELS = ["linear", "deep_linear", "mlp", "deeponet", "pi_deeponet", "fno"]
FORMS = ["stock", "torch", "native"]

Steps = Callable[[int], object]


def stepping(model_name: str, form: str, options: argparse.Namespace) -> tuple[Steps, int]:
    """A function that takes some steps, and how many runs it trains at once."""
    import numpy as np

    import spanbench
    from spanbench.bench.models.base import RunSpec, create
    from spanbench.bench.training import loop
    from spanbench.bench.workflow.config_files import shipped_config
    from spanbench.bench.workflow.study import Study
    from spanbench.problems.spaces import PAPER_SPACES

    route = "stock" if form == "stock" else "fast"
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
    if form == "torch":
        model.native_form = lambda: None
    stepper, chunk = loop.make_stepper(model, sets), loop.chunk_size(model)
    if form == "native" and stepper.form != "native":
        print(f"{model_name} has no native step here, so that column is of {stepper.form}")
    rows = loop.chunk_rows(model, sets, 0)

    def advance(steps: int) -> None:
        for start in range(0, steps, chunk):
            size = min(chunk, steps - start)
            stepper.advance(0, np.full(size, 1e-4), None if rows is None else rows[:size]).tolist()

    return advance, runs


def milliseconds(advance: Steps, steps: int, device: str) -> float:
    clock = time.process_time if device == "cpu" else time.perf_counter
    start = clock()
    advance(steps)
    return 1e3 * (clock() - start) / steps


def measure(model: str, options: argparse.Namespace) -> dict[str, float]:
    """Milliseconds a run-step, for each form that the model has on this device."""
    has_native = model != "linear" and options.device == "cpu"
    forms = {form: stepping(model, form, options) for form in FORMS[: 2 + has_native]}
    steps = {}
    for form, (advance, _) in forms.items():
        advance(3)
        steps[form] = max(2, int(1e3 * SECONDS / milliseconds(advance, 3, options.device)))
    if model == "linear":  # compression is paid once, so spread it over Appendix B's schedule
        steps["torch"] = 2000
    rounds = [
        {
            form: milliseconds(advance, steps[form], options.device) / runs
            for form, (advance, runs) in forms.items()
        }
        for _ in range(ROUNDS)
    ]
    return {form: min(times[form] for times in rounds) for form in forms}


def flops(model: str, options: argparse.Namespace) -> float:
    """In the matrix products of one run-step in torch, which cannot see the linear model's."""
    from torch.utils.flop_counter import FlopCounterMode

    on_cpu = argparse.Namespace(**vars(options) | {"device": "cpu", "runs": 1})
    advance, _ = stepping(model, "torch", on_cpu)
    with FlopCounterMode(display=False) as counter:
        advance(1)
    return counter.get_total_flops()


def peak_flops(device: str) -> float:
    """A second's worth in a large float32 matrix product, by the best library that torch has."""
    import torch

    size = 8192 if device == "cuda" else 1536
    matrix = torch.randn(size, size, device=device)
    products: list[Steps] = [lambda _: (matrix @ matrix).sum().tolist()]
    if device == "cpu" and torch.backends.mkldnn.is_available():  # MKL is slow on AMD processors
        packed = matrix.to_mkldnn()
        products.append(lambda _: torch.nn.functional.linear(packed, packed))
    best = min(milliseconds(product, 1, device) for product in products * ROUNDS)
    return 2 * size**3 / best * 1e3


def print_table(times: dict[str, dict[str, float]], options: argparse.Namespace) -> None:
    peak = peak_flops(options.device)
    headings = [*(f"{form} ms" for form in FORMS), "over stock", "over torch", "of peak"]
    print(f"{'model':12}", *(f"{heading:>10}" for heading in headings))
    for model, row in times.items():
        default = row.get("native", row["torch"])
        share = flops(model, options) / default * 1e3 / peak
        cells = [f"{row[form]:.3f}" if form in row else "-" for form in FORMS]
        cells += [f"{row[form] / default:.1f}x" for form in ("stock", "torch")]
        cells.append(f"{share:.0%}" if share else "-")
        print(f"{model:12}", *(f"{cell:>10}" for cell in cells))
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

    # All forms get a job's environment, which must be in place when the process starts.
    environment = TUNING | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    if not environment.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | environment)

    times = {model: measure(model, options) for model in options.models or MODELS}
    print(json.dumps(times)) if options.json else print_table(times, options)


if __name__ == "__main__":
    main()
