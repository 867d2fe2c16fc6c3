"""The reference's own page in a browser, and the README's account of it."""

import shutil
import time

import pytest
import yaml

import spanbench
from browser import open_page
from harness import ROOT
from spanbench.bench.paper.reference.summary import Summary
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
    errors = green.query("model == 'fno'")["green" if "green" in green else "error"]
    assert any(f"error {percent(error)} on" in claims.number["green_fno"] for error in errors)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with open_page(REFERENCE / "report.html", tmp_path_factory.mktemp("profile")) as page:
        yield page


def test_it_opens_with_the_result_and_nothing_is_cut_off_on_a_phone(page):
    text = page.ask("document.body.innerText")
    assert PUBLISHED.thesis() in text[:800] and PUBLISHED.tally() in text[:800]
    assert all(fault.endswith(".png") for fault in page.faults())
    assert page.ask("[...document.images].every(image => image.naturalWidth)")
    for link in page.ask("[...document.querySelectorAll('[download]')].map(a => a.pathname)"):
        assert (REFERENCE / "figures" / link.rpartition("/")[2]).exists()
    boxes = "[...document.querySelectorAll('.wide')]"
    assert page.ask(f"{boxes}.filter(box => box.scrollWidth > box.clientWidth).length") == 0


@pytest.mark.parametrize("part", ["numbers", "command"])
def test_a_link_lands_on_its_own_figure(page, part):
    page.ask(f"document.querySelector('#claim-eq35 [href$={part}]').click()")
    assert page.ask("document.elementFromPoint(195, 200).closest('section').id") == "fig02"


def test_a_click_holds_a_cell_until_the_next(page):
    def point(index, *events):
        where = page.centre(f"document.querySelectorAll('#map i')[{index}]")
        for event in ("mouseMoved", *events):
            button = "none" if event == "mouseMoved" else "left"
            page.send("Input.dispatchMouseEvent", type=event, button=button, **where)
        return page.ask("readout.textContent").split(":")[0]

    click = "mousePressed", "mouseReleased"
    assert point(26, *click) == point(53) == "Trained on poly1, tested on poly1"
    point(26, *click)
    assert point(53) == "Trained on poly2, tested on poly3"


def test_after_back_the_heatmap_is_the_chosen_models(page):
    def go(script, ending):
        page.ask(script)
        arrived = f"location.href.endsWith('{ending}') && document.readyState == 'complete'"
        while not page.ask(arrived):
            time.sleep(0.05)

    go("location.hash = 'heatmaps'", "#heatmaps")
    page.ask("model.value = 'fno'; model.dispatchEvent(new Event('change'))")
    page.ask("onunload = () => {}")  # as with a large page, the browser now keeps no live copy
    go("location = 'figures/fig03.png'", ".png")
    go("history.back()", "#heatmaps")
    time.sleep(0.2)
    assert page.ask("summary.textContent.startsWith(model.selectedOptions[0].text + ' (')")


def test_the_citation_is_of_this_version_of_the_software():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert citation["version"] == spanbench.__version__ and "preferred-citation" not in citation
