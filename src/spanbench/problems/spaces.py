"""Spaces of forcings on [0, 1], and their names.

A name is a family and an order, such as `cos5`. A built-in family is the module of that name in
`families`, which gives `ORDER` (a pattern), `NAMES` (for messages) and `space(order, nodes)`. One
that can be periodic also gives `periodic_space(order, points)`, for a grid of that many points.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType

import numpy as np

from spanbench.calling import plugins
from spanbench.data.streams import seed_globals
from spanbench.errors import InputError, describe
from spanbench.problems import families

WHOLE_ORDER = r"[1-9]|[12]\d|3[0-2]"
PAPER_SPACES = ("fem", *(f"{name}{p}" for name in ("poly", "cos", "sin") for p in range(1, 9)))
Integral = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True)
class Space:
    """`values(x)` has shape (functions, points).

    `integral(x, m)`, where there is a closed form, is any m-fold antiderivative of `values`, as
    long as `integral(x, m)` is the second derivative of `integral(x, m + 2)`; m is 2 or 4.
    """

    values: Callable[[np.ndarray], np.ndarray]
    integral: Integral | None = None
    gaussian: bool = False  # coefficients are normal, whatever the configured law
    name: str = ""


def split(name: str) -> tuple[str, str]:
    """`cos5` gives ("cos", "5"). A mix, such as `sin3+grf0.1`, is a family of its own."""
    if "+" in name:
        return name, ""
    family = re.split(r"\d", name, maxsplit=1)[0]
    return family, name[len(family) :]


def orders(name: str) -> list[int]:
    """`sin2x3` gives [2, 3]."""
    return [int(order) for order in split(name)[1].split("x")]


def built_in_families() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(families.__path__)]


def space(name: str, nodes: np.ndarray, own_families: Mapping[str, str]) -> Space:
    check_name(name, own_families)
    family, order = split(name)
    if family in own_families:
        return replace(_users_space(own_families[family], int(order)), name=name)
    return replace(_family(family).space(order, nodes), name=name)


def periodic_space(name: str, points: int, own_families: Mapping[str, str]) -> Space:
    """With a period of 1, for an even grid of that many points."""
    check_name(name, own_families)
    family, order = split(name)
    if family in own_families:
        found = _users_space(own_families[family], int(order))
        values = found.values(np.linspace(0, 1, points + 1))
        if np.abs(values[:, 0] - values[:, -1]).max() <= 1e-6 * np.abs(values).max():
            return replace(found, name=name)
    elif is_periodic(name):
        return replace(_family(family).periodic_space(order, points), name=name)
    able = [key for key in built_in_families() if is_periodic(key)]
    allowed = ", ".join(_family(key).NAMES for key in able)
    raise InputError(f"{name} is not periodic, as this equation needs; allowed: {allowed}")


def is_periodic(name: str) -> bool:
    """Whether the space is of built-in families that have a periodic form."""
    return all(
        family in built_in_families() and hasattr(_family(family), "periodic_space")
        for family in families_in(name)
    )


def families_in(name: str) -> list[str]:
    return [split(part)[0] for part in name.split("+")]


def check_name(name: str, own_families: Mapping[str, str]) -> None:
    if "+" in name:
        for part in name.split("+"):
            check_name(part, own_families)
        return
    family, order = split(name)
    if family in own_families and re.fullmatch(WHOLE_ORDER, order):
        return
    if family in built_in_families() and re.fullmatch(_family(family).ORDER, order):
        return
    allowed = [_family(key).NAMES for key in built_in_families()]
    allowed += [f"{key}1..{key}32" for key in own_families]
    raise InputError(f"unknown space {name!r}; allowed: {', '.join(allowed)}")


def _family(name: str) -> ModuleType:
    return import_module(f"{families.__name__}.{name}")


def _users_space(source: str, order: int) -> Space:
    seed_globals("family", source.rpartition(":")[2])  # so that every job gets the same basis
    basis = plugins.load(source)

    def values(x: np.ndarray) -> np.ndarray:
        expected = f"{source}(x, {order}) must return an array of shape (functions, {len(x)})"
        seed_globals("family", order)
        try:
            result = np.asarray(basis(x.copy(), order), dtype=float).copy()
        except Exception as error:
            raise InputError(f"{expected}, but raised {describe(error)}") from error
        if result.ndim != 2 or result.shape[1] != len(x):
            raise InputError(f"{expected}, but its shape is {result.shape}")
        if not np.isfinite(result).all() or not result.any():
            raise InputError(f"{expected} that is finite and not all zero on [0, 1]")
        return result

    return Space(values)


def ordered(names: Iterable[str]) -> list[str]:
    """The paper's families first and then by name, each by its order, without repeats."""
    paper = ["fem", "poly", "cos", "sin"]

    def place(name: str) -> tuple[int, str, list[float], str]:
        family, order = split(name)
        numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", order)]
        return paper.index(family) if family in paper else len(paper), family, numbers, name

    return sorted(set(names), key=place)
