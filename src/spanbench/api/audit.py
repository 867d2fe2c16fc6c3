"""The audit from end to end, for `spanbench audit`: the check, and then its report."""

from collections.abc import Callable
from pathlib import Path

from spanbench.checks.audit.cross import cross_errors
from spanbench.checks.audit.findings import Findings
from spanbench.pages.audit.report import write_audit
from spanbench.pages.audit.summary import side_by_side


def report(audits: dict[str, Findings], out: Path, say: Callable[[str], None]) -> None:
    """Compare the files if there are several, and write the page and its files in `out`."""
    cross = None
    if len(audits) > 1:
        cross = cross_errors(list(audits.values()))
        say(side_by_side(audits))
    say(f"wrote {', '.join(map(str, write_audit(audits, cross, out)))}")
