"""Say which verdicts move under which reading."""

from spanbench.analysis.tables import read_table
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    for reading, rows in read_table(job.file("table")).groupby("reading", sort=False):
        print(f"{reading}: {rows.moves.sum()} of {len(rows)} verdicts move")
        for row in rows[rows.moves].itertuples():
            print(f"  {row.id}: {row.default} -> {row.verdict} ({row.measured})")
    print(f"The table is {job.file('table')}")
