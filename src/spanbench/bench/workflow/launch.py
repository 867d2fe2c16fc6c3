"""How jobs are started: their command, their environment, and the worker that forks them."""

import os
import secrets
import shlex
import socket
import subprocess
import sys
from pathlib import Path

from spanbench.calling.sources import PACKAGE

CLIENT = [sys.executable, "-IS", str(Path(__file__).with_name("client.py"))]
RUNNER = [sys.executable, "-uP", "-m", "spanbench.bench.workflow"]  # __main__.py

TUNING = {
    # glibc would hand each step's activations back to the kernel, and fault them in again.
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**28),
    # MKL's rounding would otherwise depend on where an array happens to lie in memory.
    "MKL_CBWR": "AUTO",
    # On a GPU, torch would compile some products with Triton, which needs a C compiler.
    "TORCH_DISABLE_NATIVE_JIT": "1",
}
_THREADS = ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")  # Snakemake sets these for a job


def prepare_environment(checkpoint_seconds: float) -> None:
    """Settings that every job inherits, and that must not make any rerun."""
    if PACKAGE.parent.name == "src":
        paths = [str(PACKAGE.parent), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ["SPANBENCH_CHECKPOINT_SECONDS"] = str(checkpoint_seconds)
    os.environ.pop("SPANBENCH_WORKER", None)  # a cluster's job may inherit the login node's
    launcher = os.environ.get("SPANBENCH_LAUNCHER", "")
    os.environ.setdefault("SPANBENCH_COMMAND", f"{launcher}snakemake {shlex.join(sys.argv[1:])}")
    for name, value in TUNING.items():
        os.environ.setdefault(name, value)


def start_worker() -> "subprocess.Popen[bytes] | None":
    """Start the worker, on Linux only. It ends when its `stdin` is closed or this process ends."""
    if sys.platform != "linux":
        return None
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREADS}
    environment["CUDA_VISIBLE_DEVICES"] = ""  # CUDA does not survive a fork
    address = f"spanbench-{secrets.token_hex(16)}"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"\0{address}")  # it has no file, so a kill leaves nothing behind
        listener.listen(1024)
        worker = subprocess.Popen(
            [*RUNNER, "--serve", str(listener.fileno())],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
    os.environ["SPANBENCH_WORKER"] = address
    return worker


def has_gpu() -> bool:
    """Whether this machine has a GPU, found without starting any driver."""
    return any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd", "dxg"))
