"""Runs `python -m MODULE` for the tests in a fork of one process that has the libraries loaded.

Each call still has a process of its own, and imports spanbench afresh from the source that it is
given. The workflow's worker is forked too. Requests and exit codes are lines on stdin and stdout.
"""

import atexit
import gc
import json
import os
import runpy
import signal
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

ALWAYS = ["snakemake.report", "smart_open", "typer", "tqdm", "numpy.random"]
# These are loaded here once a call has needed them.
SLOW = ["torch", "torch._dynamo", "neuralop", "sklearn.linear_model", "scipy.interpolate", "sympy"]
SLOW += ["scipy.linalg", "matplotlib.backends.backend_agg", "matplotlib.backends.backend_pdf"]
SLOW += ["matplotlib.figure", "jinja2", "pysindy", "h5py"]


def serve(needs):
    import_module("snakemake.cli").get_argument_parser()  # it searches for plugins once
    for line in sys.stdin:
        for library in [*ALWAYS, *needs.read_text().split()]:
            import_module(library)
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            call(needs, **json.loads(line))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


def call(needs, words, folder, environment, output):
    os.chdir(folder)
    sys.path[:1] = [environment["PYTHONPATH"]]
    redirect(os.open(os.devnull, os.O_RDONLY), os.open(output, os.O_WRONLY | os.O_APPEND))
    launch = import_module("spanbench.bench.workflow.launch")
    launch.subprocess = SimpleNamespace(**vars(subprocess))
    launch.subprocess.Popen = lambda command, env, **_: fork_worker(needs, command[3:], env)
    become(needs, words, environment)


def fork_worker(needs, words, environment):
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.setsid()
        os.close(writing)
        redirect(reading, os.open(os.devnull, os.O_WRONLY))
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.stdout.reconfigure(write_through=True)
        for name in [name for name in sys.modules if name.partition(".")[0] == "spanbench"]:
            del sys.modules[name]
        atexit._clear()
        become(needs, words, environment)
    return SimpleNamespace(communicate=lambda: (os.close(writing), os.waitpid(pid, 0)))


def redirect(reading, writing):
    for number, descriptor in enumerate([reading, writing, writing]):
        os.dup2(descriptor, number)


def become(needs, words, environment):
    os.environ.clear()
    os.environ.update(environment)
    sys.argv, code = list(words), 0
    try:
        runpy.run_module(words[0], run_name="__main__")
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        code = traceback.format_exc()
    if not isinstance(code, int):
        print(code, file=sys.stderr)
    atexit._run_exitfuncs()
    sys.stdout.flush()
    with needs.open("a") as stream:
        print(*(library for library in SLOW if library in sys.modules), file=stream)
    os._exit(code if isinstance(code, int) else 1)


if __name__ == "__main__":
    gc.set_threshold(200_000)
    serve(Path(sys.argv[1]))
    os._exit(0)
