"""The options that `stress-test` and `verify` share, and how their words become arguments."""

import shlex
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from spanbench.calling import plugins
from spanbench.errors import InputError


def option(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


_DATA, _MEASURES, _SOLVES = "What to test on", "What is measured", "Solves"
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
TrainedOn = Annotated[str | None, option(_DATA, "FILE", "The training data.")]
Test = Annotated[list[str] | None, option(_DATA, "NAME=FILE", "A test set. Repeat it for several.")]
Kind = Annotated[
    list[str] | None,
    option(_DATA, "NAME=KIND", "The kind of a channel, by its number, or of a parameter."),
]
Within = Annotated[list[str] | None, option(_DATA, "NAME=LOW:HIGH", "A parameter's hard limits.")]
Seed = Annotated[int, option(_DATA, "N", "Of the new inputs.")]
Tolerance = Annotated[
    list[str] | None,
    option(
        _MEASURES, "[NAME=]ERROR", "Relative; for all, or for a channel or quantity. Default: 0.1."
    ),
]
Atol = Annotated[list[str] | None, option(_MEASURES, "NAME=MISS", "Also allowed, in its own unit.")]
Quantity = Annotated[
    list[str] | None, option(_MEASURES, "NAME=FILE.py:FUNCTION", "A number to judge too.")
]
Metric = Annotated[
    list[str] | None, option(_MEASURES, "NAME", "rmse, nrmse, vrmse, h1, max_error or acc.")
]
Equation = Annotated[
    str | None, option(_SOLVES, "NAME", "Your solver as FILE.py:FUNCTION, or a built-in equation.")
]
Solves = Annotated[int | None, option(_SOLVES, "N", "The most samples to solve.")]
Store = Annotated[
    Path | None,
    option(
        _SOLVES,
        "DIR",
        "Keeps solves for reuse. With no --equation, it gets the inputs for you to solve.",
    ),
]
Jobs = Annotated[
    int | None, option(_SOLVES, "N", "Solve so many at once, each in its own process.")
]
TimeLimit = Annotated[
    float | None,
    option(_SOLVES, "SECONDS", "For one solve under --jobs. Default: 20 times the slowest so far."),
]


def pairs(flag: str, words: list[str] | None) -> dict[str, str]:
    found = dict(word.partition("=")[::2] for word in words or [])
    if len(found) < len(words or []) or not all([*found, *found.values()]):
        raise InputError(
            f"{flag} takes NAME=VALUE, with each name once; not {' '.join(words or [])!r}"
        )
    return found


def number(flag: str, word: str, kind: type = float) -> Any:
    try:
        return kind(word)
    except ValueError as error:
        raise InputError(f"{flag} takes numbers, not {word!r}") from error


def within_of(words: list[str] | None) -> dict[str, tuple[float | None, float | None]]:
    """From `--within k=20:400`. An end that is left out has no limit."""
    limits = {}
    for name, text in pairs("--within", words).items():
        low, colon, high = text.partition(":")
        if not colon:
            raise InputError(f"--within takes NAME=LOW:HIGH, as in k=20:400; not {name}={text}")
        limits[name] = (
            number("--within", low) if low else None,
            number("--within", high) if high else None,
        )
    return limits


def kinds_of(words: list[str] | None) -> dict[Any, str]:
    return {
        int(key) if key.isdecimal() else key: kind for key, kind in pairs("--kind", words).items()
    }


def measures_of(
    tolerance: list[str] | None,
    atol: list[str] | None,
    quantity: list[str] | None,
    metric: list[str] | None,
) -> dict[str, Any]:
    """The arguments of `Criteria.of`."""
    measures: dict[str, Any] = {
        "metrics": [name for word in metric or [] for name in word.split(",")]
    }
    measures["quantities"] = {
        name: plugins.load(source) for name, source in pairs("--quantity", quantity).items()
    }
    for name, words in (("tolerance", tolerance), ("atol", atol)):
        if words and len(words) == 1 and "=" not in words[0]:
            measures[name] = number(f"--{name}", words[0])
        elif words:
            measures[name] = {
                key: number(f"--{name}", word) for key, word in pairs(f"--{name}", words).items()
            }
    return measures


def read_data(
    trained_on: str | None, test: list[str] | None, out: Path, reading: dict[str, Any]
) -> tuple[Any, Any]:
    """The training data, and the tests by name. A lone folder as --test is an earlier --out."""
    from spanbench.data.folders import make_folder, written_in
    from spanbench.readers.loading import load

    is_folder = bool(test and len(test) == 1 and Path(test[0], "sets").is_dir())
    files = {} if is_folder else pairs("--test", test)
    make_folder(out)
    earlier = {path.resolve() for path in written_in(out)}
    for file in filter(None, [trained_on, *files.values()]):
        if Path(file).resolve() in earlier:
            raise InputError(f"the results would overwrite {file}: choose another --out")
    train = load(trained_on, **reading) if trained_on else None
    if test and is_folder:
        return train, test[0]
    return train, {name: load(file, **reading) for name, file in files.items()}


@contextmanager
def solver_of(
    equation: str | None, jobs: int | None, time_limit: float | None
) -> Iterator[tuple[Any, Any]]:
    """The equation and the executor. A time limit needs a process to stop, so it implies a job."""
    from spanbench.solves.workers import NamedSolver, Workers

    if (jobs is not None and jobs < 1) or (time_limit is not None and not time_limit > 0):
        raise InputError("--jobs and --time-limit must be positive")
    solver = NamedSolver(equation) if equation and ":" in equation else equation
    with Workers(jobs or 1, time_limit) if jobs or time_limit else nullcontext() as executor:
        yield solver, executor


def command_of(context: typer.Context) -> str:
    """The command, from the options that were given."""
    words = ["spanbench", context.info_name or ""]
    for parameter in context.command.params:
        value = context.params[parameter.name or ""]
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is not None and each is not False and each != parameter.default:
                flag = parameter.opts[:1] if parameter.opts[0].startswith("-") else []
                words += flag if each is True else [*flag, str(each)]
    return shlex.join(words)


def show(out: Path, name: str) -> None:
    """Prints the summary that was written in `out`."""
    for line in (out / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        typer.echo(textwrap.fill(line, 100, subsequent_indent="  ", break_on_hyphens=False))
    typer.echo(f"wrote {out / 'report.html'}, and beside it the files that it links")
