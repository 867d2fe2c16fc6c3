r"""A table for people to read: described once, and written as text, LaTeX, Markdown or HTML.

    table = Table(rows, [Column("model"), Column("relative_mse", ".1e", heading="error")])
    print(table.text())
    write_text(path, latex_file([table]))
    render(template, table=table)  # whose source has {{ table.html() }}

Every value is escaped, so names that users chose are safe in LaTeX and HTML.
"""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup

from spanbench.pages.page import render

_TEMPLATE = Path(__file__).with_name("templates") / "table.html"
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"}
_LATEX |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}"}
# Once a document has begun, LaTeX sets \@nodocument to \relax.
_OPENING = r"""% Compile this file by itself, or \input it in a document that loads booktabs.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\spanbenchbegin{}\def\spanbenchend{}
\else
  \def\spanbenchbegin{\documentclass{article}\usepackage{booktabs}\begin{document}}
  \def\spanbenchend{\end{document}}
\fi
\spanbenchbegin
"""


@dataclass(frozen=True)
class Column:
    """With a `form` it holds figures, set flush right. The first without one names the rows."""

    name: str  # in the table's `rows`
    form: str = ""  # as for `format`: ".2f", ".0%", or "s" for figures that are already text
    heading: str = ""  # by default its name

    @property
    def title(self) -> str:
        return self.heading or self.name

    def show(self, value: Any) -> str:
        return "-" if pd.isna(value) else format(value, self.form)


@dataclass(frozen=True, eq=False)
class Table:
    """`columns` say what to show of `rows`. These further columns of `rows` have a meaning:

    `heading`: rows with the same one stand together under it. Leave it empty for the main rows.
    `remarks`: a list of caveats. A page has them on the row; text and LaTeX as footnotes.
    `link`, `is_marked`: on a page, where the row's name leads, and whether the row is shaded.
    """

    rows: pd.DataFrame
    columns: Sequence[Column]
    caption: str = ""
    label: str = ""  # for LaTeX's \ref

    def text(self) -> str:
        titles = [column.title for column in self.columns]
        head = [titles, ["-" * len(title) for title in titles]]
        groups = self._footnoted(str, " ({})")
        every_line = [*head, *(line for lines in groups.values() for line in lines)]
        widths = [max(map(len, column)) for column in zip(*every_line, strict=True)]
        written = textwrap.wrap(self.caption, 100)
        for heading, lines in [("", head), *groups.items()]:
            written += textwrap.wrap(heading, 100)
            written += ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        for remark, mark in self._marks().items():
            written += textwrap.wrap(f"({mark}) {remark}", 100)
        return "\n".join(written) + "\n"

    def latex(self) -> str:
        """A booktabs `tabular`. With a caption, it is inside a `table`."""
        layout = "".join("r" if column.form else "l" for column in self.columns)
        across = rf"\multicolumn{{{len(layout)}}}{{p{{0.9\linewidth}}}}"
        lines = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule"]
        lines.append(" & ".join(_escape(column.title) for column in self.columns) + r" \\")
        for heading, rows in self._footnoted(_escape, "$^{{{}}}$").items():
            lines.append(r"\midrule")
            if heading:
                lines.append(rf"{across}{{\emph{{{_escape(heading)}}}}} \\")
            lines += [" & ".join(cells) + r" \\" for cells in rows]
        lines.append(r"\bottomrule")
        for remark, mark in self._marks().items():
            lines.append(rf"{across}{{$^{{{mark}}}$ {_escape(remark)}}} \\")
        lines.append(r"\end{tabular}")
        if self.caption:
            opening = [r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
            opening.append(rf"\caption{{{_escape(self.caption)}}}\label{{{self.label}}}\smallskip")
            lines = [*opening, *lines, r"\end{table}"]
        return "\n".join(lines) + "\n"

    def markdown(self) -> str:
        """For a README. It has the cells alone: no caption, headings or remarks."""
        lines = [[column.title for column in self.columns], ["---"] * len(self.columns)]
        for row in self.rows.to_dict("records"):
            lines.append([each.show(row[each.name]).replace("|", r"\|") for each in self.columns])
        return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)

    def html(self) -> Markup:
        """For a page that extends base.html. On a phone each row wraps, with its headings."""
        return Markup(render(_TEMPLATE, table=self, groups=self._groups(), name=self._name()))

    def _name(self) -> Column:
        return next((column for column in self.columns if not column.form), self.columns[0])

    def _groups(self) -> dict[str, list[dict[str, Any]]]:
        groups: dict[str, list[dict[str, Any]]] = {}
        for row in self.rows.to_dict("records"):
            groups.setdefault(row.get("heading", ""), []).append(row)
        return groups

    def _marks(self) -> dict[str, int]:
        """The number of each remark's footnote."""
        remarks = dict.fromkeys(text for texts in self.rows.get("remarks", []) for text in texts)
        return {remark: number for number, remark in enumerate(remarks, start=1)}

    def _footnoted(self, escape: Callable[[str], str], marked: str) -> dict[str, list[list[str]]]:
        """By heading, the cells of each row, with the marks of its footnotes after its name."""
        marks, place = self._marks(), self.columns.index(self._name())

        def cells(row: dict[str, Any]) -> list[str]:
            shown = [escape(column.show(row[column.name])) for column in self.columns]
            if numbers := sorted(marks[remark] for remark in row.get("remarks", [])):
                shown[place] += marked.format(",".join(map(str, numbers)))
            return shown

        return {heading: list(map(cells, rows)) for heading, rows in self._groups().items()}


def latex_file(tables: Sequence[Table]) -> str:
    r"""The text of a file that compiles by itself, and also through \input in a paper."""
    return "\n".join([_OPENING, *(table.latex() for table in tables), "\\spanbenchend\n"])


def _escape(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
