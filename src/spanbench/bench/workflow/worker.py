"""The warm worker: it imports the slow libraries once, and forks a process for each local job.

It runs no job and no user's code itself, so one job cannot touch another. A job lives only as long
as its client (client.py), and the worker only as long as Snakemake holds its standard input open.
"""

import atexit
import contextlib
import ctypes
import gc
import marshal
import os
import select
import signal
import socket
import struct
import sys
from importlib import import_module
from typing import NoReturn

from spanbench.bench.workflow import runner
from spanbench.bench.workflow.job import Job
from spanbench.bench.workflow.launch import RUNNER

_PR_SET_PDEATHSIG = 1


def serve(descriptor: int) -> int:
    """Start a job for each client of the listening socket `descriptor`, until stdin closes."""
    listener = socket.socket(fileno=descriptor)
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake.fileno(), warn_on_full_buffer=False)
    jobs: dict[socket.socket, int] = {}  # each client, and its job's process
    while True:
        ready = select.select([sys.stdin, woken, listener, *jobs], [], [])[0]
        is_over = sys.stdin in ready
        if woken in ready:
            woken.recv(4096)
        for client, pid in list(jobs.items()):
            has_ended = os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if has_ended or is_over or client in ready:  # a client only ever hangs up
                _finish(client, jobs.pop(client))
        if is_over:
            return 0
        if listener in ready:
            client = listener.accept()[0]
            try:
                jobs[client] = _start(client, inherited=[listener, woken, wake, client, *jobs])
            except (OSError, EOFError, ValueError):  # it hung up, or is not ours
                client.close()


def _finish(client: socket.socket, pid: int) -> None:
    """End the job and whatever it started, and tell the client how it ended."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with client, contextlib.suppress(OSError):
        client.sendall(b"%d\n" % code)


def _start(client: socket.socket, inherited: list[socket.socket]) -> int:
    _, user, _ = struct.unpack("3i", client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user != os.getuid():
        raise PermissionError
    size, streams, _, _ = socket.recv_fds(client, 8, 2)
    with client.makefile("rb") as request:
        arguments, environment = marshal.loads(request.read(int.from_bytes(size)))
    job = Job.from_arguments(arguments)
    is_cold = job.is_cold or environment.get("OMP_NUM_THREADS", "1") != "1"
    if not is_cold:
        _warm_up(job)
    pid = os.fork()
    if pid == 0:
        try:
            _detach(streams, inherited)
            if is_cold:
                os.execve(sys.executable, [*RUNNER, *arguments], environment)
            os.environ["SPANBENCH_LOG"] = environment.get("SPANBENCH_LOG", "")
            _be_the_job(job)
        finally:
            os._exit(1)
    with contextlib.suppress(OSError):  # the child does the same, and one of the two is first
        os.setpgid(pid, pid)
    with contextlib.suppress(OSError):  # a client that has hung up is noticed by `serve`
        client.sendall(b"%d\n" % pid)
    for stream in streams:
        os.close(stream)
    return pid


def _warm_up(job: Job) -> None:
    """Import what the job needs. A failure is left for the job to meet, since that has a log."""
    with contextlib.suppress(Exception):
        runner.load_script(job.script)
        for library in job.libraries:
            import_module(library)
    gc.freeze()  # so that the job's collector neither walks nor copies these pages


def _detach(streams: list[int], inherited: list[socket.socket]) -> None:
    os.setpgid(0, 0)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # in case the worker is killed
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for connection in inherited:
        connection.close()
    for number, stream in enumerate([os.open(os.devnull, os.O_RDONLY), *streams]):
        os.dup2(stream, number)


def _be_the_job(job: Job) -> NoReturn:
    """Run the job and the exit handlers that it adds, and skip the interpreter's slow teardown."""
    atexit._clear()
    code = runner.run(job)
    atexit._run_exitfuncs()
    os._exit(code)
