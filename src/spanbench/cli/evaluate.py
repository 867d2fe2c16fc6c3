"""`spanbench evaluate`: one model of the user's through the workflow, to a scorecard."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from spanbench.cli.run import snakemake
from spanbench.errors import InputError
from spanbench.problems.plugins import locate


def evaluate(
    context: typer.Context,
    source: Annotated[str, typer.Argument(metavar="FILE.py:FUNCTION", help="build(n_in, n_out)")],
    fit: Annotated[
        bool, typer.Option("--fit", help="The function is fit(f, u) -> predict.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="For the results. Default: the file's.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the scale's.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="How many. Default: the scale's.")
    ] = None,
) -> None:
    """Score your model beside the paper's. Other options, such as --config, go to Snakemake."""
    import yaml

    from spanbench.workflow.catalogue import MODELS
    from spanbench.workflow.config import merged

    path, function = locate(source)
    name = name or _default_name(path, function, list(MODELS))
    if name in MODELS:
        raise InputError(f"--name {name} is one of the paper's models; choose another")
    given = {"fit" if fit else "build": source, "steps": steps, "seeds": seeds}
    entry = {key: value for key, value in given.items() if value is not None}
    options, pairs = _split_config(context.args)
    try:
        theirs = {key: yaml.load(value, yaml.BaseLoader) for key, value in pairs.items()}
    except yaml.YAMLError as error:
        raise InputError(f"--config: {' '.join(str(error).split())}") from error
    config: dict[str, Any] = merged(
        theirs, {"models": {name: entry}, "use_experiments": ["poisson"]}
    )
    beside = config.get("use_models", [])
    config["use_models"] = [name, *(beside.split(",") if isinstance(beside, str) else beside)]

    words = [f"{key}={v if isinstance(v, str) else json.dumps(v)}" for key, v in config.items()]
    raise typer.Exit(snakemake(["scorecard", "--quiet", "rules", *options, "--config", *words]))


def _default_name(path: Path, function: str, taken: list[str]) -> str:
    stem = re.sub(r"\W", "_", path.stem, flags=re.ASCII)
    name = stem if function == "build" else f"{stem}_{function}"
    return name if name[0].isalpha() and name not in (*taken, "all") else f"my_{name}"


def _split_config(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """Snakemake keeps only the last --config, so the user's pairs must join ours."""
    options, pairs, inside = [], {}, False
    for word in arguments:
        if word.startswith("-"):
            inside = word in ("--config", "-C")
        if not inside:
            options.append(word)
        elif not word.startswith("-"):
            key, equals, value = word.partition("=")
            if not equals:
                raise InputError(f"--config takes KEY=VALUE, not {key!r}")
            pairs[key] = value
    return options, pairs
