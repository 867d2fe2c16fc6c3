"""A leaderboard as CSV, plain text, LaTeX, a page and a figure."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.colors import to_hex

from spanbench.core.storage import atomic, write_text
from spanbench.core.tables import write_table
from spanbench.display.page import data_uri, render
from spanbench.display.style import ERROR_MAP, png
from spanbench.display.text import aligned, escape_latex
from spanbench.reports.leaderboard.picture import bars
from spanbench.reports.leaderboard.protocol import in_words
from spanbench.reports.leaderboard.ranking import COLUMNS, Board, overlapping
from spanbench.scoring.digits import DEFINITION, MEANINGS, MOST, PARTS, digits_of

_PAGE = Path(__file__).parents[1] / "templates" / "leaderboard.html"
_SHADES = 5  # of colour, for each digit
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


def write_leaderboard(stem: Path, boards: list[Board]) -> None:
    rows = pd.concat(board.rows for board in boards)
    write_table(stem.with_suffix(".csv"), rows[COLUMNS], "%.6g")
    text = "\n".join([*map(_text, boards), textwrap.fill(DEFINITION, 100)])
    write_text(stem.with_suffix(".txt"), text + "\n")
    tables = "\n".join(map(_latex, boards))
    write_text(stem.with_suffix(".tex"), f"{_OPENING}\n{tables}\n\\spanbenchend\n")
    figure = bars(rows)
    picture = png(figure)
    with atomic(stem.with_suffix(".png")) as stream:
        stream.write(picture)
    # Not leaderboard.pdf, which compiling the LaTeX would overwrite.
    with atomic(stem.with_name(f"{stem.stem}_figure.pdf")) as stream:
        figure.savefig(stream, format="pdf", metadata={"CreationDate": None})
    steps = range(MOST * _SHADES + 1)
    page = render(
        _PAGE,
        boards=[_section(board) for board in boards],
        picture=data_uri(picture),
        definition=DEFINITION,
        meanings=MEANINGS,
        colours=[to_hex(ERROR_MAP(1 - step / steps[-1])) for step in steps],
    )
    write_text(stem.with_suffix(".html"), page)


def _readable(rows: pd.DataFrame) -> pd.DataFrame:
    def shown(column: str, form: str) -> list[str]:
        values = rows[column].astype(object)
        return ["-" if pd.isna(value) else format(value, form) for value in values]

    spread = rows.digits_low.map("{:.2f}".format) + rows.digits_high.map(" to {:.2f}".format)
    columns = {"rank": shown("rank", "d"), "model": rows.title, "digits": shown("digits", ".2f")}
    columns["range"] = spread.where(rows.seeds > 1, "one seed")
    columns |= {part: shown(part, ".2f") for part in PARTS}
    columns |= {"parameters": shown("parameters", ",d"), "seconds": shown("seconds", ".1f")}
    return pd.DataFrame(columns | {"source": rows.source})


def _spread(board: Board) -> str:
    """Which differences among the ranked rows the seeds do not settle."""
    rows = board.rows[board.rows.apart == ""]
    if len(rows) < 2:
        return ""
    if rows.seeds.min() < 2:
        return "With one seed the spread is not known, so small differences mean little."
    pairs = [
        f"{rows.title[index]} and {other.title}"
        for index in rows.index
        for other in overlapping(rows, index).itertuples()
        if other.Index > index
    ]
    if not pairs:
        return "Every difference in digits is larger than the spread of seeds."
    return f"Within the spread of seeds: {'; '.join(pairs)}."


def _remarks(rows: pd.DataFrame) -> list[str]:
    """What a reader must know of single rows, with the models that share a remark together."""
    models: dict[str, list[str]] = {}
    for row in rows.itertuples():
        lost = [f"{row.diverged} run(s) diverged, and earn 0"] * bool(row.diverged)
        for remark in filter(None, [*row.notes.split("; "), *lost]):
            models.setdefault(remark, []).append(row.title)
    return [f"{', '.join(dict.fromkeys(names))}: {remark}." for remark, names in models.items()]


def _text(board: Board) -> str:
    parts = []
    for reason, rows in board.groups:
        heading = f"Leaderboard: {board.equation}"
        if reason:
            heading = f"Not ranked, being outside the protocol of {board.equation} ({reason}):"
        parts.append(textwrap.fill(heading, 100))
        parts.append(aligned(_readable(rows).drop(columns=["parameters", "seconds"])))
    notes = textwrap.fill(" ".join([_spread(board), *_remarks(board.rows)]).strip(), 100)
    return "\n".join([*parts, notes]) + "\n"


def _latex(board: Board) -> str:
    columns = ["model", "digits", "range", *PARTS]
    caption = [f"spanbench on {board.equation}.", DEFINITION, "Higher is better."]
    caption += [f"{name.capitalize()}: {meaning}." for name, meaning in MEANINGS.items()]
    caption += [in_words(board.settings), _spread(board), *_remarks(board.rows)]
    lines = [r"\toprule", " & ".join(name.capitalize() for name in columns) + r" \\"]
    for number, (reason, rows) in enumerate(board.groups):
        lines.append(r"\midrule")
        if reason:
            letter = chr(ord("A") + number)
            caption.append(f"Group {letter} is not comparable with the rest ({reason}).")
            heading = rf"\emph{{Group {letter}: outside the protocol}}"
            lines.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{{heading}}} \\")
        cells = _readable(rows)[columns].map(escape_latex).replace(" to ", "--", regex=True)
        lines += [" & ".join(row) + r" \\" for row in cells.to_numpy()]
    head = [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"]
    head.append(rf"\caption{{{escape_latex(' '.join(filter(None, caption)))}}}")
    head.append(rf"\label{{tab:spanbench-{board.equation}}}")
    head.append(rf"\smallskip\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}")
    return "\n".join([*head, *lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _section(board: Board) -> dict[str, Any]:
    groups = []
    for reason, rows in board.groups:
        shown = _readable(rows).assign(place=[f"{board.equation}-{index}" for index in rows.index])
        shown["cells"] = [_heatmap(entry.cells) for entry in rows.entry]
        shown["provenance"] = [entry.about["provenance"] for entry in rows.entry]
        groups.append({"reason": reason, "rows": shown.to_dict("records")})
    notes = {"spread": _spread(board), "remarks": _remarks(board.rows)}
    about = {"equation": board.equation, "protocol": in_words(board.settings)}
    return about | notes | {"groups": groups, "is_mixed": board.rows.source.nunique() > 1}


def _heatmap(cells: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """By test set, a cell for each train set, with the mean over seeds."""
    usual = cells[cells.part == "own"].iloc[0]
    names = cells.test.where(
        cells.part != "amplitude", cells.amplitude.map("own, \u00d7{:g}".format)
    )
    names = names.where(cells.n_grid == usual.n_grid, cells.n_grid.map("own, grid {}".format))
    cells = cells.assign(name=names, digits=digits_of(cells.relative_mse))
    means = cells.groupby(["name", "train", "part"], sort=False).digits.mean().reset_index()
    means["shade"] = (means.digits * _SHADES).round().astype(int)
    return {str(name): row.to_dict("records") for name, row in means.groupby("name", sort=False)}
