"""The step in C against the libraries' modules, and the cache of its builds."""

import itertools
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy._core._multiarray_umath import __cpu_features__

import spanbench
from harness import settings
from spanbench.bench.models.base import create
from spanbench.bench.models.network import as_real, tensors_of
from spanbench.bench.training.loop import train
from spanbench.bench.training.native.library import load_library
from spanbench.bench.training.native.trainer import Trainer
from spanbench.bench.training.runs import finish, read_run, write_run
from spanbench.bench.workflow.code import code_digests, script_file

NATIVE = ["deep_linear", "mlp", "deeponet", "pi_deeponet", "fno"]
# AVX2; the vectors of AVX-512, which the compiler splits where it must; and those of ARM or SSE.
BUILDS = ["-mavx2 -mfma", "-DLANES=16 -O1", "-DLANES=4"]


def assert_matches_the_library(name, n_grid, width, batch):
    data = spanbench.dataset("fem", count=batch + 5, n_grid=n_grid)
    model = create(settings(name, width=width, k=0.7), data)
    torch.manual_seed(0)
    module = model.build()
    for parameter in module.parameters():
        parameter.data += 0.02 * torch.randn_like(parameter)  # biases start at zero, gates at one
    weights = {key: as_real(tensor).numpy() for key, tensor in tensors_of(module).items()}
    pairs = model.fast_rows(data)
    if model.settings.batch_size:
        rows = samples = np.random.default_rng(0).permutation(len(data.f))[:batch]
    else:  # all the samples, which the step sees compressed
        rows, samples = np.arange(len(pairs[0])), slice(None)

    trainer = Trainer(load_library(), model.native_form(), weights, pairs, len(rows))
    trainer.differentiate(rows[::-1] // 2)  # nothing of an earlier batch may be left behind
    loss, gradients = trainer.differentiate(rows)

    expected = model.loss(module, model.tensor(data.f[samples]), model.tensor(data.u[samples]))
    expected.backward()
    assert loss == pytest.approx(expected.item(), rel=1e-5)
    for key, parameter in module.named_parameters():
        exact = as_real(parameter.grad).numpy()
        assert np.linalg.norm(gradients[key] - exact) < 1e-5 * np.linalg.norm(exact), key


@pytest.mark.parametrize(
    ("n_grid", "width", "batch"), [(22, 32, 256), (15, 20, 7), (8, 5, 33), (4, 48, 1), (64, 71, 26)]
)
@pytest.mark.parametrize("name", NATIVE)
def test_the_loss_and_every_gradient_match_the_library(name, n_grid, width, batch):
    assert_matches_the_library(name, n_grid, width, batch)


@pytest.mark.slow
@pytest.mark.parametrize("flags", BUILDS)
def test_the_builds_for_other_processors_match_it_too(flags, monkeypatch):
    if "-mavx2" in flags and not __cpu_features__.get("AVX2"):
        pytest.skip("needs a processor with AVX2")
    monkeypatch.setenv("SPANBENCH_CFLAGS", f"{flags} -Wall -Wextra -Werror -Wno-psabi")
    for name in NATIVE:
        assert_matches_the_library(name, 15, 40, 29)


@pytest.mark.parametrize("name", ["mlp", "deeponet"])
def test_it_trains_on_a_2d_grid(name):
    data = spanbench.dataset("sin2x2", equation="poisson2d", n_grid=6, count=20)
    spec = settings(name, steps=5, rate=1e-3, batch_size=8, width=24)
    (native,), (stock,) = (
        train(create(spec.model_copy(update={"route": route}), data), [data])
        for route in ("fast", "stock")
    )
    assert native.form == "native"
    np.testing.assert_allclose(native.curve, stock.curve, rtol=1e-4)


@pytest.mark.parametrize("name", NATIVE)
def test_every_weight_ends_where_torchs_adamw_takes_it(name):
    """With a strong decay, which also reaches the FNO's modes that the grid does not have."""
    data = spanbench.dataset("fem", count=50)
    spec = settings(name, steps=6, rate=1e-3, final_rate=5e-4, weight_decay=30, width=24)
    (native,), (stock,) = (
        train(create(spec.model_copy(update={"route": route}), data), [data])
        for route in ("fast", "stock")
    )
    for key, weight in stock.weights.items():
        assert np.linalg.norm(native.weights[key] - weight) < 1e-3 * np.linalg.norm(weight), key


def brief_run():
    data = spanbench.dataset("fem", count=20)
    model = create(settings("mlp", steps=3), data)
    return finish(model, train(model, [data])[0], data)


@pytest.mark.parametrize(
    ("compiler", "form", "reason"),
    [("cc", "native", ""), ("no-such-cc", "torch", "no C compiler"), ("false", "torch", "failed")],
)
def test_a_stored_run_says_what_trained_it(compiler, form, reason, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CC", compiler)
    write_run(tmp_path / "run.npz", brief_run())
    assert read_run(tmp_path / "run.npz").form == form
    assert reason in capsys.readouterr().out


def test_training_leaves_tiny_numbers_as_they_were_for_its_caller():
    brief_run()
    assert np.float32(1e-38) / np.float32(100) > 0


def test_the_c_files_count_as_a_training_jobs_code():
    code = code_digests(script_file("train"))
    assert {name.rpartition("/")[2] for name in code} > {"fno.c", "matrix.h"}


# ---- The cache. These build one line of C, in place of the real files.

LOAD = """
import pathlib, sys
from spanbench.bench.training.native import library
library.FOLDER = pathlib.Path(sys.argv[1])
print(library.load_library().answer())
"""


@pytest.fixture
def node(tmp_path):
    """Starts a job with its own compiler script. All share one cache, and one log of builds."""
    (tmp_path / "one.c").write_text("int answer(void) { return ANSWER; }")
    numbers = itertools.count()

    def start(answer=1, after_build="", cache=tmp_path):
        folder = tmp_path / f"bin{next(numbers)}"
        folder.mkdir()
        (folder / "cc").write_text(
            f'#!/bin/sh\n{shutil.which("cc")} -DANSWER={answer} "$@" || exit 1\n'
            f'case "$*" in *-shared*) echo >> {tmp_path}/builds; {after_build}\n;; esac\n'
        )
        (folder / "cc").chmod(0o755)
        environment = os.environ | {
            "CC": "cc",
            "PATH": f"{folder}:{os.environ['PATH']}",
            "PYTHONPATH": os.pathsep.join(sys.path),
            "XDG_CACHE_HOME": str(cache),
        }
        command = [sys.executable, "-c", LOAD, tmp_path]
        return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)

    start.builds = lambda: len((tmp_path / "builds").read_text())
    return start


def answer_of(job):
    return int(job.communicate(timeout=60)[0].splitlines()[-1])


def test_unlike_nodes_share_a_cache_and_each_builds_once(node):
    """As with -march=native, the command is the same and only the compiler's macros differ."""
    assert [answer_of(node(answer)) for answer in (1, 2, 1, 2)] == [1, 2, 1, 2]
    assert node.builds() == 2


def test_a_changed_source_is_built_again(node, tmp_path):
    answer_of(node())
    (tmp_path / "one.c").write_text("int answer(void) { return 7; }")
    assert answer_of(node()) == 7


def test_two_jobs_that_build_at_once_both_work(node, tmp_path):
    both_have_built = f"until [ $(wc -l < {tmp_path}/builds) = 2 ]; do sleep 0.05; done"
    jobs = [node(after_build=both_have_built) for _ in range(2)]
    assert [answer_of(job) for job in jobs] == [1, 1]
    assert answer_of(node()) == 1 and node.builds() == 2


def test_a_kill_during_the_build_leaves_nothing_that_is_used(node):
    half_written = 'for file; do :; done; truncate -s 5000 "$file"; kill -9 $PPID'
    assert node(after_build=half_written).wait(timeout=60) == -9
    assert answer_of(node()) == 1 and node.builds() == 2


def test_a_damaged_or_unwritable_cache_does_not_stop_a_job(node, tmp_path):
    answer_of(node())
    (built,) = tmp_path.glob("spanbench/native/*.so")
    built.write_bytes(b"")
    assert [answer_of(node()), answer_of(node()), node.builds()] == [1, 1, 2]
    assert answer_of(node(cache=tmp_path / "one.c")) == 1  # a file, so no folder can be made in it
