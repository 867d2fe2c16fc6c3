"""What it means when a call to a user's model fails."""

import re

from spanbench.errors import InputError

# How NumPy, torch, JAX and scikit-learn say that an array has the wrong size.
_SIZE_ERRORS = (ValueError, RuntimeError, IndexError, TypeError, AssertionError)
# These runtimes raise types of their own, which descend from none of those.
_RUNTIMES = ("onnxruntime", "tensorflow")
_SIZE_WORDS = re.compile(r"shape|size|dimension|rank|broadcast|axis", re.IGNORECASE)


class BadAnswer(InputError):
    """The model ran, and what it gave cannot be scored. The message starts with "gave"."""


class WrongShape(BadAnswer):
    def __init__(self, shape: tuple[int, ...], names: tuple[str, ...] = ()) -> None:
        given = f"the keys {', '.join(map(repr, names))}" if names else f"shape {shape}"
        super().__init__(f"gave {given}")
        self.shape, self.names = shape, names


class MixesSamples(InputError):
    """An answer depends on the other inputs of its batch."""


class UnsupportedGrid(InputError):
    """The model cannot take inputs on this grid. The message says how that showed."""


def is_out_of_memory(error: BaseException) -> bool:
    """NumPy has an exception for that. torch and JAX say it in words."""
    words = ("out of memory", "allocate memory", "resource_exhausted")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)


def is_size_error(error: BaseException) -> bool:
    """Whether a model that works on its own grid says by this that it cannot take another."""
    kind = type(error)
    if is_out_of_memory(error):
        return False
    if kind.__module__.startswith(_RUNTIMES):
        return bool(_SIZE_WORDS.search(str(error)))
    if kind.__name__ == "Error" and kind.__module__.startswith("torch"):  # a script's own `raise`
        return any(each.__name__ in str(error) for each in _SIZE_ERRORS)
    return isinstance(error, _SIZE_ERRORS)
