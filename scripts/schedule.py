"""Read off a model's runs what they were trained with, and refuse a mixture."""

from pathlib import Path

from spanbench.benchmark.schedules import read_schedule
from spanbench.core.storage import write_json
from spanbench.problems.recipe import Recipe


def main(
    runs: list[Path],
    tests: list[Path],
    output: Path,
    trains: list[Path],
    recipes: dict[str, Recipe],
) -> None:
    write_json(output, read_schedule(runs, trains, tests, recipes))
