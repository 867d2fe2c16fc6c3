"""Take packs into the reference results, and remake its claims, scores, figures and pages."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from PIL import Image

from spanbench.bench.paper import contents
from spanbench.bench.paper.claims.trials import Evidence
from spanbench.bench.paper.claims.verdicts import claims_table, conventions_table
from spanbench.bench.paper.reference.commands import figure_command, rows_command
from spanbench.bench.paper.reference.merging import merge_pack, owner
from spanbench.bench.paper.reference.rows import draw_moves, read_records, row_files
from spanbench.bench.paper.reference.scope import Scope
from spanbench.bench.paper.reference.summary import Summary
from spanbench.bench.paper.report import render_reference_report
from spanbench.bench.reports.artifacts import Drawn, stamp
from spanbench.bench.reports.results import Results
from spanbench.bench.reports.scores import scorecard_row
from spanbench.data.storage import atomic, read_json, write_text
from spanbench.data.tables import write_table
from spanbench.pages.style import write_figure

_COMMAND_COLUMNS = ["figure", "command", "cost"]


def publish(packs: list[Path], reference: Path, paper: Scope, reduced: list[str]) -> None:
    """Nothing changes unless every pack is accepted."""
    with TemporaryDirectory() as scratch:
        staged = Path(scratch, "reference")
        if reference.exists():
            shutil.copytree(reference, staged)
        for index, pack in enumerate(packs):
            merge_pack(pack, Path(scratch, str(index)), staged, paper, reduced)
        _judge(staged, paper)
        commands = _draw(staged, paper) + _draw_rows(staged, paper)
        write_table(staged / "commands.csv", pd.DataFrame(commands, columns=_COMMAND_COLUMNS))
        summary = Summary(staged, paper.labels)
        write_text(staged / "README.md", summary.markdown())
        tables = _results(staged, paper, paper.outputs.heatmaps(among=paper.outputs.operators()))
        write_text(staged / "report.html", render_reference_report(summary, tables, paper.config))
        for file in filter(Path.is_file, staged.rglob("*")):
            with atomic(reference / file.relative_to(staged)) as stream:
                stream.write(file.read_bytes())
        for file in sorted(filter(Path.is_file, reference.rglob("*"))):
            if not (staged / file.relative_to(reference)).exists():  # a longer run has replaced it
                file.unlink()


def _present(reference: Path, paper: Scope, files: list[str]) -> list[Path]:
    return [reference / name for name in paper.names(files) if (reference / name).exists()]


def _results(reference: Path, paper: Scope, files: list[str]) -> Results:
    return Results(reference, _present(reference, paper, files), labels=paper.labels)


def _row_files(reference: Path) -> list[Path]:
    return [reference / name for key in read_records(reference) for name in row_files(key)]


def _judge(reference: Path, paper: Scope) -> None:
    """Write claims.csv, conventions.csv and the scores."""
    outputs, rows = paper.outputs, _row_files(reference)
    schedules = read_json(reference / "provenance.json")["schedules"]

    def evidence(files: list[Path], experiment: str = "poisson") -> Evidence:
        return Evidence(reference, files, experiment, paper.labels, schedules, paper.schedules)

    files = _present(reference, paper, contents.evidence(outputs)) + rows
    write_table(reference / "claims.csv", claims_table(evidence(files)))
    experiments = {key.split("/")[0] for key in [*schedules, *read_records(reference)]}
    readings = sorted(experiments & set(paper.readings))
    files = _present(reference, paper, contents.convention_evidence(outputs, readings)) + rows
    write_table(reference / "conventions.csv", conventions_table(evidence, files, readings))
    for model in outputs.operators():
        if _present(reference, paper, outputs.greens([model], "all")):
            results = _results(reference, paper, outputs.of_model(model))
            row = scorecard_row(results, model, paper.schedules[f"poisson/{model}"])
            write_table(reference / "scores" / f"{model}.csv", row)


def _draw(reference: Path, paper: Scope) -> list[dict[str, Any]]:
    """Each figure that has a published result to show. Returns the commands that remake them."""
    commands = []
    for name in contents.FIGURES:
        inputs = contents.figure_inputs(paper.outputs, name)
        results = _results(reference, paper, inputs)
        owners = {owner(str(file.relative_to(reference))) for file in results.files.values()}
        needed = "poisson-" if contents.figure(name).is_extra else ""
        if any(key and key.startswith(needed) for key in owners):
            _save(reference / "figures" / name, contents.figure(name).draw(results), results)
            commands.append(figure_command(name, paper.names(inputs), reference, paper))
    return commands


def _draw_rows(reference: Path, paper: Scope) -> list[dict[str, Any]]:
    """The single rows beside the published ones, and Fig. 10 for those that it has a place for."""
    for old in [*reference.glob("figures/single_rows.*"), *reference.glob("figures/rows_*")]:
        old.unlink()
    records, files, fig10 = read_records(reference), _row_files(reference), contents.figure("fig10")
    if not records:
        return []
    models = {key.split("/")[1] for key in records}
    whole = [file for model in models for file in paper.outputs.of_model(model)]
    rows = Results(reference / "rows", files, labels=paper.labels)
    drawn = draw_moves(rows, _results(reference, paper, whole))
    _save(reference / "figures/single_rows", drawn, rows)
    commands = [rows_command("single_rows", {key: [*records[key]] for key in records}, paper)]

    shown: dict[
        str, dict[str, list[str]]
    ] = {}  # by experiment, and then as `rows_command` takes it
    for key in sorted(records):
        if spaces := [space for space in fig10.rows if space in records[key]]:
            shown.setdefault(key.split("/")[0], {})[key] = spaces
    for experiment in shown:
        rows = Results(reference / "rows", files, experiment, paper.labels)
        _save(reference / "figures" / f"rows_{experiment}", fig10.draw(rows), rows)
        commands.append(rows_command(f"rows_{experiment}", shown[experiment], paper))
    return commands


def _save(stem: Path, drawn: Drawn, results: Results) -> None:
    figure, numbers = drawn
    stamp(figure, results, "paper")
    write_figure(stem.with_suffix(".png"), figure)
    _shrink(stem.with_suffix(".png"))
    write_table(stem.with_suffix(".csv"), numbers, "%.4g")


def _shrink(picture: Path) -> None:
    """Make a PNG smaller by keeping 256 colours, spread evenly so that colour bars stay true."""
    colours = Image.open(picture).convert("RGB")
    colours.quantize(method=Image.Quantize.MAXCOVERAGE).save(picture, optimize=True)
