"""`spanbench stress-test`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from spanbench.calling import plugins
from spanbench.cli.audit import check_paths
from spanbench.cli.reading import with_reading_options
from spanbench.errors import InputError

Number = TypeVar("Number", int, float)


def _option(panel: str, metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel=panel)


_OWN, _TIME, _SPACES = "On your own data", "Rollouts", "On the built-in spaces"


@with_reading_options
def stress_test(
    reading: dict[str, Any],
    context: typer.Context,
    source: Annotated[
        str, typer.Argument(metavar="FILE.py:NAME", help="A trained function, estimator or module.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    equation: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Your solver as FILE.py:FUNCTION, or built in."),
    ] = None,
    trained_on: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The training data.")
    ] = None,
    test: Annotated[list[str] | None, _option(_OWN, "NAME=FILE", "A test set. Repeat it.")] = None,
    symmetry: Annotated[
        list[str] | None,
        _option(_OWN, "NAME", "translate, reflect, reflect-odd, transpose or linear."),
    ] = None,
    shift: Annotated[list[str] | None, _option(_OWN, "NAME", "Try only these shifts.")] = None,
    kind: Annotated[
        list[str] | None, _option(_OWN, "CHANNEL=KIND", "free, signed, levels, uniform or fixed.")
    ] = None,
    tolerance: Annotated[float | None, _option(_OWN, "ERROR", "Relative. Default: 0.1.")] = None,
    solves: Annotated[
        int | None, _option(_OWN, "N", "The budget. Default: 500, and 2,000 for rollouts.")
    ] = None,
    rollout: Annotated[int | None, _option(_TIME, "STEPS", "Also roll the test sets out.")] = None,
    history: Annotated[int | None, _option(_TIME, "N", "The states that the model takes.")] = None,
    given: Annotated[
        list[int] | None, _option(_TIME, "CHANNEL", "One that is not predicted.")
    ] = None,
    spaces: Annotated[str | None, _option(_SPACES, "NAMES", "Default: the paper's 25.")] = None,
    amplitudes: Annotated[str | None, _option(_SPACES, "SIZES", "Default: 0.5,1,2,4.")] = None,
    grids: Annotated[str | None, _option(_SPACES, "INTERVALS", "Default: the model's.")] = None,
    n_grid: Annotated[
        int | None, _option(_SPACES, "N", "The model's. Default: FILE's, or the equation's.")
    ] = None,
) -> None:
    """Say where a trained model fails. Nothing is trained.

    With --axes or --test, it is tested on your own data. Otherwise it is tested on the built-in
    spaces, against Poisson's equation unless you name another.
    """
    used = {name: value for name, value in context.params.items() if _is_given(value)}
    shared = {"source", "out", "equation", "trained_on", "f"}
    on_spaces = used.keys() & {"spaces", "amplitudes", "grids", "n_grid"}
    if not used.keys() - shared - on_spaces:
        f = reading.get("f")
        _on_spaces(source, out, equation, trained_on, f, spaces, amplitudes, grids, n_grid)
    elif on_spaces:
        flags = (
            f"--{min(names).replace('_', '-')}"
            for names in (on_spaces, used.keys() - shared - on_spaces)
        )
        raise InputError("{} is for the built-in spaces, and {} for your own data".format(*flags))
    else:
        _on_own_data(source, out, trained_on, reading, used)


def _on_own_data(
    source: str, out: Path, trained_on: Path | None, keys: dict[str, Any], used: dict[str, Any]
) -> None:
    """`keys` say how to read each file, and `used` are all the options that were given."""
    from spanbench.readers.loading import load
    from spanbench.stress.entry import write_results
    from spanbench.stress.long_runs import RolloutRequest, RolloutTest
    from spanbench.stress.own_problem import Request, StressTest
    from spanbench.stress.page import OUTPUTS

    files = {name: Path(file) for name, file in _pairs("--test", used.get("test", ())).items()}
    check_paths(list({*files.values(), *filter(None, [trained_on])}), out, OUTPUTS)
    in_time = {name: used[name] for name in ("history", "given") if name in used}
    if in_time and "rollout" not in used:
        raise InputError("--history and --given are for --rollout")
    train = load(trained_on, **keys) if trained_on or not files else None
    tests = {name: load(file, **keys) for name, file in files.items()}
    model = plugins.load(source)
    options: dict[str, Any] = {name: used[name] for name in ("tolerance", "solves") if name in used}
    kinds = _pairs("--kind", used.get("kind", ()))
    options["kinds"] = dict(zip(_numbers("--kind", list(kinds), int), kinds.values(), strict=True))
    options["equation"] = _equation(used.get("equation"))

    stress = rollouts = None
    if "rollout" in used:
        held_out = tests or ({"train": train} if train else {})
        request = RolloutRequest(
            model, held_out, used["rollout"], train=train, **in_time, **options
        )
        rollouts = RolloutTest(request)
    can_test_one_step = not in_time and used.keys() & {"test", "equation", "symmetry"}
    if can_test_one_step or not rollouts:
        options |= {"symmetries": used.get("symmetry"), "shifts": used.get("shift")}
        stress = StressTest(Request(model, train, tests, **options)).run()
    write_results(out, stress, rollouts and rollouts.run())
    for line in (out / "stress.txt").read_text(encoding="utf-8").splitlines():
        typer.echo(textwrap.fill(line, 100, subsequent_indent="  "))
    typer.echo(f"wrote {out / 'report.html'}, and beside it the files that it links")


def _on_spaces(
    source: str,
    out: Path,
    equation: str | None,
    trained_on: Path | None,
    f: str | None,
    spaces: str | None,
    amplitudes: str | None,
    grids: str | None,
    n_grid: int | None,
) -> None:
    from spanbench.data.storage import write_text
    from spanbench.data.tables import write_table
    from spanbench.pages.plotting import plot
    from spanbench.pages.style import write_figure
    from spanbench.problems.spaces import PAPER_SPACES
    from spanbench.readers.loading import read
    from spanbench.stress.entry import stress_test

    outputs = ("stress.csv", "stress.png", "stress.txt")
    check_paths([trained_on] if trained_on else [], out, outputs)
    table = stress_test(
        plugins.load(source),
        [name.strip() for name in spaces.split(",")] if spaces else PAPER_SPACES,
        equation=_equation(equation),
        trained_on=read(trained_on, f=f, samples="rows").f if trained_on else None,
        amplitudes=_numbers("--amplitudes", (amplitudes or "0.5,1,2,4").split(","), float),
        grids=_numbers("--grids", grids.split(","), int) if grids else None,
        n_grid=n_grid,
    )
    summary = textwrap.fill(table.attrs["summary"], 88)
    numbers, picture, words = (out / name for name in outputs)
    write_table(numbers, table)
    write_figure(picture, plot(table))
    write_text(words, summary + "\n")
    typer.echo(f"{summary}\nwrote {numbers}, {picture}, {words}")


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and value not in ([], ())


def _equation(name: str | None) -> Any:
    return plugins.load(name) if name and ":" in name else name


def _pairs(option: str, words: list[str]) -> dict[str, str]:
    pairs = dict(word.partition("=")[::2] for word in words)
    if len(pairs) < len(words) or not all([*pairs, *pairs.values()]):
        raise InputError(f"{option} takes NAME=VALUE, with each name once; not {' '.join(words)!r}")
    return pairs


def _numbers(option: str, words: list[str], kind: type[Number]) -> list[Number]:
    try:
        return [kind(word) for word in words]
    except ValueError as error:
        raise InputError(f"{option} takes numbers, not {','.join(words)!r}") from error
