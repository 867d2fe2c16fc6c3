"""The audit's page."""

from base64 import b64encode
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from spanbench import __version__
from spanbench.checks.audit.queries import Queries
from spanbench.pages.audit.advice import expected
from spanbench.pages.audit.comparison import Comparison
from spanbench.pages.audit.section import Section
from spanbench.pages.page import data_uri, render
from spanbench.pages.style import png
from spanbench.pages.tables import Column, Table
from spanbench.words import percent

SHOWN_QUERIES = 8  # the others are folded away
LISTED_QUERIES = 200
_MOST_EMBEDDED = 2_000_000  # characters; a larger download is linked, and lies beside the page


def audit_page(
    sections: dict[str, Section],
    comparison: Comparison | None,
    downloads: dict[str, tuple[str, str]],
    beside: list[str],
    command: str,
) -> str:
    """`downloads` has the file name and text of each section's suggestions, if it has any.

    `beside` names the other files of the audit, and `command` is the one that made it.
    """
    return render(
        Path(__file__).with_name("templates") / "audit.html",
        files=[_shown(name, each, downloads.get(name)) for name, each in sections.items()],
        comparison=comparison,
        beside=beside,
        command=command,
        today=date.today().isoformat(),
        version=__version__,
        percent=percent,
    )


def _shown(name: str, section: Section, download: tuple[str, str] | None) -> dict[str, Any]:
    queries = _query_table(section.found.queries) if section.found.queries else None
    shown = {
        "name": name,
        "section": section,
        "first": queries and Table(queries.rows[:SHOWN_QUERIES], queries.columns),
        "folded": queries and Table(queries.rows[SHOWN_QUERIES:], queries.columns),
        "suggestions": _pictures(section.draw_suggestions),
        "evidence": _pictures(section.draw_evidence),
        "download": None,
    }
    if download:
        file, text = download
        is_small = len(text) <= _MOST_EMBEDDED
        link = f"data:text/csv;base64,{b64encode(text.encode()).decode()}" if is_small else file
        shown |= {"download": file, "link": link}
    return shown


def _pictures(draw: Callable[[], dict[str, Figure]]) -> dict[str, str]:
    return {description: data_uri(png(figure)) for description, figure in draw().items()}


def _query_table(queries: Queries) -> Table:
    rows = queries.worst_first[:LISTED_QUERIES]
    rows = rows.assign(is_marked=rows.doubtful, why=rows.reason.mask(rows.reason == ""))
    columns = [Column("name", heading="Query"), Column("verdict", heading="Verdict")]
    if "expected_error" in rows:
        rows["expected"] = rows.expected_error.map(expected)
        columns.append(Column("expected", "s", "Expected error"))
    return Table(
        rows, [*columns, Column("why", heading="Why")] if rows.why.notna().any() else columns
    )
