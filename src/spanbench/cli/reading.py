"""The options that say how to read a user's file, for every command that reads one."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from spanbench.cli.option_groups import with_group
from spanbench.errors import InputError

# Each option's name, with its type, the word for its value in the help, and the help itself.
_OPTIONS: dict[str, tuple[Any, str | None, str]] = {
    "f": (str, "KEY", "The inputs: a key, a column or a file. Join channels by commas."),
    "u": (str, "KEY", "The same for the outputs."),
    "trajectories": (str, "KEY", "Pair each state of this array with the next."),
    "axes": (str, "NAMES", "In the file's order, from: sample, time, x, y, z, channel."),
    "u_axes": (str, "NAMES", "Those of u, if they differ."),
    "x_f": (str, "KEY", "Coordinates of f; in 2D, KEY or KEY,KEY."),
    "x_u": (str, "KEY", "Coordinates of u."),
    "samples": (str, "rows|columns", "The sample axis, if the shapes allow both."),
    "periodic": (bool, None, "Every axis of points is periodic."),
    "periodic_axes": (str, "NAMES", "Only these are periodic, such as x."),
    "length": (str, "L", "Of the domain: one number, or one for each axis."),
    "parameter": (list[str], "[NAME=]KEY", "A value for each sample. Repeat it, or use commas."),
    "continuous": (str, "NAMES", "Parameters that may take any value, though all given are whole."),
    "channels": (str, "NAMES", "The names of the channels of u."),
    "weights": (str, "KEY", "The area that each point of u stands for, or the word equal."),
    "mask": (str, "KEY", "True at the points of u that count."),
    "first": (str, "N", "Read so many samples only; by axis, sample=100,time=20."),
    "stride": (str, "N", "Read every Nth point only; by axis, time=5,x=4."),
}


def with_reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a typer command the options of `spanbench.load`, in place of its argument `reading`.

    That argument gets the options that were given, as keywords: `load(path, **reading)`.
    """
    options = [_as_argument(name, *option) for name, option in _OPTIONS.items()]
    return with_group(command, "reading", options, _keywords)


def _as_argument(name: str, kind: Any, metavar: str | None, text: str) -> inspect.Parameter:
    flag = "--" + name.replace("_", "-")
    option = typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Reading files")
    annotation = Annotated[kind | None, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _keywords(flags: dict[str, Any]) -> dict[str, Any]:
    flags["periodic"] = flags.pop("periodic_axes") or flags["periodic"]
    flags["samples"] = flags["samples"] and flags["samples"].lower()
    flags["parameters"] = _parameters(flags.pop("parameter") or [])
    return {name: value for name, value in flags.items() if value}


def _parameters(words: list[str]) -> dict[str, str] | str:
    """The values of `--parameter`, as the key in the file for each name, or as one file."""
    if len(words) == 1 and Path(words[0]).is_file():
        return words[0]
    parameters = {}
    for word in ",".join(words).split(",") if words else []:
        name, is_renamed, key = (part.strip() for part in word.partition("="))
        if not name or (is_renamed and not key) or name in parameters:
            raise InputError(f"--parameter takes KEY or NAME=KEY, each name once; not {word!r}")
        parameters[name] = key or name
    return parameters
