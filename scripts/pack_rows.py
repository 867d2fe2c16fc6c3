"""Pack the finished runs of this folder, however few, for `publish`."""

from pathlib import Path

from spanbench.paper.reference.packing_rows import pack_rows
from spanbench.workflow.home import WORKFLOW
from spanbench.workflow.paper_scale import paper_scope
from spanbench.workflow.provenance import machine


def main() -> None:
    """With `--directory`, the folder can be another checkout, whose code trained the runs."""
    trainer = Path.cwd() if Path("src/spanbench").is_dir() else WORKFLOW
    provenance = machine(trainer) | {"scored_at": machine(WORKFLOW)["commit"]}
    results = Path("results", "paper")
    pack_rows(results, results / "rows.zip", paper_scope(), provenance)
