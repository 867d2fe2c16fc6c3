"""One description of a table, as text, LaTeX and HTML."""

import shutil
import subprocess

import pandas as pd
import pytest

from spanbench.pages.tables import Column, Table, latex_file

ROWS = pd.DataFrame(
    {
        "model": ["[a]_<b>&", "second", "third"],
        "steps": pd.array([1000, None, 5], "Int64"),
        "error": [0.5, 0.25, float("nan")],
        "heading": ["", "Apart, by 50%:", ""],
        "remarks": [["short"], ["late", "short"], []],
    }
)
COLUMNS = [Column("model"), Column("steps", ",d"), Column("error", ".0%", "L2 error")]
TABLE = Table(ROWS, COLUMNS, "Errors, in %", "tab:errors")


def test_text_is_aligned_across_groups_and_shares_footnotes():
    assert TABLE.text().splitlines() == [
        "Errors, in %",
        "model         steps  L2 error",
        "-----         -----  --------",
        "[a]_<b>& (1)  1,000  50%",
        "third         5      -",
        "Apart, by 50%:",
        "second (1,2)  -      25%",
        "(1) short",
        "(2) late",
    ]


def test_names_stay_text_on_a_page():
    assert "[a]_&lt;b&gt;&amp;" in TABLE.html() and "<b>" not in TABLE.html()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_compiles_whatever_the_names(tmp_path):
    (tmp_path / "table.tex").write_text(latex_file([TABLE, Table(ROWS, COLUMNS)]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "table"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
