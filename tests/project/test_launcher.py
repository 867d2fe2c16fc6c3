"""`./run`, with a stand-in for the package manager."""

import shutil
import subprocess

import pytest

from harness import ROOT

STAND_IN = """#!/bin/sh
echo "$@" >> "$HOME/builds"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin"
printf '#!/bin/sh\\necho "$@" > "$HOME/pip"; [ ! -e "$HOME/interrupt" ]' > "$2/bin/python"
chmod +x "$2/bin/python"
"""


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "a clone/envs")
    shutil.copy(ROOT / "run", tmp_path / "a clone")
    (tmp_path / "bin").mkdir()
    for tool in "bash sh dirname uname sed grep cksum cut sort rm mkdir chmod touch".split():  # noqa: SIM905
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))

    def call(*arguments, tool=None):
        if tool:
            (tmp_path / "bin" / tool).write_text(STAND_IN)
            (tmp_path / "bin" / tool).chmod(0o755)
        environment = {"PATH": str(tmp_path / "bin"), "HOME": str(tmp_path)}
        command = [tmp_path / "a clone/run", *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    return call


def builds(home):
    return (home / "builds").read_text().splitlines()


def test_with_no_package_manager_it_says_what_to_install(run):
    done = run("sh", "-c", ":")
    assert done.returncode == 2 and "Install one, for instance micromamba" in done.stderr


@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_it_builds_once_and_forwards_arguments_and_the_exit_code(run, tool, tmp_path):
    done = run("sh", "-c", 'echo "$1"; exit 7', "sh", "two words", tool=tool)
    assert (done.returncode, done.stdout) == (7, "two words\n")
    assert run("sh", "-c", ":").returncode == 0
    (build,) = builds(tmp_path)
    assert "fenics-dolfinx=0.11.0" in build and "deepxde==" in (tmp_path / "pip").read_text()


def test_an_interrupted_build_is_redone_and_so_is_a_changed_one(run, tmp_path):
    (tmp_path / "interrupt").touch()
    assert run("sh", "-c", ":", tool="conda").returncode
    (tmp_path / "interrupt").unlink()
    assert run("sh", "-c", ":").returncode == 0 and len(builds(tmp_path)) == 2
    spec = tmp_path / "a clone/envs/cpu.yaml"
    spec.write_text(spec.read_text().replace("  - pip:", "  - jax=1\n  - pip:"))
    run("sh", "-c", ":")
    assert "jax=1" in builds(tmp_path)[2]


def test_a_failed_build_shows_the_solvers_message(run, tmp_path):
    refusal = '#!/bin/sh\ncase "$*" in *--quiet*) ;; *) echo "nothing provides x";; esac\nexit 1'
    (tmp_path / "bin/micromamba").write_text(refusal)
    (tmp_path / "bin/micromamba").chmod(0o755)
    done = run("sh", "-c", ":")
    assert done.returncode and "nothing provides x" in done.stderr


def test_the_lock_asks_for_no_kind_of_processor():
    assert "microarch" not in (ROOT / "envs/cpu.linux-64.lock").read_text()


def test_the_cuda_environment_differs_in_torch_alone(run, tmp_path):
    assert run("--env", "cuda", "sh", "-c", ":", tool="conda").returncode == 0
    assert "pytorch-cpu" not in builds(tmp_path)[0] and " torch==" in (tmp_path / "pip").read_text()
    cpu, cuda = (
        set((ROOT / f"envs/{n}.yaml").read_text().splitlines()[1:]) for n in ("cpu", "cuda")
    )
    assert all("torch" in line for line in cpu ^ cuda)
