"""The manual's examples run as they stand, and its links lead somewhere."""

import re
import shlex

import pandas as pd
import pytest

import spanbench
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_api_page_runs_and_has_every_public_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, names = "".join(examples("api.md")), {}
    exec(code, names)
    assert set(re.findall(r"spanbench\.(\w+)\(", code)) == set(spanbench.__all__)
    assert spanbench.coverage(names["f"]).rank == 23 and (tmp_path / "heatmaps.png").exists()


def test_the_solver_on_its_page_is_an_equation():
    names = {}
    exec(examples("your-equation.md")[0], names)
    data = spanbench.dataset("poly1", equation=names["solve"], amplitude=1e-3, count=5)
    assert data.u[:, -1] == pytest.approx(data.f[:, :-1].mean(axis=1), abs=1e-8)


def test_the_tutorial_leads_to_one_table_and_one_figure(folder):
    first, *files = examples("tutorial.md")
    names = {}
    exec(first, names)
    assert list(names["table"].relative_mse < 1e-20) == [True, False, True, True]
    for code in files:
        folder.write(code.split()[1], code)
    (command,) = re.findall(r"^spanbench (.*)", (ROOT / "docs/tutorial.md").read_text(), re.M)
    folder.cli(*shlex.split(command), "--config", "scale=smoke", "spaces=[sin2,sin3]")
    board = pd.read_csv(folder.results / "leaderboard.csv")
    ours = board[board.source == "this run"]
    assert set(ours.model) == {"my_fno", "neighbours_fit"} and (ours.own > 0.3).all()
    assert (folder.results / "leaderboard.png").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], name
