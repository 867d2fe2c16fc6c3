"""Match the names that users type to those in their files and their code."""

import re
from collections.abc import Iterable

from spanbench.errors import InputError
from spanbench.words import listed

_WITH_UNIT = re.compile(r"(.*?\S)(?:\s*\[([^\]]*)\]|\s+\((.*)\))")


def split_unit(title: str) -> tuple[str, str]:
    """The name and the unit in a title such as "Thrust [N]" or "Thrust (N)", if it has one."""
    match = _WITH_UNIT.fullmatch(title.strip())
    return (match[1], (match[2] or match[3] or "").strip()) if match else (title.strip(), "")


def plain(name: str) -> str:
    """A name as an argument of a function would spell it: "Layer Height" gives layer_height."""
    return re.sub(r"\W+", "_", name.casefold()).strip("_") or name.strip()


def places_of(name: str, among: Iterable[object]) -> list[int]:
    """Where `name` is spelled most nearly: exactly, or in any letter case, or but for a unit."""
    titles = [str(title).strip() for title in among]
    tests = (
        lambda title: title == name.strip(),
        lambda title: split_unit(title)[0] == name.strip(),
        lambda title: title.casefold() == name.strip().casefold(),
        lambda title: plain(title) == plain(name),
        lambda title: plain(split_unit(title)[0]) == plain(name),
        lambda title: plain(title) == plain(split_unit(name)[0]),
    )
    for is_same in tests:
        if places := [place for place, title in enumerate(titles) if is_same(title)]:
            return places
    return []


def match(name: str, among: Iterable[str]) -> str | None:
    """The one of `among` that `name` means, if there is one."""
    titles = list(among)
    found = [titles[place] for place in places_of(name, titles)]
    if len(found) > 1:
        raise InputError(f"{name!r} could mean any of {listed(map(repr, found))}")
    return found[0] if found else None
