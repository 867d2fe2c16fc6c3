"""Take packs into results/reference."""

from pathlib import Path

from spanbench.core.errors import InputError
from spanbench.paper.reference.publishing import publish
from spanbench.workflow.paper_scale import paper_scope


def main(packs: list[Path], reduced: list[str]) -> None:
    reference = Path("results", "reference")
    if not packs and not reference.exists():
        raise InputError("config: packs: name the files to take in, such as packs=[pack.zip]")
    publish(packs, reference, paper_scope(), reduced)
