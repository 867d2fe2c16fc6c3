"""Take packs into the reference results, and remake its claims, scores and figures."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spanbench.analysis.claims.verdicts import claims_table, conventions_table
from spanbench.analysis.results import Results
from spanbench.analysis.scores import score
from spanbench.analysis.tables import write_table
from spanbench.figures.saving import save_figure
from spanbench.report.merging import merge_pack, owner
from spanbench.storage import atomic


def publish(packs: list[Path], reference: Path, paper: dict[str, Any]) -> None:
    """`paper` describes the paper-scale study. Nothing changes unless every pack is accepted."""
    with TemporaryDirectory() as scratch:
        staged = Path(scratch, "reference")
        if reference.exists():
            shutil.copytree(reference, staged)
        for index, pack in enumerate(packs):
            merge_pack(pack, Path(scratch, str(index)), staged, paper)
        _remake(staged, paper)
        for file in filter(Path.is_file, staged.rglob("*")):
            with atomic(reference / file.relative_to(staged)) as stream:
                stream.write(file.read_bytes())


def _remake(reference: Path, paper: dict[str, Any]) -> None:
    def present(names: list[str]) -> list[Path]:
        return [reference / name for name in names if (reference / name).exists()]

    def results(names: list[str]) -> Results:
        return Results(reference, present(names))

    write_table(reference / "claims.csv", claims_table(results(paper["evidence"]), {}, True))
    if readings := sorted(folder.name for folder in reference.glob("tables/poisson-*")):
        table = conventions_table(reference, present(paper["convention_evidence"]), readings)
        write_table(reference / "conventions.csv", table)
    for model, names in paper["scores"].items():
        if len(present(names)) == len(names):
            row = score(
                results(names), model, paper["schedules"][f"poisson/{model}"]["train_count"]
            )
            write_table(reference / "scores" / f"{model}.csv", row)
    for figure, names in paper["figures"].items():
        if present([name for name in names if owner(name)]):
            save_figure([reference / "figures" / f"{figure}.png"], results(names), "paper")
