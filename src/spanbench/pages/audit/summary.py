"""What an audit prints."""

from spanbench.checks.audit.findings import Findings
from spanbench.pages.audit import answers, comparison

PRINTED_QUERIES = 5


def summary(name: str, found: Findings) -> str:
    lines = [
        f"{name}: {found.count:,} samples",
        *map(" ".join, answers.headlines(found)),
        *_query_lines(found),
        *(f"note: {note}" for note in found.notes),
        *(f"warning: {cause}. {advice}" for cause, advice in answers.warnings(found)),
        *found.read,
        *map(": ".join, answers.evidence(found).items()),
    ]
    return "\n  ".join(lines)


def side_by_side(audits: dict[str, Findings]) -> str:
    return comparison.overview(audits).text() + " ".join(comparison.best_file(audits))


def _query_lines(found: Findings) -> list[str]:
    if found.queries is None:
        return []
    lines = [
        f"query {query.name!r}: {query.verdict}; {query.reason}".rstrip("; ")
        for query in answers.worst_first(found.queries)[:PRINTED_QUERIES].itertuples()
    ]
    more = len(found.queries) - PRINTED_QUERIES
    return lines + [f"{more:,} more queries are in audit.json"] * (more > 0)
