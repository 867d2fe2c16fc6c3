"""The audit gives no false comfort, and advice that can be followed."""

import errno
import io
import os
import re
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from auditing import audit, refusal, suggested
from browser import faults

X = np.linspace(0, 1, 41)
RING = np.arange(32) * 2 * np.pi / 32
LOCATED = "--x-f x --x-u x --axes sample,x"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def sines(rng, count, modes):
    return rng.normal(size=(count, len(modes))) @ np.sin(np.pi * np.outer(modes, X))


def save(name, f, u=None):
    np.savez(name, f=f, u=f.cumsum(axis=1) if u is None else u, x=X)


def shows_nothing_linear(done):
    assert "The map is linear" not in done.words + done.said
    assert not re.search(
        r"xpected error|Green's function:|The fitted map|The offset", done.page + done.said
    )
    assert "kernel" not in np.load("out/green.npz")


@pytest.mark.parametrize("kind", ["float64", "float32", "pairs", "shuffled"])
def test_one_travelling_wave_does_not_show_a_linear_map(kind, rng):
    """A soliton of any equation moves exactly as advection moves it."""
    states = np.exp(3 * np.cos(RING - 0.2 * np.arange(120)[:, None]))
    order = rng.permutation(119) if kind == "shuffled" else np.arange(119)
    np.savez(
        "a.npz",
        s=states.astype(kind if "float" in kind else float),
        f=states[order],
        u=states[order + 1],
    )
    done = audit(
        "a.npz " + ("--trajectories s --axes time,x" if "float" in kind else "--samples rows")
    )
    assert done.record["held_out_error"] < 1e-4 and done.record["linear"] is None
    assert "Nothing has tested superposition" in done.words
    shows_nothing_linear(done)


def test_as_many_directions_as_samples_test_nothing(rng):
    save(
        "a.npz",
        rng.normal(size=(20, 39))
        * 0.4 ** np.arange(39)
        @ np.sin(np.pi * np.outer(range(1, 40), X)),
    )
    done = audit(f"a.npz {LOCATED}")
    assert done.record["held_out_error"] < 1e-3 and done.record["linear"] is None
    assert "so any map fits them" in done.words


def test_a_smooth_family_fits_any_map(rng):
    f = np.exp(-(((X - rng.uniform(0.3, 0.7, size=(200, 1))) / 0.2) ** 2))
    save("a.npz", f, (f**2).cumsum(axis=1))
    done = audit(f"a.npz {LOCATED}")
    assert done.record["held_out_error"] < 1e-5 and done.record["linear"] is None


@pytest.mark.parametrize(("advection", "is_linear"), [(0, True), (1, False)])
def test_short_steps_are_judged_against_not_moving(advection, is_linear, rng):
    states = [rng.normal(size=(60, 32))]
    for _ in range(3):
        u, left, right = states[-1], np.roll(states[-1], 1, 1), np.roll(states[-1], -1, 1)
        states.append(u + 1e-5 * (left - 2 * u + right - advection * u * (right - left)))
    np.savez("a.npz", s=np.stack(states, axis=1))
    done = audit("a.npz --trajectories s --axes sample,time,x --periodic")
    assert done.record["error_over_mean"] < 1e-4 and done.record["linear"] is is_linear
    assert "not moving" in done.words


@pytest.mark.parametrize(("noise", "is_linear"), [(0.01, True), (0.1, True), (0.45, None)])
def test_the_headline_allows_for_noise_and_no_more(noise, is_linear, rng):
    f = sines(rng, 300, range(1, 6))
    u = f.cumsum(axis=1)
    save("a.npz", f, u + noise * u.std() * rng.normal(size=u.shape))
    done = audit(f"a.npz {LOCATED}")
    assert done.record["linear"] is is_linear and "not linear, or noisy" in done.words
    assert "The map is linear" not in done.words


def test_noise_does_not_excuse_a_nonlinearity_beneath_it(rng):
    f = sines(rng, 300, range(1, 6))
    u, bent = f.cumsum(axis=1), (f**2 - np.mean(f**2, axis=0)).cumsum(axis=1)
    save("a.npz", f, u + u.std() * (0.06 * bent / bent.std() + 0.15 * rng.normal(size=u.shape)))
    assert audit(f"a.npz {LOCATED}").record["linear"] is None


@pytest.mark.parametrize("count", [12, 300])
def test_queries_outside_the_span_are_never_all_clear(count, rng):
    f = rng.normal(size=(count, 400))
    np.savez("a.npz", f=f[:, : 400 if count == 12 else 20], u=f[:, :5])
    np.savez("q.npz", f=0.5 * rng.normal(size=(6, 400 if count == 12 else 20)))
    done = audit("a.npz --axes sample,x --query q.npz")
    assert done.queries("accepted").all()
    is_outside = done.queries("outside").min() > 0.9
    assert is_outside == (count == 12) == ("Do not trust 6 of 6" in done.words)
    assert ("covers all" in done.words) != is_outside


def test_undetermined_columns_are_at_the_top(rng):
    save("a.npz", sines(rng, 50, [1, 2, 3]))
    top = audit(f"a.npz {LOCATED}").words.partition("Measure")[0]
    assert "The map is linear" in top and "41 of the map's 41 columns undetermined" in top


ROUNDINGS = {
    "float32": lambda q: q.astype(np.float32),
    "float16": lambda q: q.astype(np.float16),
    "six decimals": lambda q: q.round(6),
    "six decimals of little": lambda q: (1e-4 * q).round(6),
}


@pytest.mark.parametrize("lacking", [[], [7]])
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.slow
def test_rounded_queries_suggest_what_exact_ones_do(rounding, lacking, rng):
    save("a.npz", sines(rng, 50, [1, 2, 3]))
    queries, found = sines(rng, 20, [1, 2, 3, *lacking]), []
    for rows in (queries, ROUNDINGS[rounding](queries)):
        np.savez("q.npz", f=rows)
        done = audit(f"a.npz {LOCATED} --query q.npz")
        found.append(suggested())
    assert_allclose(found[1], found[0], atol=0.02 * np.abs(found[0]).max())
    assert ("The data is enough" in done.words) == (not lacking)


@pytest.mark.parametrize(("count", "modes"), [(10, [1, 6, 9]), (40, range(1, 15))])
def test_audit_add_the_suggestions_and_audit_again(count, modes, rng):
    f = sines(rng, count, [1, 2, 3])
    np.savez("q.npz", f=sines(rng, 20, modes).astype(np.float32))
    save("a.npz", f)
    before = audit(f"a.npz {LOCATED} --query q.npz")
    assert not before.queries("covered").any()
    save("a.npz", np.vstack([f, suggested()]))
    after = audit(f"a.npz {LOCATED} --query q.npz")
    assert after.record["linear"] and after.record["held_out_error"] < 1e-12
    assert "The data is enough" in after.words and "along which nothing tests it" in after.words
    queries = np.load("q.npz")["f"]
    assert_allclose(
        queries @ np.load("out/green.npz")["matrix"].T, queries.cumsum(axis=1), atol=1e-4
    )


def test_a_nonlinear_maps_doubtful_queries_are_measured_and_then_accepted(rng):
    f, queries = sines(rng, 60, [1, 2, 3]), sines(rng, 3, [5, 6, 7])
    np.savez("q.npz", f=queries)
    save("a.npz", f, f**3)
    assert not audit(f"a.npz {LOCATED} --query q.npz").queries("covered").any()
    f = np.vstack([f, suggested()])
    save("a.npz", f, f**3)
    after = audit(f"a.npz {LOCATED} --query q.npz")
    assert after.record["linear"] is False and after.queries("covered").all()


def test_a_two_valued_field_and_a_viscosity_get_inputs_that_can_be_solved(rng):
    field = (np.fft.irfft2(rng.normal(size=(200, 3, 3, 2)) @ [1, 1j], (8, 8)) > 0) * 1.0
    viscosity = rng.uniform(0.001, 0.1, size=(200, 1, 1)) * np.ones((8, 8))
    np.savez("a.npz", f=np.stack([field, viscosity], 1), u=np.sin(field.cumsum(1)) / viscosity)
    done = audit("a.npz --axes sample,channel,x,y")
    fields, viscosities = suggested().reshape(-1, 2, 64).swapaxes(0, 1)
    assert set(fields.ravel()) == {0, 1}
    assert viscosities.min() > 0 and np.ptp(viscosities, axis=1).max() < 1e-12
    shows_nothing_linear(done)


def test_a_damped_equation_is_not_sent_its_finest_waves(rng):
    modes = np.exp(1j * np.outer(range(1, 4), RING))
    f = ((rng.normal(size=(200, 3, 2)) @ [1, 1j]) @ modes).real
    f += (rng.normal(size=(200, 8)) @ np.cos(np.outer(range(4, 12), RING))) * 1e-6
    np.savez("a.npz", f=f, u=f**2)
    audit("a.npz --axes sample,x --periodic")
    power = np.abs(np.fft.rfft(suggested())) ** 2
    assert power[:, 9:].sum() < 0.02 * power.sum()


@pytest.mark.slow
def test_the_download_is_as_drawn_and_has_coordinates(rng, monkeypatch):
    from matplotlib.axes import Axes

    drawn, plot = [], Axes.plot
    monkeypatch.setattr(Axes, "plot", lambda *a, **k: drawn.append(a[-1]) or plot(*a, **k))
    save("a.npz", 1e3 * sines(rng, 50, [1, 2, 3]))
    done = audit(f"a.npz {LOCATED}", render=True)
    table = pd.read_csv(io.BytesIO(b64decode(re.search(r'csv;base64,([^"]*)', done.page)[1])))
    assert_allclose(table["x"], np.tile(X, 4))
    assert_allclose(table["f"].to_numpy().reshape(4, 41), suggested())
    assert_allclose(drawn[:4], suggested())
    Path("q.csv").write_bytes(Path("out/suggested_points.csv").read_bytes())
    assert audit(f"a.npz {LOCATED} --query q.csv").queries("outside").min() > 1 - 1e-12


def test_enough_data_offers_no_download_and_leaves_no_old_one(rng):
    save("a.npz", sines(rng, 50, [1, 2, 3]))
    audit(f"a.npz {LOCATED}")
    save("a.npz", rng.normal(size=(100, 41)))
    done = audit(f"a.npz {LOCATED}")
    assert "The data is enough" in done.words and "download" not in done.page
    assert "suggested" not in done.said and not Path("out/suggested_points.csv").exists()


def test_suggestions_on_a_ring_are_its_next_waves(rng):
    waves = [wave(k * RING) for k in range(3) for wave in (np.sin, np.cos)]
    f = rng.normal(size=(50, 6)) @ waves
    np.savez("a.npz", f=f, u=np.roll(f, 3, axis=1))
    audit("a.npz --axes sample,x --periodic --length 3")
    power = np.abs(np.fft.rfft(suggested())) ** 2
    assert_allclose(power[range(4), [3, 3, 4, 4]], power.sum(axis=1), rtol=1e-6)


def test_the_file_that_covers_is_preferred_though_its_guard_refuses_more(rng):
    save("few.npz", 3 * sines(rng, 8, range(1, 21)))
    save("many.npz", 0.3 * sines(rng, 200, range(1, 11)))
    np.savez("q.npz", f=sines(rng, 20, range(1, 11)))
    done = audit(f"few.npz many.npz {LOCATED} --query q.npz")
    few, many = (sum(not query["accepted"] for query in each["queries"]) for each in done.records)
    assert few < many
    opening = done.words.partition("1. few.npz")[0]
    assert "many.npz covers the queries better" in opening and "few.npz 8 8 not shown" in opening
    assert "many.npz covers the queries better" in done.said


def test_files_that_both_span_the_queries_are_compared_by_distance(rng):
    for name, offset in (("near.npz", 0), ("far.npz", 5)):
        f = offset + rng.normal(size=(100, 41))
        save(name, f, f**3)
    np.savez("q.npz", f=rng.normal(size=(5, 41)))
    assert (
        "near.npz covers the queries better"
        in audit(f"far.npz near.npz {LOCATED} --query q.npz").words
    )


@pytest.mark.slow
def test_refusals_come_first_with_their_reasons_and_the_rest_are_folded(rng, tmp_path, open_page):
    save("a.npz", sines(rng, 200, [1, 2, 3]))
    queries = 0.5 * sines(rng, 40, [1, 2, 3])
    queries[17] = 20 * np.sin(np.pi * X)
    queries[31] += np.sin(9 * np.pi * X)
    np.savez("q.npz", f=queries)
    done = audit(f"a.npz {LOCATED} --query q.npz", render=True)
    assert np.flatnonzero(done.queries("reason")).tolist() == [17, 31]
    page = open_page(tmp_path / "out/report.html")
    rows = "[...document.querySelectorAll('.scores tbody tr')].filter(r => r.checkVisibility())"
    shown = page.evaluate(f"{rows}.map(row => row.innerText)")
    assert len(shown) == 8 and {row.split()[0] for row in shown[:2]} == {"17", "31"}
    assert all(done.queries("reason")[int(row.split()[0])] in row for row in shown)
    assert faults(page) == []


@pytest.mark.parametrize("fails_at", [2, 4])
@pytest.mark.slow
def test_a_full_disk_leaves_the_earlier_audit_whole(fails_at, rng, monkeypatch):
    save("a.npz", sines(rng, 50, [1, 2, 3]))
    audit(f"a.npz {LOCATED}")
    before, synced = {path: path.read_bytes() for path in Path("out").iterdir()}, []

    def fsync(descriptor):
        synced.append(descriptor)
        if len(synced) >= fails_at:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    save("a.npz", sines(rng, 60, [1, 2]))
    said = refusal(f"a.npz {LOCATED}")
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    assert "No space left" in said
