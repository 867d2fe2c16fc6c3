"""The reference's own page in a browser, and the README's account of it."""

import shutil

import pytest
import yaml

import spanbench
from browser import faults
from harness import ROOT
from spanbench.bench.paper.reference.summary import THESIS, Summary
from spanbench.bench.workflow.paper_scale import paper_scope
from spanbench.data.tables import read_table, write_table
from spanbench.words import percent

REFERENCE = ROOT / "results/reference"
PUBLISHED = Summary(REFERENCE, paper_scope().labels)
pytestmark = pytest.mark.xdist_group("published_report")


def test_the_readme_has_the_published_counts_and_causes():
    """After `publish`, copy what is missing from results/reference/README.md."""
    readme = " ".join((ROOT / "README.md").read_text().split())
    for sentence in (PUBLISHED.thesis(), PUBLISHED.tally(), PUBLISHED.schedules()):
        assert sentence in readme
    lines = (ROOT / "README.md").read_text().partition("| The paper says |")[2].split("\n\n")[0]
    cells = [line.strip("| ").split(" | ") for line in lines.splitlines()[2:]]
    expected = PUBLISHED.differences().rows
    assert {row[0]: row[-1] for row in cells} == dict(expected[["claim", "cause"]].to_numpy())
    assert (REFERENCE / "README.md").read_text() == PUBLISHED.markdown()


def test_causes_and_the_thesis_follow_from_the_files(tmp_path):
    shutil.copy(REFERENCE / "provenance.json", tmp_path)
    claims, conventions = (
        read_table(REFERENCE / f"{name}.csv") for name in ("claims", "conventions")
    )
    write_table(tmp_path / "claims.csv", claims.assign(verdict="differs"))
    tried = conventions.query("id == 'pinn_degree'").assign(verdict="differs")
    write_table(tmp_path / "conventions.csv", tried)
    other = Summary(tmp_path, PUBLISHED.labels)
    assert (
        "does not replicate" in other.thesis() and other.tally() == "Of all 32 claims, 32 differ."
    )
    assert other.cause("pinn_degree").startswith("Not known: it also differs if polynomials")
    assert other.cause("deeponet_dips").startswith("Not known: no other reading")


def test_the_figure_of_a_verdict_has_its_number():
    claims = PUBLISHED.claims

    def numbers(name):
        return read_table(REFERENCE / f"figures/{claims.figure[name]}.csv")

    assert list(numbers("eq35").query("curve.str.startswith('Eq. 35')").degree) == [3]
    inverses = numbers("inverse_only_fem").query(
        "measure.str.endswith('inverse') and train != 'fem'"
    )
    assert f"error {inverses.error.min():.2g} " in claims.number["inverse_only_fem"]
    worst = numbers("fem_row").query("measure == 'worst relative MSE' and train == 'fem'")
    assert f"error {worst.error.max():.1e} " in claims.number["fem_row"]
    green = numbers("green_fno")
    cos7 = green.query("model == 'fno'").set_index("space" if "space" in green else "train").error
    assert any(
        f"{percent(error)} on cos7" in claims.measured["green_fno"] for error in cos7[["cos7"]]
    )
    runs = read_table(REFERENCE / "parameters/pinn.csv")
    shown = numbers("pinn_degree")
    assert sorted(shown.error) == pytest.approx(sorted(runs.error.abs()), rel=1e-3, abs=0)


@pytest.fixture
def page(open_page):
    return open_page(REFERENCE / "report.html")


def test_it_opens_with_the_result_and_nothing_is_cut_off_on_a_phone(page):
    text = page.evaluate("document.body.innerText")
    assert PUBLISHED.thesis() in text[:800] and PUBLISHED.tally() in text[:800]
    assert all(fault.endswith(".png") for fault in faults(page))
    assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
    files = page.evaluate(
        "[...document.links].filter(a => !a.hash).map(a => a.getAttribute('href'))"
    )
    assert {"claims.csv", "../leaderboard/leaderboard.html"} < set(files)
    assert all((REFERENCE / name).exists() for name in files)
    marked = page.locator(".claim:has(.thesis)").evaluate_all("rows => rows.map(row => row.id)")
    assert sorted(marked) == sorted(f"claim-{name}" for name in THESIS) and len(marked) == 7
    boxes = "[...document.querySelectorAll('.wide')]"
    assert page.evaluate(f"{boxes}.filter(box => box.scrollWidth > box.clientWidth).length") == 0


@pytest.mark.parametrize("part", ["numbers", "command"])
def test_a_link_lands_on_its_own_figure(page, part):
    page.evaluate(f"document.querySelector('#claim-eq35 [href$={part}]').click()")
    assert page.evaluate("document.elementFromPoint(195, 200).closest('section').id") == "fig02"


def test_only_a_choice_changes_the_heatmaps_menus(page):
    def state():
        shown = page.locator("#readout").text_content().split(":")[0]
        return page.input_value("#train"), page.input_value("#test"), shown

    cells = page.locator("#map i")
    page.select_option("#train", "sin2")
    page.select_option("#test", "cos3")
    cells.nth(53).hover()
    assert state() == ("sin2", "cos3", "Trained on poly2, tested on poly3")
    page.locator("#readout").hover()
    for event in ("pointerdown", "pointermove", "pointercancel"):  # a finger that scrolls
        cells.nth(26).dispatch_event(event, {"pointerType": "touch"})
    assert state() == ("sin2", "cos3", "Trained on sin2, tested on cos3")
    cells.nth(26).tap()
    assert state() == ("poly1", "poly1", "Trained on poly1, tested on poly1")


def test_after_back_the_heatmap_is_the_chosen_models(page):
    page.select_option("#model", "fno")
    page.evaluate("onunload = () => {}")  # as with a large page, the browser keeps no live copy
    page.goto((REFERENCE / "figures/fig03.png").as_uri())
    page.go_back()
    page.wait_for_function("summary.textContent.startsWith(model.selectedOptions[0].text + ' (')")


def test_the_citation_is_of_this_version_of_the_software():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] == spanbench.__version__ and "preferred-citation" not in citation
