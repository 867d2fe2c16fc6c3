"""Scores in digits, the protocol, and the leaderboard's files."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from typer.testing import CliRunner

import spanbench
from browser import faults
from harness import ROOT, settings, study
from spanbench.bench.reports.leaderboard.publishing import publish_rows
from spanbench.bench.reports.leaderboard.ranking import boards
from spanbench.bench.reports.leaderboard.rows import BoardRow, read_rows
from spanbench.bench.reports.leaderboard.writing import write_leaderboard
from spanbench.bench.reports.scores import is_frozen
from spanbench.bench.training.rates import choose_rate
from spanbench.bench.workflow import board_jobs
from spanbench.bench.workflow.provenance import machine
from spanbench.cli.main import app
from spanbench.errors import InputError
from spanbench.measures.digits import with_parts
from spanbench.problems.recipe import Recipe
from spanbench.span.containment import spans_by_name

SPACES = ["sin1", "sin2"]
TOUCHING = {"a": (1.493, 1.6), "b": (1.4, 1.488)}
REPORT = ROOT / "results/reference/report.html"
PROTOCOL = board_jobs.settings(study(), "poisson")


def table(*seeds, model="mine"):
    """Each seed is the relative MSE on (own, inside, outside)."""
    rows = []
    for seed, (own, inside, outside) in enumerate(seeds):
        cells = [("sin1", "sin1", own), ("sin1", "sin2", outside)]
        cells += [("sin2", "sin1", inside), ("sin2", "sin2", own)]
        rows += [(model, train, test, seed, error) for train, test, error in cells]
    return pd.DataFrame(rows, columns=["model", "train", "test", "seed", "relative_mse"])


def test_digits_are_clipped_and_averaged_over_cells_and_then_seeds():
    (row,) = spanbench.score(table((1e-30, 1e-4, 50), (1e-4, 1e-2, np.inf))).itertuples()
    assert (row.own, row.inside, row.outside, row.digits) == (3, 1.5, 0, 1.5)
    assert (row.digits_low, row.digits_high, row.seeds) == (1, 2, 2)


def test_neither_predicting_zero_nor_diverging_gains_anything():
    honest = table((1e-4, 1e-2, 3.0))
    lost = honest.assign(relative_mse=honest.relative_mse.where(honest.train != "sin1"))
    zero, sound, diverged = spanbench.score([table((1, 1, 1)), honest, lost]).itertuples()
    assert 0 == zero.digits < diverged.digits < sound.digits and zero.outside == sound.outside
    assert diverged.diverged == 1


def test_predicting_zero_is_not_taken_for_a_frozen_model_by_rounding():
    def same_in_every_row(error):
        cells = table((error, error, error))
        return cells.assign(mse=cells.relative_mse)

    assert is_frozen(same_in_every_row(0.5)) and not is_frozen(same_in_every_row(1 - 1e-16))


def test_tables_from_python_are_scored_and_plotted():
    options = {"count": 50, "amplitudes": [1, 3], "grids": [22, 44], "progress": False}
    found = spanbench.cross_validate(LinearRegression(), SPACES, **options)
    data = spanbench.dataset("sin1")
    stressed = spanbench.stress_test(
        LinearRegression().fit(data.f, data.u), SPACES, equation="poisson"
    )
    with pytest.warns(UserWarning, match="train sets"):
        scores = spanbench.score([found, stressed])
    assert " ".join(list(scores)[:8]) == "model equation digits own inside outside amplitude grid"
    trained, frozen = scores.itertuples()
    assert (trained.equation, trained.own, trained.inside, trained.amplitude) == (
        "poisson",
        4,
        4,
        4,
    )
    missed = -np.log10(1 / 17) / 2  # u's second mode has a sixteenth of the first one's energy
    assert trained.outside == pytest.approx(missed, rel=0.05) and trained.grid > 3
    assert frozen.digits == pytest.approx((4 + missed) / 2, rel=0.02) and np.isnan(frozen.own)
    assert [bar.get_width() for bar in spanbench.plot(scores).axes[0].patches] == list(
        scores.digits
    )
    assert len(spanbench.plot(found).axes) == 5  # with the colour bar


@pytest.mark.parametrize("equations", [["poisson"], ["poisson", "burgers"]])
def test_the_legend_fits_in_the_figure(equations):
    rows = pd.read_csv(ROOT / "results/leaderboard/leaderboard.csv")
    figure = spanbench.plot(rows[rows.equation.isin(equations)])
    figure.draw_without_rendering()
    assert figure.legends[0].get_window_extent().width < figure.bbox.width


def test_tables_that_cannot_be_ranked_together_say_so():
    with pytest.raises(InputError, match="the same cell twice for 'mine'"):
        spanbench.score(pd.concat([table((1, 1, 1))] * 2))
    with pytest.warns(UserWarning, match="different spaces or grids"):
        spanbench.score([table((1, 1, 1)), table((1, 1, 1)).replace("sin2", "cos2")])


@pytest.mark.parametrize("rates", [[1e-9, 1e-3, 1e3], [1e-5, 3e-5], [1e-2, 3e-2]])
def test_the_rate_is_the_one_that_trains_best_even_beyond_those_offered(rates):
    spec = settings("mlp", rates=rates, steps=300)
    found = choose_rate(spec, spanbench.dataset("sin2", count=64))
    assert found["lowest_rate"] < found["rate"] < found["highest_rate"]
    assert 1e-4 < found["rate"] < 5e-3


def test_a_row_says_how_many_runs_took_a_rate_at_the_edge():
    row = entry("a", 1e-2, 1e-2)
    row.about["cost"] |= {"rates": {"one": 1e-2, "two": 1e-2, "three": 1e-3}}
    row.about["cost"] |= {"rates_tried": {"one": [3e-4, 3e-2]}}
    assert boards([], [row], {"poisson": {}})[0].rows.notes[0].startswith("1 of 3 runs took")


def test_fem_on_a_grid_that_misses_its_kinks_does_not_count():
    options = {"count": 50, "grids": [11, 22, 44], "progress": False}
    found = spanbench.cross_validate(LinearRegression(), ["fem", "sin2"], **options)
    cells = with_parts(found, spans_by_name(["fem", "sin2"], Recipe()), 22).query("part == 'grid'")
    assert sorted(zip(cells.train, cells.n_grid, strict=True)) == [
        ("fem", 44),
        ("sin2", 11),
        ("sin2", 44),
    ]


def test_every_network_gets_the_same_budget_and_stays_outside_all():
    made = study(use_experiments="all")
    networks = ["mlp", "deeponet", "fno", "unet", "transformer"]
    shared = ("steps", "batch_size", "rates", "decay", "weight_decay", "standardized", "stream")
    specs = [made.run_spec("burgers-board", model, 0).flat() for model in networks]
    assert len({str([spec[key] for key in shared]) for spec in specs}) == 1
    assert made.ranked == ["poisson", "reaction", "burgers", "darcy"]
    assert not {"zero", "least_squares", "gp", "unet", "transformer"} & set(made.models("poisson"))


def entry(model, *errors, source="published", is_own=False, **changes):
    cells = table(*[(error,) * 3 for error in errors]).assign(amplitude=1, n_grid=22)
    cells = with_parts(cells.assign(interpolated=False), spans_by_name(SPACES, Recipe()), 22)
    about = {"model": model, "title": model, "equation": "poisson", "is_own": is_own, "notes": []}
    about |= {"settings": PROTOCOL | changes, "steps": 9, "is_frozen": False}
    return BoardRow(about | {"cost": {"seconds": 1}, "provenance": machine(ROOT)}, cells, source)


@pytest.fixture(scope="module")
def board():
    published = [entry("a", 1e-6, 1e-4), entry("b", 1e-5, 1e-3), entry("c", 1e-2, 1e-2)]
    ours = [entry("c", 0.1, 0.1, source="this run")]
    ours.append(entry("my_<b>net", 1e-8, 1e-8, source="this run", is_own=True, n_grid=8, steps=50))
    return boards(ours, published, {"poisson": {}})[0]


def test_only_rows_with_the_same_settings_are_ranked_and_close_ones_are_named(board):
    rows = board.rows.set_index("model")
    assert rows["rank"].dropna().to_dict() == {"a": 1, "b": 1, "c": 3}
    assert (rows.source["c"], rows.digits["c"]) == ("this run", 0.5)
    assert list(rows.within_spread_of) == ["b", "a", "", ""]
    assert rows.apart.iloc[-1] == "grid intervals: 8 instead of 22; steps: 50 instead of 2,000"


@pytest.mark.parametrize("equation", ["poisson", "reaction", "burgers", "darcy"])
def test_the_published_rows_are_all_ranked_under_the_shipped_protocol(equation):
    folder = ROOT / "results/leaderboard"
    published = read_rows(sorted((folder / equation).iterdir()), "published")
    shipped = board_jobs.settings(study(use_experiments="all"), equation)
    # Passed as local rows: as published ones, they would set the standard themselves.
    (board,) = boards(published, [], {equation: shipped})
    assert list(board.rows.apart) == [""] * 8

    shown = pd.read_csv(folder / "leaderboard.csv").query("equation == @equation")
    assert list(shown.model) == list(board.rows.model)
    assert list(shown.digits) == pytest.approx(list(board.rows.digits), abs=1e-5)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
@pytest.mark.slow
def test_the_latex_compiles_alone_and_inside_a_paper(board, tmp_path):
    write_leaderboard(tmp_path / "board", [board], REPORT)
    paper = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{board}"
    (tmp_path / "paper.tex").write_text(paper + r"\typeout{Went on}\end{document}")
    for name in ("board", "paper"):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
    assert "Went on" in done.stdout
    latex = (tmp_path / "board.tex").read_text()
    assert "take 2,000 AdamW steps" in latex
    assert len(latex.partition("caption{")[2].partition("label")[0].split()) < 50


def test_ranges_that_meet_as_printed_are_tied():
    rows = [entry(name, *(10 ** (-2 * d) for d in both)) for name, both in TOUCHING.items()]
    assert list(boards([], rows, {"poisson": {}})[0].rows.within_spread_of) == ["b", "a"]


@pytest.mark.parametrize(
    ("digits", "ranks"),
    [
        ([(2, 2.1), (1.5, 1.6), (1.3, 1.55), (1.2, 1.35), (1, 1.1)], [1, 2, 2, 2, 5]),
        ([(2.0,), (1.9,), (1.7,), (1.0,)], [1, 1, 3, 4]),
    ],
    ids=["two seeds", "one seed"],
)
def test_rows_that_cannot_be_told_apart_share_a_rank(digits, ranks):
    rows = [entry(str(seeds), *(10 ** (-2 * d) for d in seeds)) for seeds in digits]
    assert list(boards([], rows, {"poisson": {}})[0].rows["rank"]) == ranks


def test_a_cell_shows_its_error_past_100_percent_and_a_diverged_run_as_such(tmp_path):
    rows = [entry("far", 1.35**2), entry("lost", np.nan), entry("half", np.nan, 0.25)]
    write_leaderboard(tmp_path / "board", boards([], rows, {"poisson": {}}), REPORT)
    page = (tmp_path / "board.html").read_text()
    assert all(f">{text}</td>" in page for text in ("135%", "div.", "50%*"))
    assert page.count("beating it shows little") == 1


def test_the_page_leads_from_a_row_to_its_heatmap_on_a_phone(board, tmp_path, open_page):
    write_leaderboard(tmp_path / "board", [board], REPORT)
    page = open_page(tmp_path / "board.html")
    assert page.locator("[data-heading='#']").all_inner_texts() == ["=1", "=1", "3", "-"]
    assert page.evaluate("document.querySelectorAll('b').length") == 0
    page.evaluate("document.querySelectorAll('.scores a')[1].click()")
    maps = "[...document.querySelectorAll('.map')].filter(map => map.offsetHeight)"
    (shown,) = page.evaluate(f"{maps}.map(map => map.innerText)")
    assert shown.startswith("b on poisson") and "sin2\t1%\t1%" in shown
    assert page.evaluate("[...document.querySelectorAll('.scores')][0].scrollWidth") < 390
    files = "[...document.links].filter(a => !a.hash).map(a => a.getAttribute('href'))"
    assert [(tmp_path / name).exists() for name in page.evaluate(files)] == [True] * 5
    assert faults(page) == []


MODELS = """
    import numpy as np, torch

    def build(n_in, n_out):
        return torch.nn.Linear(n_in, n_out)

    def fit(f, u):
        open("threads.txt", "w").write(str(torch.get_num_threads()))
        matrix = np.linalg.lstsq(f, u)[0]
        return lambda new: new @ matrix

    def towards_zero(prediction, target):
        return prediction.square().mean()
"""


def test_evaluate_ranks_several_models_and_a_fit_gets_its_resources(folder):
    folder.write("mine.py", MODELS)
    declared = "models.mine_fit.resources={threads: 2, mem_mb: 7000, runtime: 90, gpu: 1}"
    words = ["evaluate", "mine.py:build", "mine.py:fit", "zero", "--only", "leaderboard"]
    words += ["--config", "scale=smoke", "spaces=[sin2,sin3]", "leaderboard.test_grids=[]"]
    shown = folder.cli(*words, declared).stdout
    rows = pd.read_csv(folder.results / "leaderboard.csv").query("source == 'this run'")
    assert list(rows.model) == ["mine_fit", "mine", "zero"] and rows.digits.iloc[-1] == 0
    assert (rows.own.iloc[0], rows.parameters.iloc[1], rows.steps.iloc[1]) == (4, 24 * 23, 100)
    assert f"{rows.digits.iloc[1]:.2f}" in shown
    assert (folder.folder / "threads.txt").read_text() == "2"
    chosen = json.loads((folder.results / "leaderboard/poisson/mine.json").read_text())["cost"]
    assert chosen["rates"]["sin3/seed0"] > 0.01 and chosen["rates_tried"]["sin3/seed0"][0] == 3e-4

    assert "runs/" not in folder.cli(*words, "--dry-run").stdout  # resources retrain nothing
    text = folder.cli(*words, declared, "--dry-run", "--forcerun", "fit_own").stdout
    assert all(asked in text for asked in ("threads: 2", "mem_mb=7000", "runtime=90", "gpu=1"))

    words[1:4] = ["mine.py:build", "--loss", "mine.py:towards_zero", "--steps", "150"]
    folder.cli(*words[:2], "--optimizer", "torch.optim:Adam", *words[2:])
    (row,) = pd.read_csv(folder.results / "leaderboard.csv").query("model == 'mine'").itertuples()
    assert row.own < 0.1 and row.notes == "its own optimizer; its own loss"
    assert "steps: 150 instead of" in row.apart


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a/net.py:build b/net.py:build", "would both be net"),
        ("a/net.py:build b/net.py:fit --name x", "--name is for one model"),
        ("a/net.py:fit --loss a/net.py:loss", "--optimizer and --loss are for"),
        ("vnet", "got 'vnet'; built in: "),
    ],
)
def test_models_that_cannot_be_evaluated_together(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "net.py").touch()
    done = CliRunner().invoke(app, ["evaluate", *words.split()])
    assert done.exit_code == 2 and message in done.output


def test_an_altered_built_in_model_is_neither_ranked_nor_published(folder):
    """The protocol is cut down, and stands for the shipped one when rows are published."""
    config = ["spaces=[sin2,sin3]", "use_experiments=poisson", "leaderboard.test_grids=[]"]
    config += ["leaderboard.amplitudes=[]", "leaderboard.steps=20", "models.mlp.width=2"]
    config += ["models.deep_linear.steps=50", "use_models=[mlp,deep_linear,linear]"]
    folder.cli("run", "leaderboard", "--cores", "1", "--config", "scale=smoke", *config)
    files = sorted(folder.results.glob("leaderboard/poisson/*.json"))
    ours = read_rows(files, "this run")
    protocol = {"poisson": ours[0].about["settings"]}
    published = entry("mlp", 0.1, **protocol["poisson"])
    assert "altered" not in published.about  # as in the rows of earlier releases

    rows = boards(ours, [published], protocol)[0].rows.set_index(["model", "source"])
    assert rows.apart.to_dict() == {
        ("linear", "this run"): "",
        ("mlp", "published"): "",
        ("mlp", "this run"): "width: 2 instead of 1,024",
        ("deep_linear", "this run"): "steps: 50 instead of 2,000",
    }
    assert "a budget of its own" in rows.notes["linear", "this run"]
    with pytest.raises(InputError, match=r"mlp on poisson is outside the protocol \(width: 2"):
        publish_rows(files[1:], folder.folder / "published", protocol)
    assert not (folder.folder / "published").exists()
