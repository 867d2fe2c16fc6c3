import csv
import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from auditing import without_figures
from spanbench.checks.audit.diagnose import NOT_LINEAR, TOO_FEW
from spanbench.checks.audit.findings import audit_fields
from spanbench.cli.main import app
from spanbench.data.datasets import Dataset
from spanbench.data.folders import results_folder
from spanbench.data.grids import Grid
from spanbench.data.layouts import Layout
from spanbench.errors import InputError
from spanbench.readers.pairs import read_pairs

X = np.linspace(0, 1, 30)
Y = np.linspace(0, 1, 80) + 0.05 * np.sin(np.linspace(0, 2 * np.pi, 80))


def poisson(modes=40, count=100, decay=0.0):
    """-u'' = f with zero ends, solved exactly for random sine series."""
    k = np.pi * np.arange(1, modes + 1)[:, None]
    c = np.random.default_rng(0).normal(size=(count, modes)) * np.exp(-decay * np.arange(modes))
    return Dataset.of(c @ np.sin(k * Y), c @ (np.sin(k * X) / k**2), Y, X)


def noisy(values, level, seed=1):
    return values + level * values.std() * np.random.default_rng(seed).normal(size=values.shape)


def laplace_green(x, y):
    return np.minimum(x, y) * (1 - np.maximum(x, y))


def advection_green(x, y):
    return -4 * np.exp(-2 * (x - y)) * laplace_green(x, y)


def offset_of(found):
    return found.fit.units.in_file(found.fit.map.offset)


def green_error(found, exact=laplace_green):
    expected = exact(
        found.template.layout_u.grid.points[:, None], found.template.layout_f.grid.points
    )
    left, right = found.fit.factors
    return np.linalg.norm(left.T @ right / found.areas - expected) / np.linalg.norm(expected)


def test_greens_function_on_different_and_uneven_grids():
    found = audit_fields(poisson())
    assert (found.fit.span.rank, found.fit.trial.affine, found.fit.trial.warnings) == (
        40,
        False,
        [],
    )
    assert found.fit.trial.error < 1e-13
    # G's sine series has the coefficients 1 / k^2, and all after the 40th are missing.
    missing = np.sqrt(1 - np.sum(np.arange(1.0, 41) ** -4) / (np.pi**4 / 90))
    assert green_error(found) == pytest.approx(missing, rel=0.2)


def test_an_offset_is_recovered():
    pairs = poisson()
    found = audit_fields(replace(pairs, u=pairs.u + 1 - 3 * X))
    assert (found.fit.trial.affine, found.fit.trial.warnings) == (True, [])
    assert found.fit.trial.error < 1e-13 < 0.1 < found.fit.trial.linear_error
    np.testing.assert_allclose(offset_of(found), 1 - 3 * X, atol=1e-12)


def test_an_offset_below_the_noise_is_found_with_enough_samples():
    pairs = poisson(3, 5000)
    found = audit_fields(replace(pairs, u=noisy(pairs.u, 0.1) + 0.03 * pairs.u.std()))
    assert found.fit.trial.affine
    assert offset_of(found).mean() == pytest.approx(0.03 * pairs.u.std(), rel=0.05)


def test_a_constant_load_is_not_an_offset():
    pairs = poisson(3)
    assert not audit_fields(
        replace(pairs, f=pairs.f + 1, u=pairs.u + X * (1 - X) / 2)
    ).fit.trial.affine


def test_the_fit_is_least_squares_across_blocks():
    pairs = poisson(3, 9000)
    u = noisy(pairs.u, 0.1)
    found = audit_fields(replace(pairs, u=u))
    expected = pairs.f @ np.linalg.lstsq(pairs.f, u)[0]
    np.testing.assert_allclose(
        found.fit.units.predict(found.fit.map, pairs.f), expected, atol=1e-14
    )
    assert found.fit.trial.over_mean == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(
    ("spoil", "warning"),
    [
        (lambda p: replace(p, u=p.u + p.u**2), NOT_LINEAR),
        (lambda p: replace(p, u=noisy(p.u, 0.01)), NOT_LINEAR),
        (lambda p: replace(p, f=noisy(p.f, 0.01)), NOT_LINEAR),
        (lambda p: replace(p, f=p.f[:20], u=p.u[:20]), TOO_FEW),
    ],
)
def test_the_warning_names_the_cause(spoil, warning):
    assert audit_fields(spoil(poisson())).fit.trial.warnings == [warning]


def test_noise_is_not_amplified_along_weak_directions():
    pairs = poisson(decay=0.4)
    found = audit_fields(
        replace(pairs, u=noisy(pairs.u, 1e-3)), pairs.with_inputs(np.sin([35 * np.pi * Y]))
    )
    assert found.fit.span.rank == 40
    assert green_error(found) < 0.1
    assert found.queries.table.expected_error[0] > 1


def test_a_flat_floor_that_u_responds_to_is_signal():
    f = 100 + np.random.default_rng(0).normal(size=(500, 30))
    assert audit_fields(Dataset.of(f, f.cumsum(axis=1))).fit.span.rank == 30


def test_columns_never_forced_are_undetermined():
    f = np.random.default_rng(0).normal(size=(100, 30)) * (X < 0.5)
    found = audit_fields(Dataset.of(f, f.cumsum(axis=1), X, X))
    assert found.undetermined[X > 0.5].all()
    assert not found.undetermined[X < 0.45].any()


def test_weights_integrate_linear_functions_exactly():
    rng = np.random.default_rng(0)
    line = rng.permutation(Y)
    grid = rng.permutation(np.stack(np.meshgrid(Y, 2 * X), axis=-1).reshape(-1, 2))
    scattered = np.vstack([rng.uniform(size=(30, 2)), [[0, 0], [0, 1], [1, 0], [1, 1]]])
    assert Grid(line).weights @ (1 + line) == pytest.approx(1.5)
    assert Grid(grid).weights @ (1 + grid @ [1, 3]) == pytest.approx(9)
    assert Grid(scattered).weights @ (1 + scattered @ [1, 3]) == pytest.approx(3)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (poisson(count=2), "at least 3"),
        (Dataset.of(np.ones((5, 2)), np.zeros((5, 2))), "u is zero"),
    ],
)
def test_data_that_cannot_be_audited(pairs, message):
    with pytest.raises(InputError, match=message):
        audit_fields(pairs)


@pytest.fixture
def audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with without_figures():
        yield lambda *words: CliRunner().invoke(app, ["audit", *words, "--out", "out"])


def save(name, pairs):
    np.savez(name, f=pairs.f, u=pairs.u, y=pairs.layout_f.grid.points, x=pairs.x)


def test_several_files_and_queries(audit):
    names = ["=1+1.npz", "<i>wide.npz", "other.npz"]
    for name, pairs in zip(
        names, [poisson(2), poisson(), replace(poisson(), layout_u=Layout(Grid(X**2)))], strict=True
    ):
        save(name, pairs)
    rows = [f"<b>first,{y},{np.sin(np.pi * y)}" for y in Y]
    rows += [f"ninth,{y},{np.sin(9 * np.pi * y)}" for y in Y]
    Path("q.csv").write_text("\n".join(["sample,x,f", *rows]))
    result = audit(*names, "--x-f", "y", "--x-u", "x", "--query", "q.csv")
    assert result.exit_code == 0, result.output
    assert "rank 2 of 80" in result.output

    narrow, wide, _ = json.loads(Path("out/audit.json").read_text())["files"]
    assert (narrow["rank"], narrow["affine"], narrow["warnings"]) == (2, False, [])
    assert [q["outside"] for q in narrow["queries"]] == pytest.approx([0, 1], abs=0.01)
    assert max(q["expected_error"] for q in wide["queries"]) < 1e-9

    header, first, second, _ = csv.reader(Path("out/cross.csv").read_text().splitlines())
    assert header[1] == first[0] == "'=1+1.npz"
    assert float(second[1]) < 1e-12 < 0.01 < float(first[2])
    assert first[3] == ""

    page = Path("out/report.html").read_text()
    assert "&lt;i&gt;wide" in page and "&lt;b&gt;first" in page
    assert "<i>" not in page and "<b>" not in page
    with np.load("out/green.npz") as green:
        np.testing.assert_allclose(poisson().f @ green["matrix_2"].T, poisson().u, atol=1e-13)
        np.testing.assert_allclose(green["kernel"] * Grid(green["x_f"]).weights, green["matrix"])


def test_float32_without_coordinates_gives_the_matrix_alone(audit):
    pairs = poisson(3, 10)
    np.savez("data.npz", f=pairs.f.astype(np.float32), u=pairs.u.astype(np.float32))
    Path("out").mkdir()
    Path("out/cross.csv").write_text("someone else's")
    assert "matrix only" in audit("data.npz").output
    (record,) = json.loads(Path("out/audit.json").read_text())["files"]
    assert (record["rank"], record["noise"], record["warnings"]) == (3, 0, [])
    with np.load("out/green.npz") as green:
        assert "kernel" not in green and green["matrix"].shape == (30, 80)
    assert Path("out/cross.csv").read_text() == "someone else's"


def test_a_2d_kernel(audit):
    x = np.linspace(0, 1, 6)
    points = np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1).reshape(-1, 2)
    kernel = np.exp(points @ [[1, 2], [0, 1]] @ points.T)
    f = np.random.default_rng(0).normal(size=(60, 6, 6))
    u = np.trapezoid(np.trapezoid(kernel.reshape(36, 6, 6) * f[:, None], x), x)
    np.savez("data.npz", f=f, u=u, x=x, points=points)
    assert audit("data.npz", "--x-f", "x", "--x-u", "points").exit_code == 0
    with np.load("out/green.npz") as green:
        np.testing.assert_allclose(green["kernel"], kernel, rtol=1e-10)


def test_an_input_is_never_overwritten(audit):
    Path("out").mkdir()
    save("out/green.npz", poisson())
    before = Path("out/green.npz").read_bytes()
    result = audit("out/green.npz")
    assert result.exit_code == 2
    assert "would overwrite" in result.output
    assert Path("out/green.npz").read_bytes() == before


def test_an_input_that_an_earlier_call_wrote_is_not_removed(audit):
    save("data.npz", poisson())
    with results_folder(Path("out")) as draft:
        np.savez(draft / "next_inputs.npz", f=poisson().f[:3])
    result = audit("data.npz", "--query", "out/next_inputs.npz")
    assert Path("out/next_inputs.npz").exists()
    assert result.exit_code == 2 and "would overwrite" in result.output


def greenlearning(name):
    """A file from examples/datasets of NBoulle/greenlearning (Apache-2.0)."""
    folder = os.environ.get("SPANBENCH_PUBLIC_DATA")
    if not folder:
        pytest.skip("SPANBENCH_PUBLIC_DATA does not name a folder with the public files")
    return read_pairs(next(Path(folder).rglob(f"{name}.mat")), f="F", u="U", x_f="Y", x_u="X")


@pytest.mark.parametrize(
    ("name", "exact", "affine"),
    [("laplace", laplace_green, False), ("advection_diffusion", advection_green, True)],
)
def test_greenlearning(name, exact, affine):
    found = audit_fields(greenlearning(name))
    assert (found.fit.span.rank, found.fit.trial.affine, found.fit.trial.warnings) == (
        92,
        affine,
        [],
    )
    assert found.fit.trial.error < 1e-6
    assert green_error(found, exact) < 5e-3


def test_twenty_greenlearning_samples_are_too_few():
    pairs = greenlearning("laplace")
    assert audit_fields(replace(pairs, f=pairs.f[:20], u=pairs.u[:20])).fit.trial.warnings == [
        TOO_FEW
    ]
