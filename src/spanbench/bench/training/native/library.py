"""Compile the C files of this folder, once for each kind of processor, and load the result."""

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

FOLDER = Path(__file__).parent

# No -ffast-math: sums keep their order, and a loss that is not finite stays so.
_FLAGS = ["-O3", "-ffp-contract=fast", "-fno-math-errno", "-fPIC"]


class NoLibrary(Exception):
    """The C cannot be compiled or loaded here. The message says why."""


def load_library() -> ctypes.CDLL:
    """`CC` names the compiler. `SPANBENCH_CFLAGS` replaces the flag that picks the processor."""
    this_processor = "-march=native" if platform.machine() == "x86_64" else ""
    flags = os.environ.get("SPANBENCH_CFLAGS", this_processor)
    compiler = (*shlex.split(os.environ.get("CC") or "cc"), *_FLAGS, *shlex.split(flags))
    return _load(compiler, cache_folder())


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "spanbench", "native").expanduser()


@cache
def _load(compiler: tuple[str, ...], folder: Path) -> ctypes.CDLL:
    name = f"steps-{_identity(compiler)}.so"
    try:
        return ctypes.CDLL(str(folder / name))
    except OSError:  # not built yet
        pass
    try:
        return _build(compiler, folder / name)
    except OSError as error:
        print(f"the cache {folder} cannot be used ({error}), so this job compiles for itself")
    try:
        with TemporaryDirectory() as private:
            return _build(compiler, Path(private, name))
    except OSError as error:
        raise NoLibrary(str(error)) from error


def _identity(compiler: tuple[str, ...]) -> str:
    """All that decides a build, so that unlike nodes can share one cache.

    The compiler's predefined macros give its version, and each instruction set that it will use.
    """
    macros = sorted(_run(*compiler, "-dM", "-E", "-x", "c", os.devnull).splitlines())
    sources = [path.read_text() for path in sorted(FOLDER.glob("*.[ch]"))]
    parts = [compiler, macros, platform.libc_ver(), sources]
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _build(compiler: tuple[str, ...], target: Path) -> ctypes.CDLL:
    """Each job builds in a folder of its own, and `target` only ever appears whole."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".building-") as folder:
        built = Path(folder, target.name)
        _run(*compiler, "-shared", *map(str, sorted(FOLDER.glob("*.c"))), "-lm", "-o", str(built))
        library = ctypes.CDLL(str(built))
        with built.open("rb") as stream:
            os.fsync(stream.fileno())
        built.replace(target)
    return library


def _run(*command: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    except OSError as error:
        raise NoLibrary(f"no C compiler: {error}") from error
    if done.returncode:
        raise NoLibrary(f"{command[0]} failed: {done.stderr.strip()[-500:]}")
    return done.stdout
