"""Collect the final training losses of a model that never sees u. They choose its best seed."""

from pathlib import Path

import pandas as pd

from spanbench.core.tables import write_table
from spanbench.training.runs import read_runs


def main(runs: list[Path], output: Path) -> None:
    rows = [(run.space, run.spec.seed, run.loss) for run in read_runs(runs)]
    write_table(output, pd.DataFrame(rows, columns=["train", "seed", "loss"]))
