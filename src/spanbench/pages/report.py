"""Write the checks of a trained model into a folder: a page, and the files that it links."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pandas as pd

from spanbench import __version__
from spanbench.checks.follow_up import FollowUp
from spanbench.data.folders import results_folder
from spanbench.data.storage import write_text
from spanbench.data.tables import safe_in_a_spreadsheet, write_table
from spanbench.pages.follow_up import FollowUpPart
from spanbench.pages.page import data_uri, render
from spanbench.pages.panels import Panels, apart
from spanbench.pages.statements import Statement
from spanbench.pages.style import png, write_figure
from spanbench.pages.tables import Table, latex_file

_TEMPLATE = Path(__file__).with_name("templates") / "check.html"


@dataclass(frozen=True, eq=False)
class Part:
    """One check's share of a page."""

    title: str
    said: Statement
    figures: list[Panels]
    tables: list[Table]  # shown under the first figure
    files: dict[str, pd.DataFrame]
    folded: dict[str, Table] = field(default_factory=dict)  # shown on a click, by their titles
    inferred: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Record:
    """How a page came about."""

    call: str
    seed: int
    read: list[str]  # how the data was read
    facts: dict[str, str] = field(default_factory=dict)  # anything else that belongs on file


def write_report(
    out: Path,
    name: str,
    title: str,
    parts: list[Part],
    record: Record,
    after: FollowUp | None,
    write_more: Callable[[Path], list[str]],
) -> None:
    """`name` is that of the summary's .txt and .png.

    `write_more` adds files to the folder, and names those that the page should link.
    """
    follow_up = FollowUpPart(after) if after else None
    figures = [figure for part in parts for figure in part.figures]
    later = follow_up.figures() if follow_up else {}
    pictures = {}
    with results_folder(out) as draft:
        files = {name: table for part in parts for name, table in part.files.items()}
        for file, table in files.items():
            write_table(draft / file, safe_in_a_spreadsheet(table))
        for figure in [*figures, *later.values()]:
            whole = figure.together()
            picture = png(whole)
            pictures[figure.name] = list(map(data_uri, apart(whole, picture)))
            if figures and figure is figures[0]:
                (draft / f"{name}.png").write_bytes(picture)
            whole.set_layout_engine("none")  # it is laid out, which is half the work
            write_figure(draft / "figures" / f"{figure.name}.pdf", whole)
        if follow_up:
            follow_up.write(draft)
        tables = [table for part in parts for table in (*part.tables, *part.folded.values())]
        write_text(draft / "tables.tex", latex_file(tables))
        write_text(
            draft / f"{name}.txt",
            "".join(f"{line}\n" for part in parts for line in part.said.lines),
        )
        page = render(
            _TEMPLATE,
            title=title,
            parts=parts,
            pictures=pictures,
            follow_up=follow_up,
            later=later,
            record=record,
            files=[*files, *write_more(draft)],
            version=__version__,
            date=date.today().isoformat(),
        )
        write_text(draft / "report.html", page)
