"""The settings that Snakemake does not find by itself, and mistakes that it would pass over."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from spanbench.bench.workflow.config import merged
from spanbench.bench.workflow.home import WORKFLOW, folder_config
from spanbench.bench.workflow.schema import Config
from spanbench.errors import InputError, describe


def shipped_config() -> dict[str, Any]:
    return _read(WORKFLOW / "config.yaml")


def gather_config(given: Mapping[str, Any], given_files: Iterable[Path]) -> dict[str, Any]:
    """The shipped defaults, then this folder's file, then `--configfile` and `--config`."""
    for path in given_files:
        _read(path)
    path = folder_config()
    local = _read(path) if path.exists() else {}
    foreign = [str(key) for key in local if key not in (*Config.model_fields, "scales")]
    if path.name == "config.yaml" and 2 * len(foreign) > max(len(local), 2):
        raise InputError(
            f"config.yaml here seems to be another project's (it has {', '.join(foreign[:3])}). "
            "Run `touch spanbench.yaml`: that file is then read in its place"
        )
    return merged(shipped_config(), local, given)


def _read(path: Path) -> dict[str, Any]:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    way_out = ""
    if path == Path("config.yaml"):
        way_out = "; if it is another project's, run `touch spanbench.yaml`"
    try:
        _refuse_repeated_blocks(yaml.compose(path.read_bytes(), loader), path.name)
        content = yaml.load(path.read_bytes(), loader) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} does not read as YAML ({describe(error)}){way_out}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold `key: value` lines{way_out}")
    return content


def _refuse_repeated_blocks(node: yaml.Node | None, file: str) -> None:
    """YAML keeps the last of a repeated key, which would drop a whole earlier block in silence."""
    blocks: dict[str, int] = {}
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        line = key.start_mark.line + 1
        if key.value in blocks:
            raise InputError(
                f"config: {key.value}: {file} has it on lines {blocks[key.value]} and {line}; "
                "join the two"
            )
        if isinstance(value, yaml.MappingNode):
            blocks[key.value] = line
            _refuse_repeated_blocks(value, file)
