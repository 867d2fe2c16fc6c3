"""A change recomputes what it affects and nothing else, by Snakemake's own dry run."""

import shutil

import pytest
import yaml

from harness import Project, under

pytestmark = pytest.mark.xdist_group("smoke")

SPACES = ["fem", "poly1", "poly3", "cos2", "cos7", "sin2", "sin4"]


def edited(project, module):
    with project.changed(f"src/spanbench/{module}.py", lambda text: text + "\nEDITED = True\n"):
        return project.planned()


def figures(*names):
    return {f"figures/{name}" for name in names}


def runs(model, experiment="poisson", seed=0):
    return {f"runs/{experiment}/{model}/{space}/seed{seed}" for space in SPACES}


def test_nothing_reruns_after_touch_reordering_restating_or_other_cores(smoke):
    def reordered(text):
        config = yaml.safe_load(text)
        config["scales"]["smoke"]["spaces"].reverse()
        return yaml.safe_dump(config, sort_keys=True)

    for path in [*smoke.folder.glob("[sr][rcu]*/**/*.*"), *smoke.results.glob("data/**/*.npz")]:
        path.touch()
    restated = ["models={mlp: {steps: 200, rate: 0.010}}", "diffusivity=1", "checkpoint_seconds=5"]
    with smoke.changed("config.yaml", reordered):
        assert "Nothing to be done" in smoke.run("--cores", "1", config=restated).stdout


def test_nothing_reruns_after_a_git_round_trip_or_a_reinstall(smoke, tmp_path):
    git = ["git", f"--git-dir={tmp_path}/.git", "--work-tree=.", "-c", "user.name=test"]
    tracked = ["src", "scripts", "rules", "Snakefile", "config.yaml"]
    smoke.call([*git, "init"])
    smoke.call([*git, "add", *tracked])
    shutil.rmtree(smoke.folder / "src")
    smoke.call([*git, "checkout", "--", *tracked])
    assert smoke.planned() == set()
    elsewhere = Project.copy(tmp_path / "reinstalled here")
    assert Project(smoke.folder, elsewhere.source).planned() == set()


def test_nothing_reruns_without_snakemakes_own_records(smoke, tmp_path):
    copy = Project(tmp_path, smoke.source)
    shutil.copytree(smoke.results, copy.results, copy_function=shutil.copy)  # with new dates
    assert copy.planned() == set()


def test_a_figures_code(smoke):
    assert edited(smoke, "bench/paper/figures/fig05") == {"figures/fig05", "report"}


def test_the_shared_style(smoke):
    drawn = {f"figures/{path.stem}" for path in smoke.results.glob("figures/*.png")}
    assert len(drawn) >= 18 and edited(smoke, "pages/style") == drawn | {"report"}


def test_the_reports_template(smoke):
    with smoke.changed("src/spanbench/bench/paper/templates/claims.html", lambda text: text + "."):
        assert smoke.planned() == {"report"}


def test_a_deleted_figure(smoke, tmp_path):
    path = smoke.results / "figures/fig04.pdf"
    path.rename(tmp_path / "kept")
    try:
        assert smoke.planned() == {"figures/fig04", "report"}
    finally:
        (tmp_path / "kept").rename(path)


@pytest.mark.parametrize("change", ["setting", "source"])
def test_one_model(smoke, change):
    if change == "setting":
        planned = smoke.planned(config=["models={mlp: {steps: 201}}"])
    else:
        planned = edited(smoke, "bench/models/mlp")
    readers = {"cross/poisson/mlp/seed0", "tables/poisson/mlp", "scores/mlp"}
    readers |= {
        "schedules/poisson/mlp",
        "remedy/poisson/mlp",
        "runs/poisson-remedy/mlp/poly3/seed0",
    }
    readers |= {
        "green/poisson/mlp/all",
        "green/poisson/mlp/fig10",
        "claims",
        "provenance",
        "report",
    }
    shown = figures("fig04", "fig10", "fig11", "by_row", "forecast", "cure")
    assert planned == runs("mlp") | readers | shown


def test_code_that_a_model_reaches_only_through_imports(smoke):
    planned = edited(smoke, "bench/models/deepxde_backend")
    assert {name.split("/")[2] for name in under(planned, "runs/")} == {
        "deeponet",
        "pi_deeponet",
        "pinn",
    }


def test_one_more_seed(smoke):
    planned = smoke.planned(config=["models={mlp: {seeds: 2}}"])
    assert under(planned, "data/") == {f"data/poisson/{space}/train1" for space in SPACES}
    assert under(planned, "runs/", "cross/") == runs("mlp", seed=1) | {"cross/poisson/mlp/seed1"}
    assert {"tables/poisson/mlp", "figures/fig04"} < planned and "figures/fig05" not in planned


def test_one_more_space(smoke):
    planned = smoke.planned(config=["extra_spaces=[grf0.2]"])
    made = under(planned, "data/", "runs/")
    assert all("/grf0.2/" in name for name in made)
    assert {"data/poisson/grf0.2/test", "runs/poisson/fno/grf0.2/seed0"} < made
    assert "cross/poisson/fno/seed0" in planned and "cross/poisson2d/linear/seed0" not in planned


def test_one_more_amplitude_and_grid_train_nothing(smoke):
    planned = smoke.planned(config=["amplitudes=[2]", "test_grids=[44]", "use_experiments=poisson"])
    wanted = {f"data/poisson/{space}/test-{shift}" for space in SPACES for shift in ("a2", "n44")}
    assert under(planned, "data/", "runs/") == wanted
    assert {"shifts/poisson/fno", "figures/experiment-poisson"} < planned


def test_the_noise_level(smoke):
    expected = runs("linear", "noise") | {f"data/noise/{space}/train0" for space in SPACES}
    expected |= {"cross/noise/linear/seed0", "tables/noise/linear", "figures/fig07"}
    expected.add("schedules/noise/linear")
    assert smoke.planned(config=["noise_level=1e-2"]) == expected | {
        "claims",
        "provenance",
        "report",
    }
