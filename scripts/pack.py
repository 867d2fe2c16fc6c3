"""Put a study's tables in one file."""

from pathlib import Path

from spanbench.core.storage import read_json
from spanbench.paper.reference.packs import write_pack


def main(
    results: list[Path], schedules: list[Path], provenance: Path, output: Path, root: Path
) -> None:
    found = {f"{path.parent.name}/{path.stem}": read_json(path)["schedule"] for path in schedules}
    write_pack(output, root, results, {"schedules": found, "provenance": read_json(provenance)})
