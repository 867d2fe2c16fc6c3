"""Summarize the comparison, and fail if a block moved."""

from spanbench.analysis.tables import read_table
from spanbench.errors import InputError
from spanbench.workflow.job import Job


def main(job: Job) -> None:
    table = read_table(job.file("table"))
    table["change"] = (table.yours - table.reference).abs()
    groups = table.groupby(["experiment", "model", "verdict"], sort=False).change
    print(
        groups.agg(blocks="size", largest_change_in_decades="max")
        .round(2)
        .reset_index()
        .to_string(index=False)
    )
    if moved := sum(table.verdict == "moved"):
        raise InputError(f"{moved} block(s) moved from the reference: see {job.file('table')}")
