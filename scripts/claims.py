"""Verdicts on the paper's claims."""

from pathlib import Path

from spanbench.bench.experiments.schedules import by_model
from spanbench.bench.paper.claims.trials import Evidence, Schedules
from spanbench.bench.paper.claims.verdicts import claims_table, conventions_table
from spanbench.bench.reports.labels import Labels
from spanbench.data.tables import read_table, write_table


def claims(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    labels: Labels,
    papers: Schedules,
) -> None:
    """Judge every claim of the paper."""
    evidence = Evidence(root, results, "poisson", labels, by_model(schedules), papers)
    write_table(output, claims_table(evidence))


def conventions(
    results: list[Path],
    schedules: list[Path],
    output: Path,
    root: Path,
    labels: Labels,
    papers: Schedules,
    readings: list[str],
) -> None:
    """Judge the claims again under other readings of the paper."""

    def evidence(files: list[Path], experiment: str) -> Evidence:
        return Evidence(root, files, experiment, labels, by_model(schedules), papers)

    write_table(output, conventions_table(evidence, results, readings))


def show(table: Path) -> None:
    """Say which verdicts move under which reading."""
    for reading, rows in read_table(table).groupby("reading", sort=False):
        unclear = sum(rows.verdict == "inconclusive")
        print(f"{reading}: {rows.moves.sum()} of {len(rows)} verdicts move; {unclear} inconclusive")
        for row in rows[rows.verdict != rows.default].itertuples():
            print(f"  {row.id}: {row.default} -> {row.verdict} ({row.measured})")
    print(f"The table is {table}")
