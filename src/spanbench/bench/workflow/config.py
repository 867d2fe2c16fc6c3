"""From what Snakemake read to a checked `Config`. Every error is one line that names its key."""

import glob
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from spanbench.bench.workflow.schema import Config, OwnEquation
from spanbench.calling import plugins
from spanbench.errors import InputError
from spanbench.problems.expressions import expression
from spanbench.problems.recipe import MAX_VALUES
from spanbench.problems.spaces import built_in_families, check_name, ordered
from spanbench.words import unknown


def load_config(raw: Mapping[str, Any]) -> Config:
    """The scale `paper`, then the chosen scale over it, then the top-level values over both."""
    top = {key: value for key, value in raw.items() if value is not None}
    scales, scale = top.pop("scales", {}), top.get("scale")
    with naming("scale"):
        if not isinstance(scale, str) or scale not in scales:
            raise InputError(unknown("scale", scale, list(scales)))
        if scale in ("reference", "leaderboard"):
            raise InputError(f"results/{scale} holds published results; choose another name")
    with naming():
        config = Config(**merged(scales["paper"], scales[scale], top))
    config.spaces, config.extra_spaces = _checked_spaces(config), []
    for name, equation in config.equations.items():
        _check_equation(name, equation)
    for key in ("train_count", "test_count"):
        with naming(key):
            check_size(getattr(config, key), config.n_grid + 1)
    return config


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            both = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
            result[str(key)] = merged(result[key], value) if both else value
    return result


@contextmanager
def naming(*key: str) -> Iterator[None]:
    """Put the config key in front of any complaint."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        path = ".".join(str(part) for part in (*key, *first["loc"]) if part != "[key]")
        message = first["msg"].removeprefix("Value error, ")
        if first["type"] not in ("value_error", "missing"):
            message += f", got {first['input']!r}"
        raise InputError(f"config{': ' * bool(path)}{path}: {message}") from error
    except InputError as error:
        raise InputError(f"config: {'.'.join(key)}: {error}") from error


def check_size(count: int, nodes: int) -> None:
    if count * nodes > MAX_VALUES:
        raise InputError(f"{count:,} samples of {nodes:,} nodes is past the limit, {MAX_VALUES:,}")


def choose(chosen: list[str], allowed: list[str], what: str, *key: str) -> list[str]:
    """`chosen` in the order of `allowed`; "all" stands for them all."""
    with naming(*key):
        for name in chosen:
            if name not in (*allowed, "all"):
                raise InputError(unknown(what, name, [*allowed, "all"]))
    return [name for name in allowed if name in chosen or "all" in chosen]


def matching(patterns: list[str]) -> list[Path]:
    """The files behind `depends_on`. A folder stands for all that it holds."""
    files = []
    for pattern in patterns:
        if not (found := sorted(map(Path, glob.glob(pattern, recursive=True)))):  # noqa: PTH207
            raise InputError(f"depends_on: nothing matches {pattern!r} in {Path.cwd()}")
        files += [file for path in found for file in [path, *sorted(path.rglob("*"))]]
    return [file for file in files if file.is_file() and "__pycache__" not in file.parts]


def _checked_spaces(config: Config) -> list[str]:
    for family, source in config.families.items():
        with naming("families", family):
            if family in built_in_families():
                raise InputError(f"{family} is built in; choose another name")
            plugins.locate(source)
    for key in ("spaces", "extra_spaces"):
        for name in getattr(config, key):
            with naming(key):
                check_name(name, config.families)
    return ordered([*config.spaces, *config.extra_spaces])


def _check_equation(name: str, equation: OwnEquation) -> None:
    if equation.solve:
        with naming("equations", name, "solve"):
            plugins.locate(equation.solve)
            matching(equation.depends_on)
    x = np.linspace(0, 1, 1025)
    for key in "abc":
        with naming("equations", name, key):
            values = expression(getattr(equation, key))(x)
            if key == "a" and values.min() <= 0 <= values.max():
                raise InputError("the problem is singular where a = 0; a must keep one sign")
    for key, at in (("left", x[:1]), ("right", x[-1:])):
        with naming("equations", name, key):
            expression(getattr(equation, key).value)(at)
