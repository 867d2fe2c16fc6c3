"""Settings on the command line, made fit for Snakemake, which takes one --config and no dots.

`python -m spanbench.cli.options ARGUMENT...` does that for `./run snakemake`.
"""

import gc
import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any, NoReturn

from spanbench.errors import InputError, describe


def split_config(arguments: list[str]) -> tuple[list[str], dict[str, Any]]:
    """The other arguments, and the settings of every --config as one nested mapping."""
    import yaml

    others, inside = [], False
    config: dict[str, Any] = {}
    for word in arguments:
        if word.startswith("-"):
            flag, _, attached = word.partition("=")
            inside = flag in ("--config", "-C")
            word = attached if inside else word
        if not inside:
            others.append(word)
        elif word:
            key, equals, text = word.partition("=")
            if not equals:
                raise InputError(f"--config takes KEY=VALUE, not {key!r}; put targets before it")
            try:
                value = yaml.load(text, yaml.BaseLoader)
            except yaml.YAMLError as error:
                raise InputError(f"--config {key}: {describe(error)}") from error
            put(config, key.split("."), value)
    return others, config


def put(config: dict[str, Any], path: list[str], value: Any) -> None:
    """Set `path` to `value`. Where both are mappings, their keys are joined."""
    key, *deeper = path
    for part in reversed(deeper):
        value = {part: value}
    if isinstance(value, dict) and isinstance(config.get(key), dict):
        for inner, item in value.items():
            put(config[key], [inner], item)
    else:
        config[key] = value


def become_snakemake(arguments: list[str], config: dict[str, Any]) -> NoReturn:
    """Run Snakemake in this process, so that Ctrl-C and a kill reach it directly."""
    if not os.access(".", os.W_OK) and not {"-d", "--directory", "-h", "--help"} & set(arguments):
        raise InputError(f"cannot write results in {Path.cwd()}; run from another folder")
    pairs = [
        f"{key}={json.dumps(value) if isinstance(value, dict | list) else value or ''}"
        for key, value in config.items()
    ]
    # A target after the pairs would be taken for one, and `--` ends all options.
    end = arguments.index("--") if "--" in arguments else len(arguments)
    words = [*arguments[:end], *(["--config", *pairs] if pairs else []), *arguments[end:]]
    sys.argv = ["snakemake", *words]
    gc.set_threshold(2_000_000)  # as the Snakefile does, but before Snakemake's slow imports
    runpy.run_module("snakemake")
    sys.exit()


if __name__ == "__main__":
    try:
        become_snakemake(*split_config(sys.argv[1:]))
    except InputError as problem:
        sys.exit(f"error: {problem}")
