"""Put a study's tables in one file."""

from pathlib import Path

from spanbench.benchmark.schedules import by_model
from spanbench.core.storage import read_json
from spanbench.paper.reference.packs import write_pack


def main(
    results: list[Path], schedules: list[Path], provenance: Path, output: Path, root: Path
) -> None:
    manifest = {"schedules": by_model(schedules), "provenance": read_json(provenance)}
    write_pack(output, root, results, manifest)
