"""What users are told: that their input is wrong, or what was inferred about it."""

import sys
from functools import cache


class InputError(ValueError):
    """Bad input. The message is one line that names the cause, shown without a traceback."""


def describe(error: BaseException) -> str:
    """Any exception as one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


@cache
def tell(line: str) -> None:
    """Print what was inferred about a user's code or data. One process says each thing once."""
    print(f"note: {line}", file=sys.stderr)
