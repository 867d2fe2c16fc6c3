"""The audit of a design table, from the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import spanbench
from auditing import audit, refusal
from browser import LAPTOP, PHONE, faults
from spanbench.api import audit as api
from spanbench.checks.audit.findings import Options
from spanbench.errors import InputError

WORDS = "runs.csv --parameter Mach,Altitude,Pumps,Kind --u Thrust,Fuel"
QUERIES = {
    "accepted": [(0.45, 5000.5, 2, "jet")],
    "refused": [(0.99, 9000.5, 2, "jet"), (0.1, 11000.5, 2, "fan")],
    "invalid": [
        (-0.2, 900.5, 2, "jet"),
        (0.5, 5000.5, 2.5, "jet"),
        (0.5, 5000.5, 2, "rocket"),
        (5.1, 5000.5, 2, "jet"),
    ],
}
NAMES = ["Mach", "Altitude", "Pumps", "Kind"]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def solved(designs):
    thrust = 1e5 * (1 - designs.Mach / 2 + designs.Pumps / 9) + 3e4 * (designs.Kind == "fan")
    return designs.assign(Thrust=thrust, Fuel=1e-4 * ((designs.Mach - 0.5) ** 2 - 0.05))


@pytest.fixture
def runs():
    """A flight envelope, which lacks slow flight at a high altitude."""
    rng = np.random.default_rng(0)
    columns = [rng.uniform(0.05, 0.9, 400), rng.uniform(0, 12000, 400), rng.integers(1, 5, 400)]
    table = pd.DataFrame(dict(zip(NAMES, [*columns, rng.choice(["jet", "fan"], 400)], strict=True)))
    table = solved(table[table.Altitude < 2000 + 20000 * table.Mach])
    table.to_csv("runs.csv", index=False)
    rows = [row for each in QUERIES.values() for row in each]
    pd.DataFrame(rows, columns=NAMES)[NAMES[::-1]].rename(columns=str.upper).to_csv(
        "new.csv", sep=";", index=False
    )
    return table


@pytest.mark.slow
def test_each_refusal_names_its_parameter_and_only_valid_queries_are_suggested(runs):
    words = f"{WORDS} --query new.csv --within Mach=:1.2"
    done = audit(words)
    assert list(done.queries("verdict")) == [key for key, rows in QUERIES.items() for _ in rows]
    faulty = ["", "Mach", "Altitude", "Mach", "Pumps", "rocket", "limits"]
    assert all(word in reason for word, reason in zip(faulty, done.queries("reason"), strict=True))
    more = pd.read_csv("out/suggested.csv")
    assert list(more) == NAMES and more.Pumps.dtype == int and not Path("out/green.npz").exists()
    assert list(more[:2].itertuples(index=False)) == QUERIES["refused"]
    assert (more.Altitude < 3000 + 20000 * more.Mach)[2:].all()

    pd.concat([runs, solved(more)]).to_csv("runs.csv", index=False)
    again = audit(words)
    assert list(again.queries("verdict")[:3]) == ["accepted", "measured", "measured"]
    assert "Correct or drop 4 queries" in again.said
    assert pd.read_csv("out/suggested.csv").merge(more).empty


def test_a_parameter_can_be_said_to_be_continuous(runs):
    assert audit(f"{WORDS} --query new.csv --continuous Pumps").queries("accepted")[4]


def test_a_fields_parameter_is_judged_if_the_queries_give_it():
    f = np.random.default_rng(0).normal(size=(120, 5))
    np.savez("a.npz", f=f, u=f.cumsum(axis=1), k=np.linspace(1, 2, 120))
    np.savez("q.npz", f=f[:2] / 2, k=[1.5, 9.0]), np.savez("bare.npz", f=f[:2] / 2)
    words = "a.npz --axes sample,x --parameter k --query"
    assert list(audit(f"{words} q.npz").queries("covered")) == [True, False]
    assert pd.read_csv("out/suggested_points.csv").k[0] == 9
    limited = audit(f"{words} q.npz --within k=0:1.4")
    assert "outside its limits" in limited.queries("reason")[0]
    assert limited.queries("verdict")[0] == "refused"
    audit(f"{words} q.npz --within k=0:3")
    assert pd.read_csv("out/suggested_points.csv").k.max() <= 3
    assert "do not give k" in audit(f"{words} bare.npz").said


@pytest.mark.slow
def test_each_output_is_judged_on_its_own_scale(runs):
    done = audit(WORDS)
    thrust, fuel = done.record["outputs"]
    assert thrust["linear_miss"] < 1e-10 and fuel["linear_miss"] > 0.8 > 0.3 > fuel["smooth_miss"]
    # The corner that is missing is a triangle of 0.45 by 9,000.
    assert done.record["filled"] == pytest.approx(1 - 0.45 * 9000 / 2 / (0.85 * 12000), abs=0.1)
    assert [each["distinct"] for each in done.record["parameters"][2:]] == [4, 2]
    runs.assign(Fuel=np.random.default_rng(1).permutation(runs.Fuel)).to_csv(
        "runs.csv", index=False
    )
    assert "can hardly predict Fuel from" in audit(WORDS).said


def test_suggestions_stay_within_the_limits_and_keep_a_sum():
    shares = np.random.default_rng(0).dirichlet([2, 2, 2], 60)
    pd.DataFrame(shares, columns=[*"abc"]).assign(y=shares[:, 0] ** 2).to_csv("a.csv", index=False)
    assert (
        "c follows from a and b"
        in audit("a.csv --parameter a,b,c --u y --within a=0.2:0.5 --suggest 12").said
    )
    more = pd.read_csv("out/suggested.csv")
    assert len(more) == 12 and more.a.between(0.2, 0.5).all() and (more > 0).all(axis=None)
    assert np.allclose(more.sum(axis=1), 1)


def test_a_small_value_of_a_parameter_that_spans_decades_is_not_measured():
    nu = np.logspace(-6, 0, 25)
    pd.DataFrame({"nu": nu, "y": np.log(nu)}).to_csv("a.csv", index=False)
    pd.DataFrame({"nu": [1.778e-6, 1.3e-6, 1e-9, -1e-5]}).to_csv("q.csv", index=False)
    done = audit("a.csv --parameter nu --u y --query q.csv")
    assert list(done.queries("verdict")) == ["measured", "accepted", "refused", "invalid"]


def test_parameters_and_fields_in_a_file_each():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 30)
    designs = rng.uniform(1, 2, (40, 2))
    np.save("p.npy", designs), np.save("q.npy", [[1.5, 1.5], [1.5, 3.0]])
    np.save("u.npy", designs[:, :1] * np.sin(designs[:, 1:] * x))
    done = audit("--parameter p.npy --u u.npy --axes sample,x --length 1 --query q.npy")
    assert list(done.queries("verdict")) == ["accepted", "refused"]
    assert done.record["outputs"][0]["smooth_miss"] < done.record["outputs"][0]["linear_miss"] < 0.5


@pytest.mark.slow
def test_names_stay_text():
    kinds = np.resize(["=1+1", "<b>x"], 30)
    table = pd.DataFrame({"$a^$": np.arange(30) / 7, "@b": kinds, "y": np.arange(30) ** 2})
    table.to_csv("a.csv", index=False)
    assert "<b>" not in audit("a.csv --parameter $a^$,@b --u y --suggest 8", render=True).page
    more = pd.read_csv("out/suggested.csv")
    assert set(more["'@b"]) == {"'=1+1", "<b>x"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [("--within Mahc=0:1", "did you mean 'Mach'"), ("--query lacks.csv", "Kind")],
)
def test_bad_input(words, cause, runs):
    runs.drop(columns="Kind").to_csv("lacks.csv", index=False)
    assert cause in refusal(f"{WORDS} {words}")


def test_a_column_of_text_for_a_number_is_refused(runs):
    runs.assign(Mach="unknown").to_csv("text.csv", index=False)
    assert "Mach" in refusal(f"{WORDS} --query text.csv")


def test_of_samples_on_their_own_meshes_only_the_parameters_are_judged():
    points = [np.linspace(0, 1, count) for count in range(5, 15)]
    given = {"u": points, "x_u": points, "axes": "sample,x"}
    found = api.audit(
        spanbench.load(parameters={"k": np.linspace(1, 2, 10)}, **given), None, Options()
    )
    assert found.outputs.empty and "parameters alone" in found.notes[0]
    assert found.suggestions.inputs.count == 4
    with pytest.raises(InputError, match="no points in common"):
        api.audit(spanbench.load(f=points, x_f=points, **given), None, Options())


@pytest.mark.slow
@pytest.mark.parametrize("width", [PHONE, LAPTOP])
def test_the_page_in_a_browser(width, runs, open_page):
    audit(f"{WORDS} --query new.csv --within Mach=0:1.2", render=True)
    page = open_page(Path("out/report.html"), width)
    assert faults(page) == [] and page.inner_text(".opening").startswith("Do not trust 6 of 7")
    with page.expect_download() as download:
        page.click("text=Download them all")
    assert download.value.path().read_text() == Path("out/suggested.csv").read_text()
