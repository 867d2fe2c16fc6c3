"""`spanbench evaluate`: one model of the user's through the workflow, to a scorecard."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from spanbench.cli.options import put, split_config
from spanbench.cli.run import snakemake
from spanbench.core.errors import InputError
from spanbench.core.plugins import locate


def evaluate(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION", help="build(n_in, n_out)")],
    fit: Annotated[
        bool, typer.Option("--fit", help="The function is fit(f, u) -> predict.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="For the results. Default: the file's.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the scale's.")] = None,
    equation: Annotated[
        str, typer.Option(metavar="NAME", help="Built in, from your config, or FILE.py:FUNCTION.")
    ] = "poisson",
    remedy: Annotated[
        bool, typer.Option("--remedy", help="Also mend poor train sets, and compare.")
    ] = False,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="How many. Default: the scale's.")
    ] = None,
) -> None:
    """Score your model beside the paper's. Other options, such as --config, go to Snakemake."""
    from spanbench.paper.experiments import MODELS

    path, function = locate(source)
    name = name or _default_name(path, function, list(MODELS))
    if name in MODELS:
        raise InputError(f"--name {name} is one of the paper's models; choose another")
    given = {"fit" if fit else "build": source, "steps": steps, "seeds": seeds}
    entry = {key: value for key, value in given.items() if value is not None}
    options, config = split_config(context.args)
    put(config, ["models", name], entry)
    beside = config.get("use_models", [])
    config["use_models"] = [name, *(beside.split(",") if isinstance(beside, str) else beside)]
    _choose_equation(config, equation)
    snakemake(["scorecard", *["remedy"] * remedy, *options], config)


def _default_name(path: Path, function: str, taken: list[str]) -> str:
    stem = re.sub(r"\W", "_", path.stem, flags=re.ASCII)
    name = stem if function == "build" else f"{stem}_{function}"
    return name if name[0].isalpha() and name not in (*taken, "all") else f"my_{name}"


def _choose_equation(config: dict[str, Any], equation: str) -> None:
    if ":" in equation:
        source, equation = equation, _default_name(*locate(equation), [])
        put(config, ["equations", equation, "solve"], source)
    config["use_experiments"] = [equation]
    if equation != "poisson":
        config["everywhere"] = config["use_models"]
