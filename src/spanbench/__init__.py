"""Test whether a model learns the physics or the span of its training data.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanbench.guards.coverage import coverage
    from spanbench.guards.make_guard import guard
    from spanbench.guards.next_inputs import next_inputs
    from spanbench.measures.cross_validation import cross_validate
    from spanbench.measures.digits import score
    from spanbench.measures.green import extract_green
    from spanbench.pages.plotting import plot
    from spanbench.problems.direct import dataset, solve
    from spanbench.readers.loading import load
    from spanbench.span.superposition import superpose
    from spanbench.stress.entry import rollout, stress_test

__version__ = "0.4.0"
__all__ = [
    "coverage",
    "cross_validate",
    "dataset",
    "extract_green",
    "guard",
    "load",
    "next_inputs",
    "plot",
    "rollout",
    "score",
    "solve",
    "stress_test",
    "superpose",
]

# Loaded on first use: each of the workflow's jobs imports this file.
_HOMES = {
    "next_inputs": "guards.next_inputs",
    "guard": "guards.make_guard",
    "coverage": "guards.coverage",
    "cross_validate": "measures.cross_validation",
    "dataset": "problems.direct",
    "solve": "problems.direct",
    "load": "readers.loading",
    "plot": "pages.plotting",
    "score": "measures.digits",
    "stress_test": "stress.entry",
    "rollout": "stress.entry",
    "superpose": "span.superposition",
    "extract_green": "measures.green",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spanbench' has no attribute {name!r}")
    return getattr(import_module(f"spanbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
