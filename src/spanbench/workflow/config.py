"""From what Snakemake read to a checked `Config`. Every error is one line that names its key."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from pydantic import ValidationError

from spanbench.errors import InputError
from spanbench.problems import plugins
from spanbench.problems.expressions import expression
from spanbench.problems.recipe import MAX_VALUES
from spanbench.problems.spaces import built_in_families, ordered, space
from spanbench.workflow.catalogue import MODELS, kind_of
from spanbench.workflow.schema import Config, Equation, unknown


def load_config(raw: Mapping[str, Any]) -> Config:
    """The scale `paper`, then the chosen scale over it, then the top-level values over both."""
    top = {key: value for key, value in raw.items() if value is not None}
    scales, scale = top.pop("scales", {}), top.get("scale")
    with naming("scale"):
        if not isinstance(scale, str) or scale not in scales:
            raise InputError(unknown("scale", scale, list(scales)))
        if scale in ("reference", "baseline"):
            raise InputError(f"results/{scale} holds published results; choose another name")
    with naming():
        config = Config(**merged(scales["paper"], scales[scale], top))
    names = [*MODELS, *sorted(set(config.models) - set(MODELS))]
    config.models = {name: _checked_model(config, name) for name in names}
    config.spaces, config.extra_spaces = _checked_spaces(config), []
    for name, equation in config.equations.items():
        _check_equation(name, equation)
    for key in ("train_count", "test_count"):
        with naming(key):
            check_size(getattr(config, key), config.n_grid + 1)
    return config


def refuse_repeated_blocks(path: Path) -> None:
    """YAML keeps the last of a repeated key, which would drop a whole earlier block in silence."""
    waiting = [yaml.compose(path.read_bytes(), yaml.SafeLoader)]
    while waiting:
        if isinstance(node := waiting.pop(), yaml.MappingNode):
            blocks: dict[str, int] = {}
            for key, value in node.value:
                line = key.start_mark.line + 1
                if key.value in blocks:
                    raise InputError(
                        f"config: {key.value}: {path.name} has it on lines {blocks[key.value]} "
                        f"and {line}; join the two"
                    )
                if isinstance(value, yaml.MappingNode):
                    blocks[key.value] = line
                    waiting.append(value)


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


def _checked_model(config: Config, name: str) -> dict[str, Any]:
    entry = config.models.get(name, {})
    with naming("models", name):
        kind = kind_of(name, entry)
        if kind is None or name == "all":
            raise InputError(
                f"{unknown('model', name, list(MODELS))}, or your own with `build:` or `fit:`"
            )
        if name not in MODELS:
            shared = set(kind.settings.model_fields) - ({"steps"} if "fit" in entry else set())
            entry = config.own_models.model_dump(include=shared) | entry
        checked = kind.settings(**entry).model_dump()
        if source := checked.get("build", checked.get("fit")):
            plugins.locate(source)
    return checked | ({} if "rate" in checked or "fit" in checked else {"steps": 1})


def _checked_spaces(config: Config) -> list[str]:
    nodes = np.linspace(0, 1, config.n_grid + 1)
    for family, source in config.families.items():
        with naming("families", family):
            if family in built_in_families():
                raise InputError(f"{family} is built in; choose another name")
            plugins.locate(source)
    for key in ("spaces", "extra_spaces"):
        for name in getattr(config, key):
            with naming(key):
                space(name, nodes, config.families).values(nodes)
    return ordered([*config.spaces, *config.extra_spaces])


def _check_equation(name: str, equation: Equation) -> None:
    x = np.linspace(0, 1, 1025)
    for key in "abc":
        with naming("equations", name, key):
            values = expression(getattr(equation, key))(x)
            if key == "a" and values.min() <= 0 <= values.max():
                raise InputError("the problem is singular where a = 0; a must keep one sign")
    for key, at in (("left", x[:1]), ("right", x[-1:])):
        with naming("equations", name, key):
            for text in getattr(equation, key).model_dump(exclude_none=True).values():
                expression(text)(at)
