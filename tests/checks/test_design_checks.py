"""Design tables: from a few parameters to named numbers, or to a field."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor

import spanbench
from surrogates import designs, engine, engine_table, exact_engine, fin, fin_table, in_envelope

ENGINE, FIN = engine_table(), fin_table()


def solved_designs(train, solver, **options):
    each = spanbench.stress_test(
        solver, trained_on=train, equation=solver, per_sample=True, **options
    )
    return each[each.test != "train"]


def test_each_output_is_judged_on_its_own_scale():
    test = engine_table(30, seed=1)
    row = spanbench.stress_test(
        lambda mach, altitude, heaters: (
            exact_engine(mach, altitude, heaters) * [1, 3, 1] + [0, 0, 0.01]
        ),
        trained_on=ENGINE,
        tests=test,
    ).iloc[-1]
    assert (row.verdict, row.deciding, row.error_thrust) == ("fails", "fuel", 0)
    assert row.error == row.error_fuel == pytest.approx(2)
    size = np.maximum(np.abs(test.outputs[:, 2]), np.sqrt(np.mean(ENGINE.outputs[:, 2] ** 2)))
    assert row.error_lift == pytest.approx(np.mean(0.01 / size))


def test_draws_come_first_then_edges_and_then_each_parameter_past_its_range():
    each = solved_designs(ENGINE, engine, within={"mach": (0, 0.95)})
    assert each.test.unique().tolist() == [
        "drawn",
        "edges",
        "corners",
        "mach",
        "altitude",
        "heaters",
    ]
    inside = each[each.kind != "shift"]
    assert in_envelope(inside, margin=0.05).all() and inside.heaters.isin([1, 2, 3, 4]).all()
    assert (each.mach > 0).all() and each.mach.max() == 0.95 and (each.altitude >= 0).all()
    assert set(each.heaters[each.test == "heaters"]) == {5, 6} and each.heaters.dtype.kind == "i"
    corners = solved_designs(FIN, fin).query("test == 'corners'")
    assert len(corners) == 4 and set(corners.h) == {
        FIN.parameters["h"].min(),
        FIN.parameters["h"].max(),
    }


def test_a_parameter_that_spans_decades_moves_by_factors_and_its_limit_is_said():
    def model(k, h):
        return fin(k.clip(min=7), h)

    table = spanbench.stress_test(model, trained_on=FIN, equation=fin, tolerance=0.02)
    sizes, k = table["size"][table.test == "k"].to_numpy(), FIN.parameters["k"]
    assert_allclose(
        sizes[[0, -1]], [k.min(), k.max()] * (k.max() / k.min()) ** np.array([-0.5, 0.5]), rtol=0.01
    )
    assert f"k from {sizes[2]:.4g} to {sizes[-1]:.4g}" in table.attrs["summary"]
    drawn = solved_designs(FIN, fin).query("test == 'drawn'")
    assert drawn.k.median() == pytest.approx(np.sqrt(k.min() * k.max()), rel=0.15)


@pytest.mark.parametrize(
    ("gap", "sizes"), [(0, [0.5, 5]), (1, [0.5, 2.5, 5])], ids=["on new designs", "in a gap"]
)
def test_no_range_is_said_to_hold_if_the_model_fails_inside_it(gap, sizes):
    def solve(k, h):
        return k**2 * h

    def model(k, h):
        return solve(k, h) * np.where(np.abs(k - 2.5) < 0.3, 3, 1)

    k = np.r_[np.linspace(1, 2.5 - gap / 2, 40), np.linspace(2.5 + gap / 2, 4, 40)]
    h = np.random.default_rng(0).uniform(1, 2, 80)
    train = spanbench.load(parameters={"k": k, "h": h}, u={"y": solve(k, h)})
    table = spanbench.stress_test(model, trained_on=train, equation=solve, shifts={"k": sizes})
    assert table.verdict[table["size"].isin([0.5, 5])].tolist() == ["holds", "holds"]
    assert table.verdict[0] == ("holds" if gap else "fails")
    assert "k from" not in table.attrs["summary"]


def test_a_gap_that_new_designs_stay_out_of_is_tried_as_a_shift():
    def solve(k, h):
        return k**2 * h

    def model(k, h):
        return solve(k, h) * np.where(np.abs(k - 2.5) < 0.3, 3, 1)

    k, h = np.random.default_rng(0).uniform(1, 2, (2, 80))
    k[40:] += 2
    train = spanbench.load(parameters={"k": k, "h": h}, u={"y": solve(k, h)})
    table = spanbench.stress_test(model, trained_on=train, equation=solve)
    failed = table[table.verdict == "fails"]
    assert failed.test.tolist() == ["k"] and failed["size"].item() == pytest.approx(2.5, abs=0.1)
    assert "k from" not in table.attrs["summary"]


def test_a_mixture_keeps_its_sum_and_a_category_its_values():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.dirichlet([2, 2, 2], 80), columns=["a", "b", "c"]).assign(
        alloy=rng.choice(["steel", "tin"], 80)
    )

    def solve(a, b, c, alloy):
        return 1 + a * b + c * (np.asarray(alloy) == "tin")

    train = spanbench.load(parameters=rows, u={"y": solve(*rows.to_numpy().T).astype(float)})
    each = solved_designs(train, solve)
    assert_allclose(each.a + each.b + each.c, 1)
    assert each[["a", "b", "c"]].min().min() > 0 and set(each.alloy) == {"steel", "tin"}
    more = spanbench.next_inputs(train, 5)
    assert list(more) == list(rows) and spanbench.guard(train).check(more).accepted.all()
    found = spanbench.guard(train).check(
        pd.DataFrame({"A": 0.3, "B": 0.3, "C": [0.4, 0.3, 0.4], "Alloy": ["tin", "tin", "gold"]})
    )
    assert found.accepted.tolist() == [True, False, False]
    assert (
        "c is 0.3, where a and b make it 0.4" in found.reason[1]
        and "alloy is 'gold'" in found.reason[2]
    )


@pytest.mark.parametrize(
    "solver", [lambda row: fin(*row), lambda H, K: fin(K, H), lambda **named: fin(**named)]
)
def test_a_solver_gets_a_row_or_names(solver):
    table = spanbench.stress_test(fin, trained_on=FIN, equation=solver, solves=40)
    assert table.error.max() < 1e-12 and table.verdict[0] == "holds"


def test_the_guard_names_the_parameter_at_fault(tmp_path):
    spanbench.guard(ENGINE, within={"altitude": (None, 11)}).save(tmp_path / "guard.npz")
    guard = spanbench.guard(tmp_path / "guard.npz")
    found = guard.check(
        [[0.5, 3, 2], [-0.2, 3, 2], [0.5, 3, 2.5], [0.2, 10, 2], [0.88, 11.2, 2], [0.5, np.nan, 2]]
    )
    assert found.accepted.tolist() == [True] + [False] * 5
    starts = [
        "mach is -0.2, where",
        "heaters is 2.5, and must be a whole",
        "it lies in a hole",
        "altitude is 11.2, outside its limits",
        "altitude is not",
    ]
    assert all(
        reason.startswith(start) for reason, start in zip(found.reason[1:], starts, strict=True)
    )
    assert spanbench.guard(ENGINE).check(designs(1000, seed=2)).accepted.mean() > 0.95


@pytest.mark.parametrize("levels", [None, 4])
def test_a_box_that_is_filled_has_no_holes(levels):
    rng = np.random.default_rng(0)
    rows = (
        rng.random((100, 5))
        if levels is None
        else np.stack(np.meshgrid(*[np.linspace(0, 1, levels) ** 2] * 3), -1).reshape(-1, 3)
    )
    train = spanbench.load(
        parameters={f"p{n}": column for n, column in enumerate(rows.T)}, u={"y": rows.sum(axis=1)}
    )
    queries = rng.uniform(rows.min(axis=0), rows.max(axis=0), (500, rows.shape[1]))
    assert spanbench.guard(train).check(queries).accepted.all()


def test_a_hole_in_the_middle_is_refused_and_never_drawn():
    rows = np.random.default_rng(0).random((400, 2))
    rows = rows[np.linalg.norm(rows - 0.5, axis=1) > 0.25]
    train = spanbench.load(parameters={"a": rows[:, 0], "b": rows[:, 1]}, u={"y": 1 + rows[:, 0]})
    assert spanbench.guard(train).check(
        [[0.5, 0.5], [0.4, 0.45], [0.1, 0.5]]
    ).accepted.tolist() == [False, False, True]
    drawn = solved_designs(train, lambda a, b: 1 + a).query("test == 'drawn'")
    assert np.hypot(drawn.a - 0.5, drawn.b - 0.5).min() > 0.22
    assert spanbench.guard(train, kinds={"a": "free"}).check([0.5, 0.5]).accepted.item()


def test_the_guard_and_the_next_designs_follow_where_the_model_is_wrong():
    def model(k, h):
        return fin(k, h) * (1 + 0.3 * np.clip((h - 35) / 15, 0, 1)[:, None] + 0.002)

    guard, new = spanbench.guard(FIN, model=model, equation=fin), fin_table(500, seed=1)
    accepted, h = guard.check(new).accepted, new.parameters["h"]
    assert not accepted[h > 40].any() and accepted[h < 33].mean() > 0.85
    for evidence in ({"guard": guard}, {"model": model}):
        more = spanbench.next_inputs(FIN, 20, **evidence, within={"k": (20, 300)})
        assert more.shape == (20, 2) and np.mean(more[:, 1] > 35) > 0.7
        assert 20 <= more[:, 0].min() < more[:, 0].max() <= 300


def test_with_no_solver_each_end_of_each_range_is_held_out():
    rows = np.random.default_rng(0).uniform(1, 2, (200, 2))
    train = spanbench.load(
        parameters={"a": rows[:, 0], "b": rows[:, 1]}, u={"y": 3 * rows[:, 0] - 2}
    )
    forest = spanbench.cross_validate(RandomForestRegressor(10), train).set_index("test")
    assert list(forest.index) == ["inside", "a low", "a high", "b low", "b high"]
    held, rest = np.split(np.sort(3 * rows[:, 0] - 2), [40])
    # A forest gives the values nearest to the edge of what it has seen.
    assert np.mean(rest[0] / held - 1) < forest.error["a low"] < np.mean(rest[5] / held - 1)
    assert forest.verdict[["inside", "a low", "b low"]].tolist() == ["holds", "fails", "holds"]
    assert spanbench.cross_validate(LinearRegression(), train).error.max() < 1e-12


def test_loaded_sets_give_the_papers_heatmap():
    from heat import pairs, waves

    sets = {"calm": pairs(waves(50)), "rough": pairs(waves(50, modes=(1, 2, 3, 4, 5)))}
    table = spanbench.cross_validate(LinearRegression(), sets, seeds=2)
    assert table.verdict[table.seed == 1].tolist() == ["holds", "fails", "holds", "holds"]
    assert spanbench.plot(table).axes[0].images[0].get_array().shape == (2, 2)
    nearest = spanbench.cross_validate(KNeighborsRegressor(1), sets)
    assert nearest.error.min() > 0.2  # no test sample was trained on


@pytest.mark.slow
def test_designs_that_fill_almost_none_of_their_box_get_new_ones_that_prove_nothing():
    rng = np.random.default_rng(0)
    first = rng.random((300, 3))
    rows = np.hstack([first, first + 0.1 * rng.random(first.shape)])
    train = spanbench.load(parameters=rows, u={"y": 1 + rows[:, 0]})
    options = {"equation": lambda f: 1 + f[0], "shifts": [], "count": 10}
    table = spanbench.stress_test(lambda f: 1 + f[:, 0], trained_on=train, **options)
    assert table.verdict[0] == "unknown" and "fill so little" in table.attrs["summary"]
    more = spanbench.next_inputs(train, 10)
    assert np.abs(more[:, 3:] - more[:, :3] - 0.05).max() < 0.1 and not np.isin(more, rows).all()


def test_an_output_that_crosses_zero_in_one_fold_is_measured_alike_in_all():
    k = np.linspace(0, 1, 50)
    y = k - 0.02
    train = spanbench.load(parameters={"k": k}, u={"y": y})
    table = spanbench.cross_validate(lambda f, u: lambda k: k - 0.01, train).set_index("test")
    assert table.error["k low"] == pytest.approx(0.01 / np.sqrt(np.mean(y**2)))
