"""Test whether a model learns the physics or the span of its training data.

The names in `__all__` are the public interface. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spanbench.api.cross_validation import cross_validate
    from spanbench.api.guard import guard, next_inputs
    from spanbench.api.rollout import rollout
    from spanbench.api.stress import stress_test
    from spanbench.api.verify import verify
    from spanbench.guards.coverage import coverage
    from spanbench.measures.digits import score
    from spanbench.measures.green import extract_green
    from spanbench.pages.plotting import plot
    from spanbench.problems.direct import dataset, solve
    from spanbench.readers.loading import load
    from spanbench.span.superposition import superpose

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
    "verify",
]

# Loaded on first use: each of the workflow's jobs imports this file.
_HOMES = {
    "coverage": "guards.coverage",
    "cross_validate": "api.cross_validation",
    "dataset": "problems.direct",
    "extract_green": "measures.green",
    "guard": "api.guard",
    "load": "readers.loading",
    "next_inputs": "api.guard",
    "plot": "pages.plotting",
    "rollout": "api.rollout",
    "score": "measures.digits",
    "solve": "problems.direct",
    "stress_test": "api.stress",
    "superpose": "span.superposition",
    "verify": "api.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spanbench' has no attribute {name!r}")
    return getattr(import_module(f"spanbench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
