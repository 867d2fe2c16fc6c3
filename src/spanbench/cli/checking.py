"""The options that `stress-test` and `verify` share, and how their words become arguments."""

import inspect
import shlex
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from spanbench.calling import plugins
from spanbench.cli.option_groups import with_group
from spanbench.errors import InputError

if TYPE_CHECKING:  # these are slow to import, and --help has no use for them
    from spanbench.checks.subjects import Measures
    from spanbench.solves.solver import Solving


def option(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


DATA, _MEASURES, _SOLVES = "What to test on", "What is measured", "Solves"
Words = list[str] | None  # of an option that may be repeated


@dataclass(frozen=True, eq=False)
class Shared:
    """The options as they were typed."""

    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")]
    trained_on: Annotated[str | None, option(DATA, "FILE", "The training data.")] = None
    test: Annotated[
        Words,
        option(
            DATA,
            "NAME=FILE",
            "A test set; repeat it for several. A stress test also takes an earlier --out, for the "
            "same sets.",
        ),
    ] = None
    kind: Annotated[
        Words, option(DATA, "NAME=KIND", "The kind of a channel, by its number, or of a parameter.")
    ] = None
    within: Annotated[Words, option(DATA, "NAME=LOW:HIGH", "A parameter's hard limits.")] = None
    seed: Annotated[int, option(DATA, "N", "Of the new inputs.")] = 0
    tolerance: Annotated[
        Words,
        option(
            _MEASURES,
            "[NAME=]ERROR",
            "Relative; for all, or for a channel or quantity. Default: 0.1.",
        ),
    ] = None
    atol: Annotated[Words, option(_MEASURES, "NAME=MISS", "Also allowed, in its own unit.")] = None
    quantity: Annotated[
        Words, option(_MEASURES, "NAME=FILE.py:FUNCTION", "A number to judge too.")
    ] = None
    metric: Annotated[
        Words, option(_MEASURES, "NAME", "rmse, nrmse, vrmse, h1, max_error or acc.")
    ] = None
    equation: Annotated[
        str | None,
        option(_SOLVES, "NAME", "Your solver as FILE.py:FUNCTION, or a built-in equation."),
    ] = None
    solves: Annotated[int | None, option(_SOLVES, "N", "The most samples to solve.")] = None
    store: Annotated[
        Path | None,
        option(
            _SOLVES,
            "DIR",
            "Keeps solves for reuse. With no --equation, it gets the inputs for you to solve.",
        ),
    ] = None
    jobs: Annotated[
        int | None, option(_SOLVES, "N", "Solve so many at once, each in its own process.")
    ] = None
    time_limit: Annotated[
        float | None,
        option(
            _SOLVES, "SECONDS", "For one solve under --jobs. Default: 20 times the slowest so far."
        ),
    ] = None

    def data(self, reading: dict[str, Any]) -> tuple[Any, Any]:
        """The training data, and the tests by name. A lone folder as --test is an earlier --out."""
        from spanbench.data.folders import make_folder, written_in
        from spanbench.readers.loading import load

        test = self.test or []
        is_folder = len(test) == 1 and Path(test[0], "sets").is_dir()
        files = {} if is_folder else pairs("--test", test)
        make_folder(self.out)
        earlier = {path.resolve() for path in written_in(self.out)}
        for file in filter(None, [self.trained_on, *files.values()]):
            if Path(file).resolve() in earlier:
                raise InputError(f"the results would overwrite {file}: choose another --out")
        train = load(self.trained_on, **reading) if self.trained_on else None
        if is_folder:
            return train, test[0]
        return train, {name: load(file, **reading) for name, file in files.items()}

    def kinds(self) -> dict[Any, str]:
        named = pairs("--kind", self.kind)
        return {int(key) if key.isdecimal() else key: kind for key, kind in named.items()}

    def measures(self) -> "Measures":
        from spanbench.checks.subjects import Measures
        from spanbench.measures.errors import TOLERANCE

        sources = pairs("--quantity", self.quantity)
        return Measures(
            _limits("--tolerance", self.tolerance) if self.tolerance else TOLERANCE,
            _limits("--atol", self.atol) if self.atol else None,
            {name: plugins.load(source) for name, source in sources.items()},
            [name for word in self.metric or [] for name in word.split(",")],
        )

    @contextmanager
    def solving(self) -> Iterator["Solving"]:
        """A time limit needs a process to stop, so it implies a job."""
        from spanbench.solves.solver import Solving
        from spanbench.solves.workers import NamedSolver, Workers

        equation, jobs, time_limit = self.equation, self.jobs, self.time_limit
        if (jobs is not None and jobs < 1) or (time_limit is not None and not time_limit > 0):
            raise InputError("--jobs and --time-limit must be positive")
        solver = NamedSolver(equation) if equation and ":" in equation else equation
        with Workers(jobs or 1, time_limit) if jobs or time_limit else nullcontext() as executor:
            yield Solving(solver, self.solves, self.store, executor, self.out)


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a typer command the fields of `Shared` as options, in place of its argument `shared`."""
    options = list(inspect.signature(Shared).parameters.values())
    return with_group(command, "shared", options, lambda values: Shared(**values))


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


def _limits(flag: str, words: list[str]) -> float | dict[str, float]:
    """One number for all, or one for each name."""
    if len(words) == 1 and "=" not in words[0]:
        return number(flag, words[0])
    return {name: number(flag, word) for name, word in pairs(flag, words).items()}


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
