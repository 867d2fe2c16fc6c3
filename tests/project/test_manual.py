"""The manual's examples run as they stand, and its links lead somewhere."""

import doctest
import inspect
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import spanbench
from harness import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


@pytest.mark.slow
def test_the_api_page_runs_and_has_every_public_function(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, names = "".join(examples("api.md")), {}
    exec(code, names)
    assert set(re.findall(r"spanbench\.(\w+)\(", code)) == set(spanbench.__all__)
    assert spanbench.coverage(names["f"]).rank == 23 and (tmp_path / "heatmaps.png").exists()


@pytest.mark.parametrize("name", spanbench.__all__)
def test_a_public_function_documents_every_argument_and_its_example_runs(
    name, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    function, page = getattr(spanbench, name), (ROOT / "docs/api.md").read_text()
    described, _, rest = function.__doc__.partition("Returns:")
    for argument in inspect.signature(function).parameters:
        assert re.search(rf"\b{argument}(, \w+)*:", described), argument
        assert f"`{argument}`" in page, argument
    example = doctest.DocTestParser().get_doctest(rest, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


def run_guides(*pages):
    names = {}
    for page in pages:
        exec("".join(examples(page)), names)
    return names


@pytest.mark.slow
def test_the_guides_to_fields_lead_from_a_failure_to_a_better_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_guides("stress-test.md", "guard.md", "comparing.md")
    assert list(names["guard"].check(names["queries"]).accepted) == [True, False]
    before, after = (names[name].query("kind == 'shift'") for name in ("before", "after"))
    assert list(before.inputs) == list(after.inputs) and after.error.mean() < before.error.mean()


@pytest.mark.slow
def test_the_guide_to_rollouts_finds_the_step_at_which_a_slow_wave_fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_guides("rollouts.md")
    first, moved = names["first"], names["moved"]
    misses = np.array([moved(first, 0.04 * step) - first for step in range(1, 41)])
    errors = (np.linalg.norm(misses, axis=2) / np.linalg.norm(first, axis=1)).mean(axis=1)
    assert spanbench.score(names["table"]).valid_steps[0] == np.sum(errors <= 0.1) < 40


@pytest.mark.slow
def test_the_guide_to_designs_goes_from_files_to_pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_guides("designs.md")
    assert names["table"].verdict[0] == "holds" and names["more"][:, 0].min() >= 50
    assert "thrust" in (tmp_path / "engine/report.html").read_text()
    assert "tip" in (tmp_path / "fins/report.html").read_text()


@pytest.mark.slow
def test_the_guide_to_verify_passes_and_its_table_of_draws_is_right(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_guides("verify.md")["test_the_surrogate_is_within_2_percent"]()
    rows = re.findall(
        r"^\| (\d+)% \| (\d+) \| (\d+) \|", (ROOT / "docs/verify.md").read_text(), re.M
    )
    assert len(rows) == 3
    for share, *draws in np.array(rows, int):
        for misses, count in enumerate(draws):
            chances = binom.cdf(misses, [count, count - 1], 1 - share / 100)
            assert chances[0] <= 0.05 < chances[1]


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
    (command,) = re.findall(
        r"^spanbench (evaluate .*)", (ROOT / "docs/tutorial.md").read_text(), re.M
    )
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
