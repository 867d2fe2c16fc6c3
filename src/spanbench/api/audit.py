"""The audit from end to end, for `spanbench audit`: the check, and then its report."""

from collections.abc import Callable
from pathlib import Path

from spanbench.checks.audit.cross import cross_errors
from spanbench.checks.audit.findings import Findings, Options, audit_fields
from spanbench.data.datasets import Dataset
from spanbench.pages.audit.comparison import compare
from spanbench.pages.audit.report import write_audit
from spanbench.pages.audit.section import section_of_fields


def audit(data: Dataset, queries: Dataset | None, options: Options) -> Findings:
    """Audit the samples of one file."""
    return audit_fields(data, queries, options)


def report(
    audits: dict[str, Findings], out: Path, command: str, say: Callable[[str], None]
) -> None:
    """Say what was found in each file, compare the files, and write the results in `out`."""
    sections = {name: section_of_fields(found) for name, found in audits.items()}
    for name, section in sections.items():
        say(section.text(name))
    comparison = None
    if len(audits) > 1:
        comparison = compare(audits, cross_errors([found.fit for found in audits.values()]))
        say(comparison.text())
    say(f"wrote {', '.join(map(str, write_audit(audits, sections, comparison, command, out)))}")
