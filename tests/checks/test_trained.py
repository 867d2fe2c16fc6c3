"""For a model that is already trained: the guard, the stress test and the remedy."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.distance import mahalanobis
from sklearn.linear_model import LinearRegression
from typer.testing import CliRunner

import spanbench
from harness import ROOT
from spanbench.cli.main import app
from spanbench.errors import InputError

SINES = spanbench.dataset("sin3", count=1000)
FITTED = LinearRegression().fit(SINES.f, SINES.u)


def test_novelty_is_the_squared_mahalanobis_distance():
    f = np.random.default_rng(0).normal(size=(300, 4)) @ np.triu(np.ones((4, 4)))
    inverse = np.linalg.inv(np.cov(f.T, bias=True))
    expected = [mahalanobis(row, f.mean(axis=0), inverse) ** 2 for row in 3 * f[:5]]
    assert_allclose(spanbench.coverage(f).novelty(3 * f[:5]), expected, rtol=1e-3)


@pytest.mark.parametrize("space", ["sin3", "fem", "grf0.2"])
@pytest.mark.slow
def test_false_alarms_come_at_the_stated_rate_even_with_few_samples(space):
    f = spanbench.dataset(space, count=12_000).f
    covers = [spanbench.coverage(part) for part in np.split(f[2000:], 100)]
    refused = np.mean([~cover.accepts(f[:2000], false_alarms=0.05) for cover in covers])
    assert 0.035 < refused < 0.055  # holding samples out errs on the safe side


def test_too_few_samples_for_a_rate_are_said_to_be():
    repeated = np.tile(SINES.f[:50], (10, 1))
    with pytest.raises(InputError, match=r"50 distinct samples are too few .* takes 99"):
        spanbench.coverage(repeated).accepts(SINES.f)


@pytest.mark.parametrize(("unit", "offset"), [(1, 300), (1e-9, 0), (1e6, -4e8)])
def test_an_offset_and_the_units_hide_nothing(unit, offset):
    others = spanbench.dataset("sin6", count=200).f
    cover = spanbench.coverage(offset + unit * SINES.f)
    assert cover.accepts(offset + unit * others).mean() < 0.02
    expected = spanbench.coverage(SINES.f).novelty(others)
    assert_allclose(cover.novelty(offset + unit * others), expected, rtol=1e-6)


@pytest.mark.slow
def test_the_audit_refuses_the_same_shapes_at_a_large_amplitude(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = spanbench.dataset("sin3", equation="burgers", amplitude=0.05, count=300)
    np.savez("small.npz", f=small.f, u=small.u)
    np.savez("queries.npz", f=[small.f.mean(axis=0), 40 * small.f[0]])
    words = "audit small.npz --samples rows --query queries.npz"
    done = CliRunner().invoke(app, [*words.split(), "--out", "out"])
    usual, large = json.loads((tmp_path / "out/audit.json").read_text())["files"][0]["queries"]
    assert usual["accepted"] and not large["accepted"] and large["outside"] < 1e-6
    assert "Do not trust 1 of 2 queries: '1'." in " ".join(done.output.split())


def as_module(estimator):
    module = torch.nn.Linear(23, 23).double()
    module.weight.data = torch.tensor(estimator.coef_)
    module.bias.data = torch.tensor(estimator.intercept_)
    return torch.nn.Sequential(torch.nn.Dropout(0.5), module)  # left in training mode


@pytest.mark.parametrize("model", [FITTED, FITTED.predict, as_module(FITTED)])
def test_a_stress_test_finds_where_a_frozen_model_fails(model):
    options = {"equation": "poisson", "trained_on": SINES.f, "amplitudes": [1, 4]}
    table = spanbench.stress_test(model, ["sin2", "sin6"], **options)
    assert list(table.amplitude) == [1, 1, 4, 4] and set(table.n_grid) == {22}
    k = np.arange(1.0, 7)  # the modes that it never saw are missed entirely
    missed = np.sum(k[3:] ** -4) / np.sum(k**-4)
    assert_allclose(table.relative_mse, [0, missed] * 2, rtol=0.1, atol=1e-20)
    assert table.accepted[0] > 0.95 > 0.3 > table.accepted[1:].max()


@pytest.mark.slow
def test_the_stress_test_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = spanbench.dataset("sin1")
    np.save("matrix.npy", np.linalg.lstsq(data.f, data.u)[0].T)
    np.save("inputs.npy", data.f)
    code = "import numpy as np\ndef predict(f):\n    return f @ np.load('matrix.npy').T\n"
    (tmp_path / "mine.py").write_text(code)
    words = "stress-test mine.py:predict --trained-on inputs.npy --spaces sin1,sin2 --grids 22,44"
    words += " --equation poisson"
    done = CliRunner().invoke(app, [*words.split(), "--out", "out"])
    said = " ".join(done.output.split())
    assert "on 1 of 2 spaces: sin1" in said and "interpolated for 44 intervals" in said
    assert "would have refused 100.0% of the answers that are past" in said
    assert len(pd.read_csv("out/stress.csv")) == 16 and (tmp_path / "out/stress.png").exists()
    done = CliRunner().invoke(
        app, [*words.split()[:2], "--equation=poisson", "--n-grid=9", "--out=out"]
    )
    assert done.exit_code == 2 and "Traceback" in done.output and "shape (7, 10)" in done.output


def test_a_frozen_model_has_no_own_set(folder):
    np.save(folder.folder / "matrix.npy", FITTED.coef_)
    folder.write(
        "mine.py", "import numpy as np\nfit = lambda f, u: lambda g: g @ np.load('matrix.npy').T"
    )
    words = ["--config", "scale=smoke", "spaces=[sin2,cos2]"]
    shown = " ".join(folder.cli("evaluate", "--fit", "mine.py:fit", *words).stdout.split())
    mine = pd.read_csv(folder.results / "scorecards/mine_fit.csv").iloc[0]
    assert (
        mine[["digits", "own", "outside"]].isna().all()
        and mine.lowest < 1e-20 < 1e-3 < mine.highest
    )
    assert "use `spanbench stress-test`" in shown
    board = pd.read_csv(folder.results / "leaderboard.csv").set_index("model")
    assert "same answers whatever it is trained on" in board.apart["mine_fit"]


@pytest.mark.parametrize("ends", [0, 1 + 2 * SINES.x])
def test_superposed_pairs_are_solutions_and_span_everything(ends):
    more = spanbench.coverage(SINES.f).suggest(23)
    f, u = spanbench.superpose(SINES.f, SINES.u + ends, more, spanbench.solve(more) + ends)
    mixed_in = f - SINES.f
    assert_allclose(u, SINES.u + spanbench.solve(mixed_in) + ends, atol=1e-9)
    assert len(f) == 1000 and spanbench.coverage(f).rank == 23
    assert np.linalg.norm(mixed_in) == pytest.approx(np.linalg.norm(SINES.f), rel=0.05)


def test_a_nonlinear_map_is_not_superposed():
    data = spanbench.dataset("sin3", equation="burgers", count=200)
    with pytest.raises(InputError, match="the map is not linear"):
        spanbench.superpose(data.f, data.u, data.f[:2], data.u[:2])


@pytest.mark.slow
def test_the_example_mends_a_network_where_appending_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = {}
    exec((ROOT / "examples/mend.py").read_text(), example)
    before, after = (example[name].relative_mse.max() for name in ("before", "after"))
    data, more_f, more_u = example["data"], example["more_f"], example["more_u"]
    appended = example["train"](np.vstack([data.f, more_f]), np.vstack([data.u, more_u]))
    assert (
        50 * after
        < before
        < 10 * spanbench.stress_test(appended, equation="poisson").relative_mse.max()
    )
