"""What is said of one audited file, in the form that both the page and the terminal show."""

from collections.abc import Callable
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from spanbench.checks.audit.designs import DesignFindings
from spanbench.checks.audit.findings import Findings
from spanbench.pages.audit import advice, answers, figures
from spanbench.pages.audit.advice import Answer
from spanbench.pages.tables import Table

PRINTED_QUERIES = 5


@dataclass(frozen=True, eq=False)
class Section:
    found: Findings | DesignFindings
    verdict: list[Answer]
    next_step: Answer
    findings: list[Answer] = field(default_factory=list)  # what the verdict leaves unsaid
    warnings: list[Answer] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)  # each with its caption
    suggested_table: Table | None = None
    # Each of these draws its figures, under their descriptions.
    draw_suggestions: Callable[[], dict[str, Figure]] = dict
    draw_evidence: Callable[[], dict[str, Figure]] = dict
    caption: str = ""  # of the evidence's figures

    def text(self, name: str) -> str:
        lines = [
            f"{name}: {self.found.count:,} samples",
            *map(" ".join, [*self.verdict, self.next_step, *self.findings]),
            *self._query_lines(),
            *(f"note: {note}" for note in self.found.notes),
            *(f"warning: {cause}. {reason}" for cause, reason in self.warnings),
            *self.found.read,
            *map(": ".join, self.facts.items()),
            *(line for table in self.tables for line in table.text().splitlines()),
        ]
        return "\n  ".join(lines)

    def _query_lines(self) -> list[str]:
        if (queries := self.found.queries) is None:
            return []
        lines = []
        for query in queries.worst_first[:PRINTED_QUERIES].to_dict("records"):
            parts = [f"query {query['name']!r}: {query['verdict']}", query["reason"]]
            if "expected_error" in query:
                parts.insert(1, f"expected error {advice.expected(query['expected_error'])}")
            lines.append("; ".join(filter(None, parts)))
        if (more := len(queries.table) - PRINTED_QUERIES) > 0:
            lines.append(f"audit.json has the other {more:,}")
        return lines


def section_of_fields(found: Findings) -> Section:
    return Section(
        found=found,
        verdict=answers.verdict(found),
        next_step=advice.next_step(found),
        findings=answers.about_the_map(found) if found.queries else [],
        warnings=answers.warnings(found.fit),
        facts=answers.evidence(found),
        draw_suggestions=lambda: figures.suggestions(found.suggestions.inputs),
        draw_evidence=lambda: figures.evidence(found),
        caption=_caption(found),
    )


def _caption(found: Findings) -> str:
    caption = "Each singular value above the threshold is a direction that the inputs span."
    if found.has_kernel:
        caption += " The Green's function is the response at x to a unit source at y."
    elif found.fit.is_linear:
        caption += " The inputs have no coordinates: give --x-f to get the Green's function."
    if found.fit.is_linear and found.undetermined.any():
        caption += " Hatching or crosses mark the sources whose response is not determined."
    return caption
