"""A real single-node Slurm, on loopback in private namespaces."""

import os
import re
import shutil
import subprocess

import pytest
import torch

from harness import ROOT, SLICE, Project

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

UNSHARE = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
# This Slurm has no accounting database, and nobody else to be polite to.
LOCAL = ["--slurm-status-command", "squeue", "--slurm-no-account"]
LOCAL += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]
TABLES = [f"results/smoke/tables/poisson/{model}.csv" for model in ("linear", "mlp")]


@pytest.fixture(autouse=True)
def slurm_can_run():
    if absent := [
        tool
        for tool in ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare")
        if not shutil.which(tool)
    ]:
        pytest.skip(
            f"needs {', '.join(absent)} (Debian: slurmctld slurmd slurm-client munge iproute2)"
        )
    if os.geteuid() or subprocess.run([*UNSHARE, "true"], check=False).returncode:
        pytest.skip("needs root, and the right to make namespaces")


def on_slurm(project, *arguments, config, **options):
    """Snakemake's output, and what Slurm knows of each job. The profile has a user's edits."""
    profile = project.folder / "slurm"
    profile.mkdir()
    shipped = (ROOT / "profiles/slurm/config.yaml").read_text()
    edited = shipped.replace("# slurm_partition: my-partition", "slurm_partition: main")
    (profile / "config.yaml").write_text(edited.replace("# gpu_model: h100", "gpu_model: standin"))

    command = project.command(*arguments, "--profile", profile, "-p", *LOCAL, config=config)
    done = project.call(
        [*UNSHARE, "bash", ROOT / "tests/slurm_node.sh", *command], timeout=600, **options
    )
    lines = [line for line in done.stdout.splitlines() if line.startswith("JobId=")]
    return done.stdout, [dict(re.findall(r"(\w+)=(\S+)", line)) for line in lines]


def test_a_slice_gives_the_local_tables_and_jobs_carry_their_resources(folder, tmp_path_factory):
    local = Project(tmp_path_factory.mktemp("local"))
    local.run(*TABLES, config=SLICE)
    text, jobs = on_slurm(folder, *TABLES, config=SLICE)
    for table in TABLES:
        assert (folder.folder / table).read_bytes() == (local.folder / table).read_bytes()

    declared = re.search(r"rule train_network:\n(?:.*\n)*? +resources: (.*)", text)[1]
    declared = dict(re.findall(r"(\w+)=(\d+)", declared))
    assert len(jobs) == 2  # the two MLP runs; all else is local
    for job in jobs:
        assert (job["JobState"], job["NumCPUs"]) == ("COMPLETED", "1")
        assert job.get("TresPerJob", ":0").endswith(":0")  # no GPU, though the profile names a type
        assert job["MinMemoryNode"] == f"{declared['mem_mb']}M"
        assert job["TimeLimit"] == f"00:{int(declared['runtime']):02}:00"


@pytest.mark.skipif(torch.cuda.is_available(), reason="relies on the job failing without a GPU")
def test_a_stack_asks_for_the_gpu_from_a_login_node_without_one_and_for_more_on_retry(folder):
    config = [*SLICE, "device=cuda", "stacked=true"]
    pinn = "results/smoke/runs/poisson/pinn/poly1/seed0.npz"
    text, jobs = on_slurm(folder, TABLES[1], pinn, "--retries", "1", config=config, check=False)
    (on_cpu,) = (job for job in jobs if "pinn" in job["Comment"])
    assert on_cpu["JobState"] == "COMPLETED" and "TresPerJob" not in on_cpu
    first, second = (job for job in jobs if "train_stack" in job["Comment"])
    assert first["TresPerJob"].endswith("gpu:standin:1") and first["Partition"] == "main"
    assert int(second["MinMemoryNode"][:-1]) == 2 * int(first["MinMemoryNode"][:-1])
    assert second["TimeLimit"] > first["TimeLimit"]
    assert "torch finds no GPU here" in text  # the stand-in is not one
