import subprocess
import sys

import numpy as np
import pytest
import torch

from harness import ROOT, study
from spanbench.errors import InputError


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"devise": "cpu"}, "unknown key 'devise' (did you mean 'device'?); allowed: scale, "),
        ({"device": "gpu"}, "device: Input should be 'cpu' or 'cuda', got 'gpu'"),
        ({"scale": "fast"}, "scale: unknown scale 'fast'; allowed: paper, quick, smoke"),
        ({"models": {"mpl": {"steps": 5}}}, "models.mpl: unknown model 'mpl'"),
        ({"models": {"mlp": {"step": 5}}}, "models.mlp: unknown key 'step'"),
        ({"models": {"mlp": {"seeds": "0"}}}, "models.mlp.seeds: Input should be greater than or"),
        ({"models": {"mlp": {"rate": "nan"}}}, "models.mlp.rate: Input should be a finite number"),
        ({"models": ["mlp"]}, "models: Input should be a valid dictionary"),
        ({"models": {"mine": {"build": "absent.py:build"}}}, "there is no file absent.py"),
        ({"models": {"mine": {"fit": "absent"}}}, "models.mine: expected FILE.py:FUNCTION"),
        ({"use_models": ["unet"]}, "use_models: unknown model 'unet'; allowed: fd, fd4, linear"),
        ({"use_experiments": "heat"}, "use_experiments: unknown experiment 'heat'; allowed: "),
        ({"spaces": ["tan3"]}, "spaces: unknown space 'tan3'; allowed: "),
        ({"spaces": []}, "spaces: "),
        ({"n_grid": 100}, "n_grid may be 64 at most in 2D"),
        ({"train_count": 10**7}, "train_count: 10,000,000 samples of 23 nodes is past the limit"),
        ({"experiments": {"poisson2d": {"models": ["fno"]}}}, "fno cannot take this data"),
        ({"equations": {"mine": {"c": "exit()"}}}, "equations.mine.c: 'exit()' is not allowed"),
        ({"equations": {"mine": {"a": "x - 0.5"}}}, "equations.mine.a: the problem is singular"),
        ({"equations": {"mine": {"left": {}}}}, "equations.mine.left: give one of"),
        ({"equations": {"noise": {}}}, "equations.noise: that name is taken"),
        ({"datasets": {"lab": {"files": ["absent.npz"]}}}, "datasets.lab: absent.npz: no such"),
    ],
)
def test_bad_config_is_one_line_that_names_the_key(changes, words):
    with pytest.raises(InputError) as error:
        study(**changes)
    assert words in str(error.value) and "\n" not in str(error.value)


def test_strings_are_coerced_and_the_top_level_beats_the_scale():
    config = study(stacked="true", spaces="sin4, fem", models={"mlp": {"steps": "77"}}).config
    assert (config.stacked, config.spaces, config.noise_level) == (True, ["fem", "sin4"], 0.001)
    mlp = config.models["mlp"]
    assert (mlp["steps"], mlp["seeds"], mlp["rate"]) == (77, 1, 0.01)


def test_measured_data_goes_to_every_model_that_can_take_its_shape(tmp_path):
    x, y = np.linspace(0, 1, 6), np.linspace(0, 1, 9)
    np.savez(
        tmp_path / "a.npz", f=np.ones((20, 6)), u=np.ones((20, 6)), v=np.ones((20, 9)), x=x, y=y
    )

    def models(**keys):
        entry = {"files": [str(tmp_path / "a.npz")], "samples": "rows", **keys}
        return study(datasets={"lab": entry}).experiments["lab"].models

    assert models() == ["linear", "deep_linear", "mlp"]
    assert models(u="v", x_f="x", x_u="y") == [*models(), "deeponet"]
    assert models(x_f="x", x_u="x") == [*models(), "deeponet", "fno"]


def test_a_second_models_block_does_not_silently_replace_the_first(folder):
    (folder.folder / "config.yaml").write_text(
        "models: {mlp: {steps: 9}}\nn_grid: 9\nmodels: {fd: {}}"
    )
    done = folder.run("--dry-run", check=False)
    assert done.returncode and "models: config.yaml has it on lines 1 and 3" in done.stdout


def test_snakemake_shows_just_that_line(folder):
    done = folder.run("--dry-run", config=["models={mlp: {seeds: 0}}"], check=False)
    assert done.stdout.splitlines()[-1].startswith("error: config: models.mlp.seeds: ")
    assert done.returncode and "Traceback" not in done.stdout


@pytest.mark.skipif(torch.cuda.is_available(), reason="this machine has a GPU")
def test_cuda_without_a_gpu_stops_before_any_job(folder):
    done = folder.run("fig6", config=["device=cuda"], check=False)
    assert done.returncode and "error: config: device: cuda, but torch finds no GPU" in done.stdout
    assert not folder.results.exists()


def test_planning_imports_no_heavy_library(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "snakemake",
        "-s",
        ROOT / "Snakefile",
        "-l",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "spanbench.workflow.study" in imported
    assert not imported & {"torch", "deepxde", "neuralop", "pysindy", "dolfinx"}
