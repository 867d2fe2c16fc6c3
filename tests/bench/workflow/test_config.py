import os
import re
import runpy
import subprocess
import sys

import numpy as np
import pytest
import torch
import yaml
from typer.testing import CliRunner

from harness import ROOT, study
from spanbench.cli.main import app
from spanbench.errors import InputError


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"devise": "cpu"}, "unknown key 'devise' (did you mean 'device'?); allowed: "),
        ({"device": "gpu"}, "device: Input should be 'cpu' or 'cuda', got 'gpu'"),
        ({"scale": "fast"}, "scale: unknown scale 'fast'; allowed: paper, quick, smoke"),
        ({"models": {"mpl": {"steps": 5}}}, "models.mpl: unknown model 'mpl'"),
        ({"models": {"mlp": {"step": 5}}}, "models.mlp: unknown key 'step'"),
        ({"models": {"mlp": {"seeds": "0"}}}, "models.mlp.seeds: Input should be greater than or"),
        ({"models": {"mlp": {"rate": "nan"}}}, "models.mlp.rate: Input should be a finite number"),
        ({"models": ["mlp"]}, "models: Input should be a valid dictionary"),
        ({"models": {"mine": {"build": "absent.py:build"}}}, "there is no file absent.py"),
        ({"models": {"mine": {"fit": "absent"}}}, "models.mine: expected FILE.py:FUNCTION"),
        (
            {"use_models": ["vnet"]},
            "use_models: unknown model 'vnet' (did you mean 'unet'?); allowed: fd",
        ),
        ({"use_experiments": "heat"}, "use_experiments: unknown experiment 'heat'; allowed: "),
        ({"spaces": ["tan3"]}, "spaces: unknown space 'tan3'; allowed: "),
        ({"spaces": []}, "spaces: "),
        ({"n_grid": 100}, "n_grid may be 64 at most in 2D"),
        ({"train_count": 10**7}, "train_count: 10,000,000 samples of 23 nodes is past the limit"),
        ({"experiments": {"poisson2d": {"models": ["fd"]}}}, "fd cannot take this data"),
        ({"equations": {"mine": {"c": "exit()"}}}, "equations.mine.c: 'exit()' is not allowed"),
        ({"equations": {"mine": {"a": "x - 0.5"}}}, "equations.mine.a: the problem is singular"),
        ({"equations": {"mine": {"left": {}}}}, "equations.mine.left: give one of"),
        ({"leaderboard": {"models": ["gpr"]}}, "leaderboard.models: unknown model 'gpr'"),
        ({"leaderboard": {"rates": []}}, "leaderboard.rates: "),
        ({"amplitudes": [0]}, "amplitudes.0: Input should be greater than 0"),
        ({"equations": {"noise": {}}}, "equations.noise: that name is taken"),
        ({"datasets": {"lab": {"files": ["absent.npz"]}}}, "datasets.lab: absent.npz: no such"),
    ],
)
def test_bad_config_is_one_line_that_names_the_key(changes, words):
    with pytest.raises(InputError) as error:
        study(**changes)
    assert words in str(error.value) and "\n" not in str(error.value)


def test_strings_are_coerced_and_the_top_level_beats_the_scale():
    made = study(stacked="true", spaces="sin4, fem", models={"mlp": {"steps": "77"}})
    config = made.config
    assert (config.stacked, config.spaces, config.noise_level) == (True, ["fem", "sin4"], 0.001)
    mlp = made.entries["mlp"].settings
    assert (mlp.steps, mlp.seeds, mlp.rate) == (77, 1, 0.01)


def test_measured_data_goes_to_every_model_that_can_take_its_shape(tmp_path):
    x, y = np.linspace(0, 1, 6), np.linspace(0, 1, 9)
    np.savez(
        tmp_path / "a.npz", f=np.ones((20, 6)), u=np.ones((20, 6)), v=np.ones((20, 9)), x=x, y=y
    )

    def models(**keys):
        entry = {"files": [str(tmp_path / "a.npz")], "samples": "rows", **keys}
        return study(datasets={"lab": entry}).models("lab")

    assert models() == ["linear", "deep_linear", "mlp", "least_squares"]
    assert set(models(u="v", x_f="x", x_u="y")) == {*models(), "deeponet"}
    assert set(models(x_f="x", x_u="x")) == {*models(), "deeponet", "fno"}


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


@pytest.mark.slow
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
    assert "spanbench.bench.workflow.study" in imported
    assert not imported & {"torch", "deepxde", "neuralop", "pysindy", "dolfinx"}


def test_parsing_opens_no_data_and_runs_no_code_of_the_users(folder):
    folder.write("mine.py", "raise SystemExit('ran')")
    folder.write("lab.npz", "not even an archive")
    config = ["datasets={lab: {files: [lab.npz]}}", "families={bump: 'mine.py:basis'}"]
    config += ["extra_spaces=bump2", "equations={mine: {c: -pi^2}}"]
    assert "experiment-lab" in folder.run("--list", config=config).stdout
    done = folder.run("--dry-run", config=config, check=False)
    assert done.stdout.splitlines()[-1].startswith("error: config: datasets.lab: lab.npz: ")


def steps_planned(folder, *words):
    text = folder.cli("run", "fig1", "--dry-run", "--printshellcmds", *words).stdout
    return set(re.findall(r'"steps": (\d+)', text)), "results/smoke" in text


def test_settings_join_across_options_and_may_be_dotted(folder):
    words = ["--config", "models.linear.steps=5", "-C", "scale=smoke", "models.linear.seeds=1"]
    assert steps_planned(folder, *words) == ({"5"}, True)
    done = folder.run("--dry-run", "--config", "n_grid=8", check=False)  # and then scale=smoke
    assert done.returncode and "only the last --config" in done.stdout.splitlines()[-1]


def test_the_config_of_a_first_use_fixes_no_default(folder):
    folder.cli("run", "--list")
    written = (folder.folder / "config.yaml").read_text()
    assert yaml.safe_load(written) is None and "\n# n_grid: 22 " in written
    folder.write("config.yaml", written.replace("# scale: quick", "scale: smoke"))
    assert steps_planned(folder) == ({"2000"}, True)


def test_another_projects_config_is_named_and_can_stay(folder):
    folder.write("config.yaml", "epochs: 10\nlr: 0.1\ndevice: cuda:0\n")
    done = folder.cli("run", "--dry-run", check=False)
    assert done.returncode and "touch spanbench.yaml" in done.stdout.splitlines()[-1]
    folder.write("spanbench.yaml", "")
    assert steps_planned(folder) == ({"2000"}, False)


def test_a_read_only_folder_is_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere
    monkeypatch.setattr(runpy, "run_module", None)
    monkeypatch.setattr(os, "environ", {})
    done = CliRunner().invoke(app, ["run"])
    assert done.exit_code == 2 and "run from another folder" in done.output


def test_one_training_sample_is_enough_to_finish(folder):
    folder.run("cure", config=["train_count=1", "spaces=[sin2]", "fem_solver=exact"])
    assert (folder.results / "figures/cure.png").exists()
