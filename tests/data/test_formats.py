"""Files of format version 1 must open in every later version. Never regenerate `format_v1`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from spanbench.bench.experiments.cross_evaluation import evaluate
from spanbench.bench.experiments.probes import read_probes
from spanbench.bench.training.runs import read_run
from spanbench.data.datasets import read_dataset
from spanbench.data.storage import read_arrays, read_json, write_arrays
from spanbench.errors import InputError
from spanbench.measures.green import distance
from spanbench.measures.table import read_cross_table

V1 = Path(__file__).parents[1] / "format_v1"
SPACES = ["fem", "sin2"]


@pytest.mark.parametrize(
    "model", ["fd", "linear", "deep_linear", "mlp", "deeponet", "fno", "pi_deeponet"]
)
def test_stored_weights_and_sets_still_give_the_stored_table(model):
    runs = [read_run(V1 / f"runs/poisson/{model}/{space}/seed0.npz") for space in SPACES]
    tests = [read_dataset(V1 / f"data/poisson/{space}/test.npz") for space in SPACES]
    stored = read_cross_table(V1 / f"tables/poisson/{model}.csv")
    np.testing.assert_allclose(evaluate(runs, tests).mse, stored.mse, rtol=1e-3, atol=1e-24)


def test_the_other_kinds_of_file_still_open():
    assert read_dataset(V1 / "data/noise/sin2/train0.npz").f.shape == (16, 7)
    probes = read_probes(V1 / "green/poisson/linear/all.npz")
    assert distance(probes.rows["fem"]["impulse"], probes.exact) < 1e-3
    assert read_json(V1 / "provenance.json")["config"]["n_grid"] == 6


def test_a_later_version_is_refused(tmp_path):
    write_arrays(tmp_path / "new.npz", {}, {"format_version": 2})
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        read_arrays(tmp_path / "new.npz")


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "run.npz", meta='{"format_version": 1}', w=np.array([{}]))
    with pytest.raises(InputError, match="damaged"):
        read_arrays(tmp_path / "run.npz")


@pytest.mark.parametrize(
    ("name", "read", "damage"),
    [
        ("runs/poisson/linear/fem/seed0.npz", read_run, lambda b: b[:2000] + b"????" + b[2004:]),
        ("data/poisson/fem/test.npz", read_dataset, lambda b: b""),
        ("tables/poisson/fd.csv", read_cross_table, lambda b: b[:-4]),
        ("tables/poisson/fd.csv", read_cross_table, lambda b: b[: b.rindex(b"fd,")]),
        ("provenance.json", read_json, lambda b: b[:-9]),
    ],
)
def test_damage_is_named(tmp_path, name, read, damage):
    path = Path(shutil.copy(V1 / name, tmp_path))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"{path.name} is damaged .* rm "):
        read(path)
