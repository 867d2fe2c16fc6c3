"""The published results: compare with them, and add to them."""

from pathlib import Path

import pandas as pd

from spanbench.bench.experiments.schedules import by_model
from spanbench.bench.paper.reference.comparison import compare
from spanbench.bench.paper.reference.packing_rows import pack_rows
from spanbench.bench.paper.reference.packs import write_pack
from spanbench.bench.paper.reference.publishing import publish
from spanbench.bench.reports.results import Results
from spanbench.bench.workflow.home import REFERENCE, WORKFLOW
from spanbench.bench.workflow.paper_scale import paper_scope
from spanbench.bench.workflow.provenance import machine
from spanbench.data.storage import read_json
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError


def comparison(results: list[Path], schedules: list[Path], output: Path, root: Path) -> None:
    """Set this run's tables beside the reference's."""
    yours, theirs = Results(root, results), Results(REFERENCE, REFERENCE.glob("*/*/*.csv"))
    published, tables = read_json(REFERENCE / "provenance.json")["schedules"], {}
    for path in schedules:
        experiment, model = path.parent.name, path.stem
        if model in yours.models(experiment) and model in theirs.models(experiment):
            pair = yours.table(model, experiment), theirs.table(model, experiment)
            equal = read_json(path)["schedule"] == published[f"{experiment}/{model}"]
            tables[experiment, model] = compare(*pair, yours.spans(experiment), equal=equal)
    if not tables:
        raise InputError(f"the reference has none of these models; it has {', '.join(published)}")
    write_table(output, pd.concat(tables, names=["experiment", "model"]).reset_index(level=[0, 1]))


def check(table: Path) -> None:
    """Summarize the comparison, and fail if a block moved."""
    blocks = read_table(table)
    blocks["change"] = (blocks.yours - blocks.reference).abs()
    groups = blocks.groupby(["experiment", "model", "verdict"], sort=False).change
    summary = groups.agg(blocks="size", largest_change_in_decades="max")
    print(summary.round(2).reset_index().to_string(index=False))
    if moved := sum(blocks.verdict == "moved"):
        raise InputError(f"{moved} block(s) moved from the reference: see {table}")


def pack(
    results: list[Path], schedules: list[Path], provenance: Path, output: Path, root: Path
) -> None:
    """Put a study's tables in one file."""
    manifest = {"schedules": by_model(schedules), "provenance": read_json(provenance)}
    write_pack(output, root, results, manifest)


def rows() -> None:
    """Pack this folder's finished runs. It may be another checkout, whose code trained them."""
    trainer = Path.cwd() if Path("src/spanbench").is_dir() else WORKFLOW
    provenance = machine(trainer) | {"scored_at": machine(WORKFLOW)["commit"]}
    results = Path("results", "paper")
    pack_rows(results, results / "rows.zip", paper_scope(), provenance)


def take_in(packs: list[Path], reduced: list[str]) -> None:
    """Take packs into results/reference."""
    reference = Path("results", "reference")
    if not packs and not reference.exists():
        raise InputError("config: packs: name the files to take in, such as packs=[pack.zip]")
    publish(packs, reference, paper_scope(), reduced)
