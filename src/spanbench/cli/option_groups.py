"""Options that several commands have, and that reach each of them as one argument."""

import inspect
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any


def with_group(
    command: Callable[..., Any],
    argument: str,
    options: Sequence[inspect.Parameter],
    gather: Callable[[dict[str, Any]], Any],
) -> Callable[..., Any]:
    """Give a typer command `options` in place of `argument`, which `gather` makes of them."""
    keywords = [
        each.replace(kind=each.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for each in (options if own.name == argument else [own])
    ]

    @wraps(command)
    def wrapper(**given: Any) -> Any:
        values = {each.name: given.pop(each.name) for each in options}
        return command(**given, **{argument: gather(values)})

    wrapper.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in keywords}
    return wrapper
