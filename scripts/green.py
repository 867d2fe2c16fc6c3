"""Probe the best run of each chosen train set for its Green's function."""

from pathlib import Path

from spanbench.benchmark.cross_evaluation import probe_best
from spanbench.benchmark.probes import write_probes
from spanbench.core.datasets import read_dataset
from spanbench.training.runs import read_runs


def main(runs: list[Path], tests: list[Path], hats: Path, output: Path) -> None:
    test_sets = [read_dataset(path) for path in tests]
    write_probes(output, probe_best(read_runs(runs), test_sets, read_dataset(hats)))
