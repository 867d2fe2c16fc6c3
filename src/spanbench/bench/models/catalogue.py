"""The built-in models: every file of this package that declares a `MODEL`."""

import pkgutil
from functools import cache
from importlib import import_module

from spanbench.bench import models

# The two ways for a user to bring a model: the config's key, and the file that serves it.
OWN = {"build": "own_module", "fit": "own_fit"}


@cache
def built_in_models() -> list[str]:
    files = [file.name for file in pkgutil.iter_modules(models.__path__)]
    declared = [
        name for name in files if hasattr(import_module(f"{models.__name__}.{name}"), "MODEL")
    ]
    return [name for name in declared if name not in OWN.values()]
