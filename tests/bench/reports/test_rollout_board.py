"""The leaderboard of an equation in time, which ranks by rollout."""

import numpy as np
import pandas as pd
import pytest

import spanbench
from harness import ROOT, study
from spanbench.bench.experiments.rolling_out import rollout_table
from spanbench.bench.reports.leaderboard.lessons import agreement, lessons, steps_by_part
from spanbench.bench.reports.leaderboard.publishing import publish_rows
from spanbench.bench.reports.leaderboard.ranking import boards
from spanbench.bench.reports.leaderboard.rows import BoardRow, read_rows, write_row
from spanbench.bench.training.runs import Run
from spanbench.bench.workflow import board_jobs
from spanbench.bench.workflow.provenance import machine
from spanbench.data.datasets import read_dataset
from spanbench.errors import InputError

SHIPPED = study(use_experiments="all")
PROTOCOLS = {name: board_jobs.settings(SHIPPED, name) for name in ("ks", "vorticity")}
PUBLISHED = ROOT / "results/leaderboard"
CELLS = [("fourier4", 1, "own"), ("fourier2", 1, "inside"), ("grf0.02", 1, "outside")]
CELLS += [("fourier4", 2, "amplitude")]


def row(model, error, *seeds, **changes):
    """Each seed is the valid steps of `CELLS`. A cell with none blows up."""
    cells = pd.DataFrame(
        {"test": test, "amplitude": size, "part": part, "seed": seed, "valid_steps": steps}
        for seed, valid in enumerate(seeds)
        for (test, size, part), steps in zip(CELLS, valid, strict=True)
    ).assign(train="fourier4", n_grid=128, interpolated=False, relative_mse=error**2)
    about = {"model": model, "title": model, "equation": "ks", "is_own": False, "notes": []}
    about |= {"settings": PROTOCOLS["ks"] | changes, "steps": 9, "is_frozen": False}
    about |= {"cost": {"seconds": 1}, "provenance": machine(ROOT)}
    return BoardRow(about, cells.assign(blown_up=1.0 * (cells.valid_steps == 0)), "published")


@pytest.fixture(scope="module")
def rows():
    return [
        row("sharp", 1e-3, (20, 6, 0, 0), (24, 6, 0, 0)),
        row("steady", 1e-2, (30, 30, 20, 10), (10, 10, 10, 10)),
        row("poor", 0.1, (2, 2, 2, 2), (2, 2, 2, 2)),
    ]


def test_rows_are_ranked_by_their_rollouts_and_not_by_one_step(rows):
    longer = row("longer", 1e-3, (90, 90, 90, 90), rollout_steps=100)
    found = boards([longer], rows, PROTOCOLS.fromkeys(["ks"]))[0].rows.set_index("model")
    assert found["rank"].dropna().to_dict() == {"steady": 1, "sharp": 1, "poor": 3}
    scores = ["valid_steps", "valid_in", "valid_out", "valid_low", "valid_high", "blown_up", "own"]
    assert list(found.loc["sharp", scores]) == [12, 22, 2, 11, 13, 0.5, 3]
    assert list(found.within_spread_of) == ["sharp", "steady", "", ""]
    assert found.apart["longer"] == "rollout steps: 100 instead of 200"


def test_the_lessons_of_a_table(rows):
    (board,) = boards([], rows, {"ks": {}})
    assert list(steps_by_part(board).iloc[0]) == ["steady", 20, 20, 15, 10]
    models, _, own_runs, _ = agreement(board).to_dict("records")
    assert (models["correlation"], models["same order"]) == pytest.approx((0.5, 2 / 3))
    assert (own_runs["count"], own_runs["same order"]) == (6, pytest.approx(10 / 14))


@pytest.mark.slow
def test_publishing_keeps_the_other_equations_as_they_are(rows, tmp_path):
    folder, files = tmp_path / "published", [tmp_path / f"{each.key[1]}.json" for each in rows]
    for each in read_rows(sorted(PUBLISHED.glob("burgers/*.json")), "published"):
        write_row(folder.joinpath(*each.key), each)
    for file, each in zip(files, rows, strict=True):
        write_row(file, each)
    publish_rows(files, folder, board_jobs.publish().settings["protocol"])

    now, before = (pd.read_csv(each / "leaderboard.csv") for each in (folder, PUBLISHED))
    kept = [t.query("equation == 'burgers'")[["model", "digits", "rank"]] for t in (now, before)]
    assert kept[0].to_numpy().tolist() == kept[1].to_numpy().tolist()
    drawn = spanbench.plot(now).axes[1]
    assert [bar.get_width() for bar in drawn.patches] == [17.5, 12, 2]
    assert ">0!</td>" in (folder / "leaderboard.html").read_text()
    assert "| sharp | 22.0 | 6.0 | 0.0 | 0.0 |" in (folder / "rollouts.md").read_text()


def test_the_published_rollouts_follow_the_protocol_and_give_the_published_lessons():
    published = read_rows(sorted(PUBLISHED.glob("*/*.json")), "published")
    covered = {name: PROTOCOLS[name] for name in PROTOCOLS if (PUBLISHED / name).exists()}
    # Passed as local rows: as published ones, they would set the standard themselves.
    found = boards(published, [], covered)
    assert {reason for board in found for reason in board.rows.apart} == {""}
    assert (PUBLISHED / "rollouts.md").read_text() == lessons(found)


def test_the_manual_quotes_the_published_rollouts():
    published = read_rows(sorted(PUBLISHED.glob("*/*.json")), "published")
    ks, flow = boards(published, [], {name: PROTOCOLS[name] for name in ("ks", "vorticity")})
    steps, flow_steps = (steps_by_part(board).set_index("model") for board in (ks, flow))
    ranks, flow_ranks = (agreement(board).correlation for board in (ks, flow))
    rows = ks.rows.set_index("model")
    page = " ".join((ROOT / "docs/rollouts.md").read_text().split())
    for phrase in [
        f"fall from {steps.own.fno:.1f} to {steps.outside.fno:.1f} on `ks`",
        f"from {flow_steps.own.fno:.1f} to {flow_steps.outside.fno:.1f} on `vorticity`",
        f"less on `ks`, from {steps.own.cnn:.1f} to {steps.outside.cnn:.1f}",
        f"is {ranks[2]:.2f} on `ks` and {flow_ranks[2]:.2f} on `vorticity`",
        f"other starts {ranks[3]:.2f} and {flow_ranks[3]:.2f}",
        f"have {rows.own.fno:.2f} and {rows.own.cnn:.2f} digits",
        f"yet {rows.blown_up.fno:.1%} and {rows.blown_up.cnn:.1%} of",
    ]:
        assert phrase in page


def test_a_run_that_diverged_has_no_valid_step():
    spec = SHIPPED.run_spec("ks-board", "cnn", 0)
    run = Run(spec, "fourier2", "diverged", np.nan, {}, np.empty((0, 2)))
    cases = [("fourier2", 1), ("fourier2", 2), ("fourier4", 1), ("fourier4", 2)]
    tests = [spanbench.dataset(s, equation="ks", count=1, amplitude=size) for s, size in cases]
    table = rollout_table([run], tests, 5)
    assert list(zip(table.test, table.amplitude, strict=True)) == cases[:3]
    assert (set(table.valid_steps), set(table.blown_up)) == ({0}, {1})


def test_the_equations_in_time_stay_outside_all_and_have_their_own_baselines():
    assert not {"ks", "vorticity"} & {*SHIPPED.used, *SHIPPED.ranked}
    baselines = {"persistence", "least_squares", "mlp", "fno", "unet", "cnn"}
    assert set(SHIPPED.models("ks-board")) == set(SHIPPED.models("vorticity-board")) == baselines
    assert not {"persistence", "cnn"} & set(SHIPPED.models("burgers-board"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"experiments": {"ks": {"spaces": ["sin3"]}}}, "sin3 is not periodic"),
        ({"experiments": {"burgers": {"trajectory_steps": 5}}}, "for an equation in time"),
        ({"leaderboard": {"in_time": {"ks": {"test_count": 150}}}}, "multiples of trajectory"),
    ],
)
def test_a_config_that_cannot_hold(changes, message):
    with pytest.raises(InputError, match=message):
        study(use_experiments="ks", **changes)


MODELS = """
    import spanbench, torch

    def build(n_in, n_out):
        return torch.nn.Linear(n_in, n_out)

    def fit(f, u):
        return lambda new: 1.02 * spanbench.solve(new, equation="ks") + 1e-3 * u[0]
"""


def test_evaluate_rolls_out_a_module_and_a_fit_as_a_plain_loop_would(folder):
    folder.write("mine.py", MODELS)
    words = ["evaluate", "mine.py:build", "mine.py:fit", "persistence", "--equation", "ks"]
    words += ["--config", "scale=smoke", "spaces=[fourier2,fourier4]", "leaderboard.amplitudes=[]"]
    shown = folder.cli(*words, "leaderboard.rates=[1e-2]").stdout
    table = pd.read_csv(folder.results / "leaderboard.csv").query("source == 'this run'")
    assert set(table.model) == {"mine", "mine_fit", "persistence"} and "valid_out" in shown
    assert "whatever it is trained on" not in shown

    sets = folder.results / "data/ks-board"
    bias = 1e-3 * read_dataset(sets / "fourier4/train0.npz").u[0]
    for cell in pd.read_csv(folder.results / "leaderboard/ks/mine_fit.csv").itertuples():
        test = read_dataset(sets / cell.test / "test.npz")
        states, errors = test.f[::10], []
        for step in range(10):
            states, truth = 1.02 * spanbench.solve(states, equation="ks") + bias, test.u[step::10]
            errors.append(np.linalg.norm(states - truth) / np.linalg.norm(truth))
        assert 0 < cell.valid_steps == np.argmax(np.array(errors) > 0.1) and cell.blown_up == 0
