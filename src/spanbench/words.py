"""Numbers, lists and names as they appear in messages and on pages."""

from collections.abc import Iterable
from difflib import get_close_matches
from math import inf

_ROUNDING = 1e-6  # the digits of a smaller relative error are rounding


def percent(share: float) -> str:
    """A relative error or a share, to two digits, or more for a large one."""
    if not share < 1e4:
        return f"{100 * share:.0e}%" if share != inf else "infinitely far"
    if 0 < share < _ROUNDING:
        return "under 0.0001%"
    return f"{share:,.0%}" if share >= 0.1 else f"{100 * share:.2g}%"


def listed(words: Iterable[object], most: int = 12) -> str:
    """Such as "a, b and c". Past `most` words, the rest are counted."""
    shown = list(map(str, words))
    if len(shown) > most:
        shown = [*shown[:most], f"{len(shown) - most:,} more"]
    return " and ".join([", ".join(shown[:-1]), shown[-1]]) if len(shown) > 1 else "".join(shown)


def counted(count: float, noun: str, plural: str = "") -> str:
    """Such as "1 step" or "1,200 steps"."""
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def unknown(what: str, name: object, allowed: list[str]) -> str:
    """The message for a name that is not among those allowed, with the nearest that is."""
    close = get_close_matches(str(name), allowed, 1)
    hint = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {what} {name!r}{hint}; allowed: {', '.join(allowed)}"
