"""Split a user's file into a train and a test set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spanbench.data.datasets import write_dataset
from spanbench.readers.measured import read_split, read_whole


def main(
    file: Path, output: list[Path], space: str, keys: dict[str, Any], is_trained: bool
) -> None:
    if is_trained:
        sets = read_split(file, keys, space)
    else:  # all of it is for testing, and its train set is empty
        whole = read_whole(file, keys, space)
        sets = replace(whole, f=whole.f[:0], u=whole.u[:0]), whole
    for path, data in zip(output, sets, strict=True):
        write_dataset(path, data)
    print(*sets[0].meta["read"], sep="\n")
