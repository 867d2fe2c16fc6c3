"""The options that say how to read a user's file, for every command that reads one."""

from enum import StrEnum
from typing import Annotated

import typer

from spanbench.errors import InputError


class SampleAxis(StrEnum):
    rows = "rows"
    columns = "columns"


def _option(metavar: str, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel="Reading files")


F = Annotated[
    str | None, _option("KEY", "The inputs: a key, a column or a file. Join channels by commas.")
]
U = Annotated[str | None, _option("KEY", "The same for the outputs.")]
Trajectories = Annotated[str | None, _option("KEY", "Pair each state of this array with the next.")]
Axes = Annotated[
    str | None, _option("NAMES", "In the file's order, from: sample, time, x, y, z, channel.")
]
UAxes = Annotated[str | None, _option("NAMES", "Those of u, if they differ.")]
XF = Annotated[str | None, _option("KEY", "Coordinates of f; in 2D, KEY or KEY,KEY.")]
XU = Annotated[str | None, _option("KEY", "Coordinates of u.")]
Samples = Annotated[
    SampleAxis | None,
    typer.Option(
        case_sensitive=False,
        help="The sample axis, if the shapes allow both.",
        rich_help_panel="Reading files",
    ),
]
Periodic = Annotated[
    bool,
    typer.Option("--periodic", help="Every axis of points is.", rich_help_panel="Reading files"),
]
PeriodicAxes = Annotated[str | None, _option("NAMES", "Only these are periodic, such as x.")]
Length = Annotated[str | None, _option("L", "Of the domain: one number, or one for each axis.")]
First = Annotated[
    str | None, _option("N", "Read so many samples only; by axis, sample=100,time=20.")
]
Stride = Annotated[str | None, _option("N", "Read every Nth point only; by axis, time=5,x=4.")]
Parameter = Annotated[
    list[str] | None, _option("NAME=KEY", "A number for each sample. Repeat it for several.")
]


def parameters_of(words: list[str] | None) -> dict[str, str]:
    """The values of `--parameter`, as `load` takes them."""
    parameters = {}
    for word in words or []:
        name, _, key = word.partition("=")
        if not key or name.strip() in parameters:
            raise InputError(f"--parameter takes NAME=KEY, with each name once; not {word!r}")
        parameters[name.strip()] = key.strip()
    return parameters
