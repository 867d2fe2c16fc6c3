"""The audit's page."""

from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench import __version__
from spanbench.checks.audit.findings import Findings
from spanbench.pages.audit import answers, comparison, figures
from spanbench.pages.page import data_uri, render
from spanbench.pages.style import png
from spanbench.pages.tables import Column, Table

SHOWN_QUERIES = 8  # the others are folded away
LISTED_QUERIES = 200
_MOST_EMBEDDED = 2_000_000  # characters; a larger download is linked, and lies beside the page


def audit_page(
    audits: dict[str, Findings], cross: np.ndarray | None, downloads: dict[str, tuple[str, str]]
) -> str:
    """`downloads` has the file name and the text of each audit's suggestions, if it has any."""
    several = None
    if cross is not None:
        several = {
            "best": comparison.best_file(audits),
            "overview": comparison.overview(audits),
            "cross": _cross_table(list(audits), cross),
        }
    return render(
        Path(__file__).with_name("templates") / "audit.html",
        files=[_section(name, found, downloads.get(name)) for name, found in audits.items()],
        several=several,
        version=__version__,
    )


def _section(name: str, found: Findings, download: tuple[str, str] | None) -> dict[str, Any]:
    queries = None if found.queries is None else _query_table(found.queries)
    section = {
        "name": name,
        "found": found,
        "headlines": answers.headlines(found),
        "warnings": answers.warnings(found),
        "facts": answers.evidence(found),
        "shown": queries and Table(queries.rows[:SHOWN_QUERIES], queries.columns),
        "folded": queries and Table(queries.rows[SHOWN_QUERIES:], queries.columns),
        "suggestions": [data_uri(png(figure)) for figure in figures.suggestions(found)],
        "evidence": {alt: data_uri(png(figure)) for alt, figure in figures.evidence(found).items()},
    }
    if download:
        file, text = download
        is_small = len(text) <= _MOST_EMBEDDED
        link = f"data:text/csv;base64,{b64encode(text.encode()).decode()}" if is_small else file
        section |= {"download": file, "link": link}
    return section


def _query_table(queries: pd.DataFrame) -> Table:
    rows = answers.worst_first(queries)[:LISTED_QUERIES].rename(columns={"doubtful": "is_marked"})
    columns = [Column("name", heading="Query"), Column("verdict", heading="Verdict")]
    return Table(rows, [*columns, Column("novelty", ".3g", "Novelty"), Column("reason", "", "Why")])


def _cross_table(names: list[str], errors: np.ndarray) -> Table:
    rows = pd.DataFrame(errors, columns=[f"Tested on {n}" for n in range(1, len(names) + 1)])
    columns = [Column("Fitted to"), *(Column(name, ".1e") for name in rows.columns)]
    rows["Fitted to"] = [f"{number}. {name}" for number, name in enumerate(names, start=1)]
    return Table(rows, columns)
