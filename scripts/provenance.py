"""Record what made these results."""

from pathlib import Path
from typing import Any

from spanbench.bench.workflow.home import WORKFLOW
from spanbench.bench.workflow.provenance import as_stored, machine
from spanbench.data.storage import read_arrays, read_json, write_json


def main(
    schedules: list[Path],
    hats: list[Path],
    operators: list[Path],
    output: Path,
    config: dict[str, Any],
    keep: bool,
    changed: dict[str, list[str]],
    beyond: list[str],
) -> None:
    runs = {f"{path.parent.name}/{path.stem}": read_json(path) for path in schedules}
    solved = {path.parent.name: read_arrays(path, only=[])[1] for path in operators}
    config = as_stored(config, runs, changed, beyond)
    for name, meta in solved.items():
        config["equations"][name] |= meta.get(
            "problem", dict.fromkeys(["a", "b", "c", "left", "right"])
        )
    record = {
        "config": config,
        "kept_results": keep,
        "runs": runs,
        "fem_solver": {path.parts[-3]: read_arrays(path, only=[])[1]["solver"] for path in hats},
        "equation_errors": {name: meta["relative_error"] for name, meta in solved.items()},
    }
    write_json(output, record | machine(WORKFLOW))
