"""A trained model on the user's own problem: by test sets, by a solver, and by symmetries."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import spanbench
from browser import faults
from heat import K, N, filtered, heat, only_low_modes, pairs, waves
from spanbench.cli.main import app

TRAIN = pairs(waves(200))


def stress(model, **options):
    return spanbench.stress_test(model, **{"trained_on": TRAIN} | options)


def test_test_sets_are_scored_whole_in_their_own_units_and_axes():
    f = np.stack([waves(30), 1e-4 * waves(30, seed=1)], axis=1)
    test = spanbench.load(f=f, u=f, axes="sample,channel,x")
    turned = spanbench.load(f=f.T, u=f.T, axes="x,channel,sample")
    table = spanbench.stress_test(lambda f: f * [[1], [0.5]], tests={"a": test, "b": turned})
    assert list(table.test) == ["a", "b"] and list(table["count"]) == [30, 30]
    assert_allclose(table.mse, np.mean((f[:, 1] / 2) ** 2) / 2)
    assert_allclose(table[["relative_mse_0", "relative_mse_1"]], [[0, 0.25]] * 2)
    assert table.disagreement.isna().all() and table.relative_mse.max() < 1e-6
    assert table.error.tolist() == pytest.approx([0.5, 0.5]) and set(table.verdict) == {
        "fails"
    }  # the small channel is not hidden


def test_a_test_set_on_another_grid_is_interpolated_by_its_fourier_series():
    fine = np.fft.irfft(np.fft.rfft(waves(9)), 2 * N)
    test = spanbench.load(f=fine, u=2 * fine, axes="sample,x", periodic=True)
    table = stress(lambda f: f @ (2 * np.eye(N)), tests={"fine": test}).set_index("test")
    assert table.relative_mse["fine"] < 1e-25 and table.interpolated["fine"]


def test_shifts_find_what_a_model_never_saw_within_the_budget():
    calls = []
    table = stress(only_low_modes, equation=lambda f: calls.append(f.shape) or heat(f), solves=400)
    assert 350 < len(calls) == table.attrs["solves"] <= 400 and table.test[0] == "drawn"
    errors = table.set_index(["test", "size"]).relative_mse
    assert max(errors["amplitude"].max(), errors["smoother"].max()) < 1e-25
    # It misses an offset c entirely, where the solution is the old one plus c.
    offset = table[(table.test == "offset") & (table["size"] == 0.5)]
    assert_allclose(offset["value"], 0.5 * TRAIN.f.std(), rtol=0.02)
    assert_allclose(offset.mse, offset["value"] ** 2)
    assert errors["finer"].is_monotonic_increasing
    said = table.attrs["summary"]
    assert "amplitude down to 0.3 and up to 2.5" in said and "It holds at 0.03." in said


@pytest.mark.parametrize("solves", [15, 30, 60, 150])
def test_a_small_budget_tries_fewer_sizes_and_not_fewer_samples(solves):
    table = stress(only_low_modes, equation=heat, solves=solves)
    assert table["count"].min() >= 10 and table.attrs["solves"] <= solves
    assert "The budget allows" in table.attrs["summary"]


def test_no_limit_is_stated_on_a_few_samples():
    said = stress(heat, equation=heat, count=3).attrs["summary"]
    assert "No limit is stated" in said and "holds for" not in said


def test_a_finer_and_a_coarser_grid_are_shifts():
    def any_grid(f, power=2):
        k = np.arange(f.shape[-1] // 2 + 1)
        return np.fft.irfft(np.fft.rfft(f) * np.exp(-0.01 * k**power), f.shape[-1])

    def by_cells(f):  # right only at the spacing that it was made for
        return any_grid(f) * (f.shape[-1] / N) ** 0.5

    table = stress(by_cells, equation=any_grid, shifts=["grid"], count=10)
    assert_allclose(table.error[table.test == "grid"], [1 - 0.5**0.5, 2**0.5 - 1])
    # A solver with that fault would accuse a model that is right.
    table = stress(any_grid, equation=by_cells, shifts=["grid"], count=10)
    assert "grid" not in set(table.test) and "own solutions change by" in table.attrs["summary"]


def test_a_parameter_reaches_the_model_and_the_solver_by_name():
    nu, f = np.linspace(0.01, 0.02, 50), waves(50)
    train = spanbench.load(
        f=f, u=heat(f, nu), axes="sample,x", periodic=True, parameters={"nu": nu}
    )

    def model(f, nu):
        return heat(f, nu.clip(0.01, 0.02))

    solved = []
    options = {"equation": lambda f, nu: solved.append((f, nu)) or heat(f, nu), "count": 20}
    each = stress(model, trained_on=train, **options, shifts={"nu": [0.08]}, per_sample=True)
    f = np.array([f for f, nu in solved if nu == 0.08])
    assert_allclose(
        each.mse[each.nu == 0.08], np.mean((heat(f, 0.02) - heat(f, 0.08)) ** 2, axis=1)
    )
    drawn = each[each.test == "drawn"]
    assert drawn.nu.between(0.01, 0.02).all() and drawn.error.max() < 1e-12


def test_a_solver_that_fails_on_a_shift_is_reported_and_the_rest_go_on():
    def solve(f):
        if f.mean() < -0.1:
            raise FloatingPointError("negative density")
        return heat(f)

    table = stress(heat, equation=solve, shifts={"offset": [-1, 1]}, count=5)
    assert list(table["count"]) == [5, 200, 0, 5] and list(table.unsolved) == [0, 0, 5, 0]
    said = table.attrs["summary"]
    assert (
        "5 inputs could not be scored, on offset -1: the solver raised FloatingPointError" in said
    )
    assert list(table.verdict) == ["holds", "unknown", "unknown", "holds"]


def test_the_disagreement_is_a_lower_bound_that_needs_no_solver():
    tilt = 1 + 0.3 * np.cos(2 * np.pi * np.arange(N) / N)
    symmetries = ["translate", "reflect", "reflect-odd", "linear"]
    table = stress(lambda f: tilt * heat(f), symmetries=symmetries)
    shifted = table[table.test != "train"]
    assert shifted.relative_mse.isna().all() and set(shifted.verdict) == {"fails"}
    true_error = 0.3 / np.sqrt(2)
    assert (0.6 * true_error < shifted.disagreement).all()
    assert (shifted.disagreement < true_error).all()
    assert "at least" in table.attrs["summary"]


def test_agreement_is_never_presented_as_correctness():
    inputs = spanbench.load(f=TRAIN.inputs, axes="sample,x", periodic=True)
    table = stress(lambda f: -f, trained_on=inputs, symmetries="translate")
    assert table.disagreement.max() < 1e-12 and table.relative_mse.isna().all()
    assert "shows nothing" in table.attrs["summary"] and set(table.verdict) == {"unknown"}


def test_a_pair_of_functions_is_a_symmetry():
    def flip(batch):
        return batch[:, ::-1]

    ours, theirs = (
        stress(lambda f: f * np.linspace(1, 2, N), symmetries=each, count=200).disagreement[0]
        for each in ("reflect", [(flip, flip)])
    )
    assert theirs == pytest.approx(ours, rel=0.1)


def test_a_coordinate_channel_stays_in_place_and_the_answer_may_have_fewer_channels():
    x = np.broadcast_to(np.arange(N) / N, (50, N))
    train = spanbench.load(f=np.stack([waves(50), x], -1), axes="sample,x,channel", periodic=True)

    def model(f):
        return heat(f[..., 0]) + (f[..., 1] - x[0])

    table = stress(model, trained_on=train, symmetries=["translate", "reflect"])
    assert table.disagreement.max() < 1e-12


def test_a_symmetry_that_the_data_contradicts_gives_no_bound():
    def solve(f):  # the source is off the centre
        return heat(f) + 5 * np.sin(2 * np.pi * np.arange(N) / N)

    train = spanbench.load(f=TRAIN.f, u=solve(TRAIN.f), axes="sample,x", periodic=True)
    with pytest.raises(ValueError, match="the data contradicts it"):
        stress(solve, trained_on=train, symmetries="reflect")
    table = stress(solve, trained_on=train, symmetries=["reflect", "reflect-odd"])
    assert table.disagreement.max() < 1e-12 and "reflect cannot be used" in table.attrs["summary"]


def drift(f):
    return filtered(f, np.exp(-0.3j * K))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "nothing to test against"),
        ({"equation": drift}, "differs from the data's own solutions by"),
        ({"equation": lambda f: f[1:]}, r"the solver gave shape \(31,\)"),
        ({"equation": heat, "solves": 20, "count": 10}, "past the budget of 20"),
        ({"equation": heat, "shifts": ["bumps"]}, "did you mean 'bump'"),
        ({"equation": heat, "tolerance": {"v": 0.1}}, "unknown channel or quantity 'v'"),
        ({"equation": heat, "metrics": ["rsme"]}, "did you mean 'rmse'"),
        ({"equation": heat, "quantities": {"all": np.abs}}, "must give one real number"),
        ({"symmetries": ["transpose"]}, "needs x and y"),
        ({"symmetries": [(np.negative, lambda u: 2 * u)]}, "stretches solutions"),
        ({"tests": {"drawn": TRAIN}}, "may not be called drawn"),
        ({"tests": {"a": TRAIN.f}}, "must come from spanbench.load"),
        ({"equation": heat, "amplitudes": [2]}, "the built-in spaces lie on an even grid"),
        ({"trained_on": TRAIN.f, "symmetries": "reflect"}, "must come from spanbench.load"),
        (
            {
                "trained_on": spanbench.load(f=TRAIN.f, axes="sample,x", periodic=True),
                "equation": drift,
                "symmetries": ["translate", "reflect"],
            },
            r"reflect is no symmetry of this equation: your solver \(drift\) contradicts it",
        ),
    ],
)
def test_what_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        stress(heat, **options)


def test_a_model_that_wants_a_channel_is_told_how_to_get_one():
    def model(f):
        return heat(f[:, 0, :])

    with pytest.raises(IndexError, match="add `channel` to `axes`"):
        stress(model, tests=TRAIN)
    train = spanbench.load(f=TRAIN.f, u=TRAIN.u, axes="sample,channel,x", periodic=True)
    assert stress(model, trained_on=train, tests=train).relative_mse.max() < 1e-25


def test_the_training_mean_of_a_temperature_in_kelvin_has_no_skill():
    warm, new = (pairs(300 + waves(50, seed=seed)) for seed in (0, 1))
    mean = stress(lambda f: 0 * f + warm.u.mean(axis=0), trained_on=warm, tests=new).iloc[-1]
    assert mean.error == pytest.approx(mean.baseline) and mean.verdict == "no skill"
    good = stress(lambda f: heat(f) + 0.1, trained_on=warm, tests=new).iloc[-1]
    assert good.verdict == "holds"


def test_no_equation_is_assumed():
    for options in ({}, {"trained_on": TRAIN.f}, {"spaces": ["sin1"]}):
        with pytest.raises(ValueError, match="no equation is assumed"):
            spanbench.stress_test(lambda f: f, **options)


def test_an_exception_in_the_model_or_the_solver_stays_theirs():
    def model(f):
        if f.mean() > 0.5:
            raise KeyError("mine")
        return heat(f)

    with pytest.raises(KeyError, match="mine") as caught:
        stress(model, equation=heat, shifts={"offset": [1]}, count=5)
    assert "offset 1" in caught.value.__notes__[-1] and caught.traceback[-1].name == "model"
    with pytest.raises(ZeroDivisionError):
        stress(heat, equation=lambda f: 1 / 0)


def test_spaces_are_one_more_source_of_sets():
    data = spanbench.dataset("sin3", count=100)
    matrix = np.linalg.lstsq(data.f, data.u)[0]
    options = {"equation": "poisson", "shifts": ["bump"], "count": 20, "tolerance": 0.01}
    table = stress(lambda f: f @ matrix, trained_on=data, spaces=["sin2", "sin5"], **options)
    verdicts = table.groupby("test").verdict.last()
    assert verdicts[["drawn", "sin2", "sin5", "bump"]].tolist() == [
        "holds",
        "holds",
        "fails",
        "fails",
    ]

    calls = []
    table = spanbench.stress_test(
        lambda f: f, equation=lambda f, x: calls.append(x) or f * 2, solves=100
    )
    assert (
        len(table) == 25 and len(calls) <= 100 and table.error.tolist() == pytest.approx([0.5] * 25)
    )


@pytest.mark.slow
def test_the_command_writes_one_page_that_works_offline_on_a_phone(
    tmp_path, monkeypatch, open_page
):
    monkeypatch.chdir(tmp_path)
    for name, f in {"train": waves(60), "rough": waves(9, modes=[3, 6])}.items():
        np.savez(name, x=f, y=heat(f))
    (tmp_path / "mine.py").write_text("from heat import heat, only_low_modes")
    words = "stress-test mine.py:only_low_modes --trained-on train.npz --f x --u y --axes sample,x"
    words += " --periodic --test <b>$_^$=rough.npz --test +1=train.npz --equation mine.py:heat"
    done = CliRunner().invoke(app, [*words.split(), "--shift", "finer", "--out", "out"])
    assert done.exit_code == 0 and "On <b>$_^$ it is" in done.output
    assert set(pd.read_csv("out/stress.csv").test) == {"drawn", "train", "<b>$_^$", "'+1", "finer"}
    page = open_page(tmp_path / "out/report.html")
    assert faults(page) == [] and not page.evaluate("document.querySelector('b')")
    links = page.evaluate("[...document.links].map(link => link.getAttribute('href'))")
    files = {link for link in links if not link.startswith("#")}
    assert {"stress.csv", "tables.tex", "figures/worst.pdf"} <= files
    assert all((tmp_path / "out" / name).stat().st_size for name in files)


def test_a_row_with_no_coordinates_is_not_put_on_another_grid():
    train = spanbench.load(f=TRAIN.f, u=2 * TRAIN.f, axes="sample,x")
    table = spanbench.stress_test(
        lambda f: f @ (2 * np.eye(N)), trained_on=train, equation=lambda f: 2 * f, count=2
    )
    assert "offset" in set(table.test) and "grid" not in set(table.test)


def test_the_budget_covers_finding_out_whether_a_solver_is_periodic():
    for solves in range(20, 24):
        calls = []

        def solve(f, calls=calls):
            calls.append(f)
            return 2 * f

        spanbench.stress_test(lambda f: 2 * f, ["sin2"], equation=solve, solves=solves)
        assert solves - 6 <= len(calls) <= solves - 3  # three are kept for a solver that dies


def test_a_solver_may_state_its_dimension_on_its_class():
    class Doubling:
        dimension = 2

        def __call__(self, f, x):
            assert x.shape == (81, 2)
            return 2 * f

    options = {"equation": Doubling(), "n_grid": 8, "count": 3}
    table = spanbench.stress_test(lambda f: 2.1 * f, ["sin2"], **options)
    assert table.error.tolist() == pytest.approx([0.05])
