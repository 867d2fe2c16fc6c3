"""Take packs into the reference results, and remake its claims, scores and figures."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from spanbench.benchmark.artifacts import save_figure
from spanbench.benchmark.results import Results
from spanbench.benchmark.scores import score
from spanbench.core.storage import atomic
from spanbench.core.tables import write_table
from spanbench.paper import contents
from spanbench.paper.claims.verdicts import claims_table, conventions_table
from spanbench.paper.reference.merging import merge_pack, owner
from spanbench.paper.reference.scope import Scope


def publish(packs: list[Path], reference: Path, paper: Scope) -> None:
    """Nothing changes unless every pack is accepted."""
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


def _remake(reference: Path, paper: Scope) -> None:
    outputs = paper.outputs

    def present(files: list[str]) -> list[Path]:
        return [reference / name for name in paper.names(files) if (reference / name).exists()]

    def results(files: list[str]) -> Results:
        return Results(reference, present(files), titles=paper.titles)

    claims = claims_table(results(contents.evidence(outputs)), {}, True)
    write_table(reference / "claims.csv", claims)
    if readings := sorted(folder.name for folder in reference.glob("tables/poisson-*")):
        files = present(contents.convention_evidence(outputs, readings))
        write_table(reference / "conventions.csv", conventions_table(reference, files, readings))
    for model in outputs.operators():
        if len(present(inputs := outputs.of_model(model))) == len(inputs):
            row = score(results(inputs), model, paper.schedules[f"poisson/{model}"]["train_count"])
            write_table(reference / "scores" / f"{model}.csv", row)
    for name in contents.FIGURES:
        inputs = contents.figure_inputs(outputs, name)
        if any(owner(str(file.relative_to(reference))) for file in present(inputs)):
            picture = reference / "figures" / f"{name}.png"
            save_figure(contents.figure(name), [picture], results(inputs), "paper")
