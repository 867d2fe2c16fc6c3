"""Split a user's file into a train and a test set."""

from pathlib import Path
from typing import Any

from spanbench.audit.measured import read_split
from spanbench.core.datasets import write_dataset


def main(file: Path, output: list[Path], space: str, keys: dict[str, Any]) -> None:
    for path, data in zip(output, read_split(file, keys, space), strict=True):
        write_dataset(path, data)
