"""Take packs into the reference results, and remake its claims, scores and figures."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from spanbench.core.storage import atomic, read_json
from spanbench.core.tables import write_table
from spanbench.paper import contents
from spanbench.paper.claims.trials import Evidence
from spanbench.paper.claims.verdicts import claims_table, conventions_table
from spanbench.paper.reference.merging import merge_pack, owner
from spanbench.paper.reference.scope import Scope
from spanbench.reports.artifacts import save_figure
from spanbench.reports.results import Results
from spanbench.reports.scores import score


def publish(packs: list[Path], reference: Path, paper: Scope, reduced: list[str]) -> None:
    """Nothing changes unless every pack is accepted."""
    with TemporaryDirectory() as scratch:
        staged = Path(scratch, "reference")
        if reference.exists():
            shutil.copytree(reference, staged)
        for index, pack in enumerate(packs):
            merge_pack(pack, Path(scratch, str(index)), staged, paper, reduced)
        _remake(staged, paper)
        for file in filter(Path.is_file, staged.rglob("*")):
            with atomic(reference / file.relative_to(staged)) as stream:
                stream.write(file.read_bytes())


def _remake(reference: Path, paper: Scope) -> None:
    outputs = paper.outputs

    def present(files: list[str]) -> list[Path]:
        return [reference / name for name in paper.names(files) if (reference / name).exists()]

    def results(files: list[str]) -> Results:
        return Results(reference, present(files), labels=paper.labels)

    def evidence(files: list[Path], experiment: str = "poisson") -> Evidence:
        schedules = read_json(reference / "provenance.json")["schedules"]
        return Evidence(reference, files, experiment, paper.labels, schedules, paper.schedules)

    claims = claims_table(evidence(present(contents.evidence(outputs))))
    write_table(reference / "claims.csv", claims)
    if readings := sorted(folder.name for folder in reference.glob("tables/poisson-*")):
        files = present(contents.convention_evidence(outputs, readings))
        write_table(reference / "conventions.csv", conventions_table(evidence, files, readings))
    for model in outputs.operators():
        inputs = outputs.of_model(model)
        if present(outputs.greens([model], "all")):
            row = score(results(inputs), model, paper.schedules[f"poisson/{model}"])
            write_table(reference / "scores" / f"{model}.csv", row)
    for name in contents.FIGURES:
        inputs = contents.figure_inputs(outputs, name)
        owners = {owner(str(file.relative_to(reference))) or "" for file in present(inputs)}
        if any(
            key.startswith("poisson-") if contents.figure(name).is_extra else key for key in owners
        ):
            picture = reference / "figures" / f"{name}.png"
            save_figure(contents.figure(name), [picture], results(inputs), "paper")
            _shrink(picture)


def _shrink(picture: Path) -> None:
    """Make a PNG smaller by keeping 256 colours, spread evenly so that colour bars stay true."""
    colours = Image.open(picture).convert("RGB")
    colours.quantize(method=Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)
