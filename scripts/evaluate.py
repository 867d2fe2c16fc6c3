"""Jobs that load stored runs, and measure how their models answer."""

from pathlib import Path

from spanbench.bench.experiments.cross_evaluation import evaluate, probe_best
from spanbench.bench.experiments.probes import write_probes
from spanbench.bench.experiments.rolling_out import rollout_table
from spanbench.bench.training.runs import read_runs
from spanbench.data.datasets import read_dataset
from spanbench.data.tables import write_table


def cross(runs: list[Path], tests: list[Path], like: list[Path], output: Path) -> None:
    """Score one (model, seed)'s runs on every test set. `like` is on the training grid."""
    test_sets = [read_dataset(path) for path in tests]
    write_table(output, evaluate(read_runs(runs), test_sets, *map(read_dataset, like)))


def green(runs: list[Path], tests: list[Path], hats: Path, output: Path) -> None:
    """Probe the best run of each chosen train set for its Green's function."""
    test_sets = [read_dataset(path) for path in tests]
    write_probes(output, probe_best(read_runs(runs), test_sets, read_dataset(hats)))


def rollouts(runs: list[Path], tests: list[Path], output: Path, steps: int) -> None:
    """Roll one (model, seed)'s runs out from the starting states of the test sets."""
    write_table(output, rollout_table(read_runs(runs), [*map(read_dataset, tests)], steps))
