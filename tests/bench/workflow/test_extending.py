"""The examples, run as their pages say, on a slice of `smoke`."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray

import spanbench
from harness import ROOT, errors, table_of, under
from spanbench.bench.experiments.probes import read_probes
from spanbench.measures.green import distance

SMALL = ["--config", "scale=smoke", "spaces=[fem,sin2]", "fem_solver=exact"]


@pytest.fixture
def user(folder):
    shutil.copytree(ROOT / "examples", folder.folder, dirs_exist_ok=True)
    return folder


def test_a_torch_model_gets_a_scorecard_and_editing_it_retrains_only_it(user):
    shown = user.cli("evaluate", "my_model.py:build", "--steps", "300", *SMALL).stdout
    card = pd.read_csv(user.results / "scorecards/my_model.csv")
    mine = card.iloc[0]
    assert mine.model == "my_model" and mine.own < mine.outside and mine.steps == 300
    assert {"linear", "deeponet"} < set(card.model)
    assert "test spaces: 25 instead of fem sin2" in card.apart.iloc[-1] and pd.isna(mine.apart)
    assert list(card)[1] == "digits" and f"{mine.digits:.2f}" in shown
    assert f"{mine.own:.1e}" in shown and "300 steps, 1 seed, 512 samples" in shown
    latex = (user.results / "scorecards/my_model.tex").read_text()
    assert rf"my\_model & {mine.digits:.2f}" in latex and f"& {mine.own:.1e} &" in latex

    # The same entry in a config finds the same runs.
    config = [*SMALL[2:], "models={my_model: {build: 'my_model.py:build', steps: 300}}"]
    targets = [f"results/smoke/tables/poisson/{model}.csv" for model in ("my_model", "linear")]
    assert not any("my_model" in name for name in user.planned(*targets, config=config))
    user.run(*targets, config=config)
    with user.changed("my_model.py", lambda text: text.replace("64", "32")):
        planned = under(user.planned(*targets, config=config), "runs/", "data/")
    assert planned == {f"runs/poisson/my_model/{space}/seed0" for space in ("fem", "sin2")}


def test_a_fit_stores_predictions_and_joins_the_report(user):
    user.cli("evaluate", "--fit", "my_model.py:fit", "--name", "mine", *SMALL)
    mine = pd.read_csv(user.results / "scorecards/mine.csv").iloc[0]
    assert mine.own < 1e-26 and mine.green < 1e-12 and mine.outside > 1e-3
    assert "weights/prediction/fem" in np.load(user.results / "runs/poisson/mine/sin2/seed0.npz")

    user.run(config=[*SMALL[2:], "models={mine: {fit: 'my_model.py:fit'}}", "use_models=mine"])
    report = (user.results / "report.html").read_text()
    assert 'id="scorecard-mine"' in report and f"{mine.outside:.1e}" in report


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("import no_such_library", "does not import: ModuleNotFoundError"),
        (
            "import torch\ndef build(n, m): return torch.nn.Linear(n, 1)",
            "must map shape (7, 23) to (7, 23), but gave shape (7, 1)",
        ),
    ],
)
def test_a_broken_model_fails_before_any_job(user, code, words):
    (user.folder / "broken.py").write_text(code)
    done = user.cli("evaluate", "broken.py:build", *SMALL, check=False)
    assert done.returncode and words in done.stdout.splitlines()[-1]
    assert "Traceback" not in done.stdout and not user.results.exists()


def test_families(user):
    user.run(
        "fig4", "results/smoke/spans/1d.csv", "--configfile", "family.yaml", config=["spaces=poly3"]
    )
    found = errors(user.table("linear"))
    assert len(found) == 6 and found.loc["decay4", "decay2"] < 1e-3 * found.loc["decay2", "decay4"]
    contains = pd.read_csv(user.results / "spans/1d.csv").set_index(["train", "test"]).contains
    assert contains["poly3", "legendre3"] and contains["decay4", "decay2"]
    assert not contains["chebyshev5", "decay2"]


def test_equations(user):
    shown = user.run("--configfile", "equations.yaml", config=["spaces=[fem,sin2]"]).stdout
    assert "equations.helmholtz: solved with a relative error of" in shown
    probes = read_probes(user.results / "green/helmholtz/linear/fem.npz")
    x = np.linspace(0, 1, 23)
    green = (
        np.sin(2 * np.minimum.outer(x, x))
        * np.sin(2 - 2 * np.maximum.outer(x, x))
        / (2 * np.sin(2))
    )
    assert distance(22 * probes.rows["fem"]["impulse"], green) < 0.02
    assert errors(user.table("deep_linear", "advection")).loc["sin2", "sin2"] < 0.01
    assert (
        json.loads((user.results / "provenance.json").read_text())["equation_errors"]["advection"]
        < 1e-8
    )


def test_a_singular_equation_stops_before_any_job(user):
    done = user.run(config=["equations={mine: {c: -pi^2}}"], check=False)
    assert done.returncode and "equations.mine: the problem is singular" in done.stdout
    assert not user.results.exists()


def test_measured_files_are_datasets(user):
    for name, space in (("low", "sin2"), ("high", "sin4")):
        data = spanbench.dataset(space, count=200)
        np.savez(user.folder / f"{name}.npz", f=data.f, u=data.u[:, ::2], y=data.x, x=data.x[::2])
    entry = "{lab: {files: [low.npz, high.npz], x_f: y, x_u: x, models: [linear, deeponet]}}"
    user.run("experiment-lab", config=[f"datasets={entry}"])
    linear, deeponet = (errors(user.table(model, "lab")) for model in ("linear", "deeponet"))
    assert linear.loc["high", "low"] < 1e-12 < 1e-3 < linear.loc["low", "high"]
    assert deeponet.loc["low", "low"] < deeponet.loc["low", "high"]


POLAR_MISS = """
    import numpy as np

    def fit(f, u, x):
        is_north_of_60 = x[:, 1] > 60
        return lambda f: np.where(f == 0, 1e3, f * (1 + 0.1 * is_north_of_60))
"""


def test_a_measured_map_is_scored_by_area_and_its_land_does_not_count(folder):
    signs = np.random.default_rng(0).choice([-1.0, 1.0], size=(20, 6, 12))
    signs[:, :3] = np.nan  # the south is land
    places = {"lat": np.arange(-75.0, 90, 30), "lon": np.arange(0.0, 360, 30)}
    fields = dict.fromkeys("fu", (("sample", "lat", "lon"), signs))
    xarray.Dataset(fields, places).to_netcdf(folder.folder / "sea.nc")
    folder.write("polar.py", POLAR_MISS)
    entries = "by_area: {files: [sea.nc], models: [polar]}, "
    entries += "alike: {files: [sea.nc], models: [polar], weights: equal}"
    config = [f"datasets={{{entries}}}", "models={polar: {fit: 'polar.py:fit'}}"]
    folder.run(table_of("polar", "by_area"), table_of("polar", "alike"), config=config)

    share_of_the_cap = 1 - np.sin(np.radians(60))  # in the area of a hemisphere
    for name, share in (("by_area", share_of_the_cap), ("alike", 1 / 3)):
        (row,) = folder.table("polar", name).itertuples()
        assert (row.mse, row.relative_mse) == pytest.approx((0.1**2 * share,) * 2)


SOLVER = """
    import numpy as np

    def solve(f, x):
        return np.tanh(f) * 1.0
"""
CONVOLUTION = """
    from torch import nn

    def build(n_in, n_out):
        return nn.Sequential(nn.Conv1d(1, 8, 1), nn.Tanh(), nn.Conv1d(8, 1, 1))
"""


def test_a_users_solver_is_tried_cached_and_tracked(folder):
    folder.write("solver.py", SOLVER)
    folder.write("net.py", CONVOLUTION)
    config = ["equations={mine: {solve: 'solver.py:solve', models: [least_squares, net]}}"]
    config += ["models={net: {build: 'net.py:build', rate: 0.05}}", "spaces=[sin1,sin2]"]
    config += ["amplitudes=[3]", "test_grids=[44]"]
    folder.run("experiment-mine", config=config)
    for model, is_interpolated in (("least_squares", True), ("net", False)):
        table = pd.read_csv(folder.results / f"shifts/mine/{model}.csv")
        own = table.query("train == test == 'sin2'").set_index(["amplitude", "n_grid"])
        assert own.interpolated.to_dict() == {
            (1, 22): False,
            (3, 22): False,
            (1, 44): is_interpolated,
        }
        assert own.relative_mse[3, 22] > own.relative_mse[1, 22]
    assert own.relative_mse[1, 44] < 0.01  # a pointwise map, which this network can be

    assert folder.planned("experiment-mine", config=config) == set()
    with folder.changed("solver.py", lambda text: text.replace("1.0", "np.nan")):
        assert "data/mine/sin1/train0" in folder.planned("experiment-mine", config=config)
        done = folder.run("experiment-mine", config=config, check=False)
    assert done.returncode and "equations.mine" in done.stdout.splitlines()[-1]
    assert "for input 0" in done.stdout.splitlines()[-1]


def test_evaluate_on_burgers_with_the_remedy(user):
    words = ["my_model.py:build", "--equation", "burgers", "--remedy", "--only", "scorecard"]
    few = ["experiments.burgers.amplitudes=[2]", "experiments.burgers.test_grids=[]"]
    few.append("models.my_model={rate: 0.02, steps: 600}")
    shown = user.cli("evaluate", *words, *SMALL[:2], "spaces=[sin3,cos7]", *few).stdout
    (mine,) = pd.read_csv(user.results / "scorecards/experiment-burgers.csv").itertuples()
    assert mine.own_digits > mine.outside_digits and mine.own_digits > mine.amplitude_digits
    (row,) = pd.read_csv(user.results / "remedy/burgers/my_model.csv").itertuples()
    assert row.extra_solves == 255 and row.worst_after < row.worst_before
    assert f"sin3 + 255 solves: worst of 2 spaces {row.worst_before:.1e}" in shown


def test_2d_files_in_their_own_units_go_to_an_fnos_scorecard_on_two_grids(folder):
    for name, side in (("coarse", 8), ("fine", 16)):
        x = np.linspace(0, 1, side)
        weights = np.random.default_rng(side).normal(size=(2, 60, 1, 1))
        f = weights[0] * np.sin(np.pi * x)[:, None] + weights[1] * x
        np.savez(folder.folder / f"{name}.npz", f=300 + f, u=1e-6 * (5 + 2 * f))
    entry = "{files: [coarse.npz], test_files: [fine.npz], models: [least_squares, fno]}"
    folder.run("experiment-lab", config=[f"datasets={{lab: {entry}}}", "models={fno: {width: 8}}"])
    exact, fno = (
        errors(folder.table(model, "lab")).loc["coarse"] for model in ("least_squares", "fno")
    )
    assert exact.coarse < 1e-20 and fno.coarse < 0.01 and fno.fine < 0.05  # the mean scores 0.1
    text = (folder.results / "scorecards/experiment-lab.txt").read_text()
    assert f"{exact.fine:.1e} (interpolated)" in text and f"{fno.fine:.1e}\n" in text


def test_periodic_files_are_interpolated_by_their_fourier_series(folder):
    for name, size in (("coarse", 16), ("fine", 48)):
        waves = np.exp(10j * np.pi * np.arange(size) / size)
        f = (np.random.default_rng(size).normal(size=(30, 2)) @ [1, 1j] * waves[:, None]).real.T
        np.savez(folder.folder / f"{name}.npz", f=f, u=2 * f)
    entry = "files: [coarse.npz], test_files: [fine.npz], models: [least_squares], samples: rows"
    folder.run("experiment-ring", config=[f"datasets={{ring: {{{entry}, periodic: true}}}}"])
    assert errors(folder.table("least_squares", "ring")).loc["coarse", "fine"] < 1e-20
