"""Dry runs from an empty folder."""

import re
import shlex
import shutil
import sys
from collections import Counter

import pytest

from harness import ROOT, under

PLAIN = {"fd": 7, "linear": 7, "deep_linear": 7, "mlp": 7}
RUNS_BY_FIGURE = {
    1: {"linear": 2},
    2: {"linear": 2, "fd": 2, "fd4": 2},
    3: {"pinn": 2},
    4: PLAIN,
    5: {"deeponet": 7, "fno": 7},
    6: {"pi_deeponet": 7},
    7: {"noise/linear": 7},
    8: {"biharmonic/linear": 7, "poisson2d/linear": 4},
    9: {"linear": 3},
    10: {"mlp": 3, "deeponet": 3, "fno": 3},
    11: PLAIN | {"deeponet": 7, "fno": 7},
    12: {},
    13: {},
}


def count_runs(planned):
    names = ("/".join(name.split("/")[1:3]) for name in under(planned, "runs/"))
    return Counter(name.removeprefix("poisson/") for name in names)


@pytest.mark.parametrize("number", RUNS_BY_FIGURE)
def test_a_figure_plans_only_the_runs_that_it_shows(folder, number):
    planned = folder.planned(f"fig{number}")
    assert count_runs(planned) == RUNS_BY_FIGURE[number]
    assert under(planned, "figures/", "claims", "report") == {f"figures/fig{number:02}"}


def test_paper_lists_the_whole_study_and_only_networks_ask_for_a_gpu(folder):
    text = folder.run(
        "-n", "--profile", ROOT / "profiles/slurm", config=["scale=paper", "device=cuda"]
    ).stdout
    jobs = re.findall(r"output: results/paper/(\S+)\.npz\n(?:    .*\n)*?    resources: (.*)", text)
    models = ["fd", "fd4", "linear", "deep_linear", "mlp", "deeponet", "fno", "pi_deeponet"]
    models += ["noise/linear", "biharmonic/linear", "float32/linear"]
    expected = dict.fromkeys(models, 125) | {"pinn": 40, "poisson2d/linear": 320}
    mended = {f"poisson-remedy/{model}": 3 for model in ("mlp", "deeponet", "fno")}
    expected |= mended
    assert count_runs({name for name, _ in jobs}) == expected
    on_gpu = count_runs({name for name, resources in jobs if "gpu=1" in resources})
    assert on_gpu == dict.fromkeys(["mlp", "deeponet", "fno", "pi_deeponet"], 125) | mended
    assert text.count("gpu=1") == 509
    for name, resources in jobs:
        assert "runs/" not in name or all(key in resources for key in ("mem_mb", "runtime", "gpu"))


def test_only_training_that_takes_a_while_goes_to_a_clusters_queue(folder):
    code = f"""
from pathlib import Path
from snakemake.api import ResourceSettings, SnakemakeApi
with SnakemakeApi() as api:
    workflow = api.workflow(ResourceSettings(), snakefile=Path(r"{ROOT}/Snakefile"))._workflow
    local = workflow._localrules
    print(*(rule.name for rule in workflow.rules if not rule.norun and rule.name not in local))"""
    queued = folder.call([sys.executable, "-c", code]).stdout.splitlines()[-1]
    assert queued == "train_network train_pinn fit_own train_stack train_stack_2d"


def documented_commands():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    pages.remove(ROOT / "docs/tutorial.md")  # whose command test_manual.py runs for real
    text = "\n".join(page.read_text() for page in pages).replace("\\\n", "")
    start = r"^(?:\./run (?:--env cuda )?)?(snakemake|spanbench run|spanbench evaluate)( .*)?$"
    return sorted(
        {
            " ".join(shlex.join(shlex.split(a + b, comments=True)).split())
            for a, b in re.findall(start, text, re.M)
        }
    )


@pytest.mark.parametrize("command", documented_commands())
def test_every_documented_command_plans(folder, command):
    shutil.copytree(ROOT / "examples", folder.folder, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", folder.folder / "examples")
    shutil.copytree(ROOT / "profiles", folder.folder / "profiles")
    (folder.folder / "results/paper").mkdir(parents=True)
    for pack in ("pack.zip", "results/paper/rows.zip"):
        (folder.folder / pack).touch()
    words = shlex.split(re.sub("^snakemake", "spanbench run", command))
    text = folder.cli(*words[1:], "--dry-run", "--quiet", "rules").stdout
    assert re.search(r"^total +\d+|^Unlocked", text, re.MULTILINE)
