"""`spanbench evaluate`: models through the workflow, to scorecards and the leaderboard."""

import re
from enum import StrEnum
from typing import Annotated, Any

import typer

from spanbench.calling.plugins import locate
from spanbench.cli.options import put, split_config
from spanbench.cli.run import snakemake
from spanbench.errors import InputError

_CODE = "FILE.py:FUNCTION"


class Part(StrEnum):
    scorecard = "scorecard"
    leaderboard = "leaderboard"


def evaluate(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL...",
            help=f"Each is {_CODE}, for build(n_in, n_out) or fit(f, u); or a built-in model.",
        ),
    ],
    fit: Annotated[
        bool, typer.Option("--fit", help="The functions are fit(f, u), whatever their names.")
    ] = False,
    name: Annotated[str | None, typer.Option(help="For the results. Default: the file's.")] = None,
    equation: Annotated[
        str, typer.Option(metavar="NAME", help=f"Built in, from your config, or {_CODE}.")
    ] = "poisson",
    only: Annotated[
        Part | None,
        typer.Option(help="Default: both, but only the leaderboard for an equation in time."),
    ] = None,
    remedy: Annotated[
        bool, typer.Option("--remedy", help="Also mend poor train sets, and compare.")
    ] = False,
    steps: Annotated[int | None, typer.Option(min=1, help="Default: the scale's.")] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, help="How many. Default: the scale's.")
    ] = None,
    optimizer: Annotated[
        str | None, typer.Option(metavar=_CODE, help="optimizer(parameters, lr). Default: AdamW.")
    ] = None,
    loss: Annotated[
        str | None, typer.Option(metavar=_CODE, help="loss(prediction, target). Default: MSE.")
    ] = None,
) -> None:
    """Score your models, and rank them. Other options, such as --config, go to Snakemake."""
    sources, built_in, rest = _split_models(words)
    if name and len(sources) != 1:
        raise InputError("--name is for one model of your own; without it, each has its file's")
    names = {source: name or _default_name(source) for source in sources}
    _check_names(names, built_in)
    kinds = {source: _kind(source, fit, is_alone=len(sources) == 1) for source in sources}
    if (optimizer or loss) and "build" not in kinds.values():
        raise InputError(
            "--optimizer and --loss are for a model of your own with build(n_in, n_out)"
        )

    options, config = split_config(rest)
    for source, kind in kinds.items():
        given = {kind: source, "steps": steps, "seeds": seeds}
        given |= {"optimizer": optimizer, "loss": loss} if kind == "build" else {}
        put(config, ["models", names[source]], {k: v for k, v in given.items() if v is not None})
    beside = config.get("use_models", [])
    beside = beside.split(",") if isinstance(beside, str) else beside
    config["use_models"] = [*names.values(), *built_in, *beside]
    _choose_equation(config, equation)
    targets = [only.value if only else "evaluation"]
    if remedy:
        targets.append("remedy")
    snakemake([*targets, *options], config)


def _split_models(words: list[str]) -> tuple[list[str], list[str], list[str]]:
    """The models come first: the user's own, and built-in ones. The rest is for Snakemake."""
    from spanbench.bench.models.catalogue import built_in_models

    sources, built_in, rest = [], [], list(words)
    while rest and not rest[0].startswith("-"):
        if ":" in rest[0] or rest[0].endswith(".py"):
            sources.append(rest.pop(0))
        elif rest[0] in built_in_models():
            built_in.append(rest.pop(0))
        else:
            break
    if not sources and not built_in:
        names = ", ".join(built_in_models())
        raise InputError(
            f"expected {_CODE} or MODULE:FUNCTION, got {words[0]!r}; built in: {names}"
        )
    return list(dict.fromkeys(sources)), built_in, rest


def _kind(source: str, is_fit: bool, *, is_alone: bool) -> str:
    """A function that is called `fit` or `build` says which it is, and `--fit` does for others."""
    function = locate(source)[1]
    if function in ("fit", "build") and not (is_fit and is_alone):
        return function
    return "fit" if is_fit else "build"


def _default_name(source: str) -> str:
    from spanbench.bench.paper.experiments import MODELS

    path, function = locate(source)
    stem = re.sub(r"\W", "_", path.stem, flags=re.ASCII)
    name = stem if function == "build" else f"{stem}_{function}"
    return name if name[0].isalpha() and name not in (*MODELS, "all") else f"my_{name}"


def _check_names(names: dict[str, str], built_in: list[str]) -> None:
    from spanbench.bench.paper.experiments import MODELS

    taken = {name: name for name in built_in}
    for source, name in names.items():
        if name in MODELS:
            raise InputError(f"--name {name} is one of the paper's models; choose another")
        if name in taken:
            raise InputError(f"{taken[name]} and {source} would both be {name}; rename a file")
        taken[name] = source


def _choose_equation(config: dict[str, Any], equation: str) -> None:
    if ":" in equation:
        source, equation = equation, _default_name(equation)
        put(config, ["equations", equation, "solve"], source)
    config["use_experiments"] = [equation]
    if equation != "poisson":
        config["everywhere"] = config["use_models"]
