"""Verdicts on the paper's claims."""

from functools import partial
from pathlib import Path

from spanbench.bench.experiments.schedules import by_model
from spanbench.bench.paper.claims.trials import Evidence, Schedules
from spanbench.bench.paper.claims.verdicts import claims_table, conventions_table
from spanbench.bench.reports.labels import Labels
from spanbench.data.tables import read_table, write_table


def judge(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    labels: Labels,
    papers: Schedules,
    readings: list[str] | None,
) -> None:
    """Judge every claim: under our reading of the paper, or under each of the other `readings`."""
    evidence = partial(Evidence, root, labels=labels, ours=by_model(schedules), papers=papers)
    if readings is None:
        write_table(output, claims_table(evidence(results)))
    else:
        write_table(output, conventions_table(evidence, results, readings))


def show(table: Path) -> None:
    """Say which verdicts move under which reading."""
    for reading, rows in read_table(table).groupby("reading", sort=False):
        unclear = sum(rows.verdict == "inconclusive")
        print(f"{reading}: {rows.moves.sum()} of {len(rows)} verdicts move; {unclear} inconclusive")
        for row in rows[rows.verdict != rows.default].itertuples():
            print(f"  {row.id}: {row.default} -> {row.verdict} ({row.measured})")
    print(f"The table is {table}")
