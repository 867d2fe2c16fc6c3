"""Share a budget of solves among the sets of a stress test."""

from dataclasses import dataclass
from itertools import zip_longest

from spanbench.errors import InputError
from spanbench.inputs.fields import Source
from spanbench.measures.verdicts import ENOUGH

SOLVES = 500  # the budget, unless the user gives one or a count
# One in so many solves goes to each set that lies inside the training range.
_FIELD_PARTS, _TABLE_PARTS = {"drawn": 6.0}, {"drawn": 5.0, "edges": 10.0, "corners": 16.0}
Sizes = dict[str, list[float]]  # of each shift


@dataclass(frozen=True)
class Shares:
    inside: dict[str, int]  # the samples of each set that lies inside the training range
    each: int  # the samples of every other set
    sizes: Sizes  # the shifts that the budget allows
    note: str = ""


def share_out(
    budget: int | None,
    count: int | None,
    *,
    checks: int,
    others: int,
    sizes: Sizes,
    are_chosen: bool,
    source: Source | None,
) -> Shares:
    """Where the budget is short, fewer sizes are tried, so that each still has enough samples.

    Args:
        budget, count: What the user states: the most solves, and the samples of a set.
        checks: The solves that go to checking the solver.
        others: The number of sets to solve that are neither draws nor shifts.
        are_chosen: Whether the user has named the sizes, so that none may be left out.
        source: Of the draws; None if there are none.
    """
    parts = {} if source is None else _TABLE_PARTS if source.train.is_table else _FIELD_PARTS
    rows = others + sum(map(len, sizes.values()))
    if count is not None:
        needed = checks + (len(parts) + rows) * count
        if budget is not None and needed > budget:
            raise _too_few(len(parts) + rows, count, needed, budget)
        return Shares(dict.fromkeys(parts, count), count, sizes)

    left = (budget or SOLVES) - checks
    if not rows:  # the sets inside the range take it all
        parts = {
            name: part * sum(1 / each for each in parts.values()) for name, part in parts.items()
        }
    inside = {name: int(left / part) for name, part in parts.items()}
    if inside:
        fewest = min(ENOUGH, left - (rows if are_chosen else others))
        inside["drawn"] = max(inside["drawn"], fewest)
        inside = {name: n for name, n in inside.items() if n >= ENOUGH // 2 or name == "drawn"}
    left, note = left - sum(inside.values()), ""
    if not are_chosen and left < ENOUGH * rows and sizes:
        assert source is not None
        kept = max(left // ENOUGH - others, 0)
        note = (
            f"The budget allows {kept} of the {rows - others} sizes of shifts; about "
            f"{checks + 13 * rows} solves would try them all."
        )
        sizes, rows = _thinned(sizes, kept, source), others + kept
    if min(inside.values(), default=1) < 1 or left < rows:
        raise _too_few(len(inside) + rows, 1, checks + len(inside) + rows, budget or SOLVES)
    each = left // max(rows, 1)
    if inside and sizes and each > inside["drawn"]:  # shifts start from the draws
        each = (left + inside["drawn"]) // (rows + 1)
        inside["drawn"] = each
    return Shares(inside, each, sizes, note)


def _thinned(sizes: Sizes, count: int, source: Source) -> Sizes:
    """A middle size of each shift upwards, then one downwards, and then the others in turn."""
    ways = []
    for is_up in (True, False):
        for name, known in sizes.items():
            way = [size for size in known if (size > source.usual(name)[1]) == is_up][
                :: 1 if is_up else -1
            ]
            middle = len(way) // 2
            ways.append(
                [
                    (name, size)
                    for size in way[middle : middle + 1] + way[:middle] + way[middle + 1 :]
                ]
            )
    kept = [each for turn in zip_longest(*ways) for each in turn if each][:count]
    found = {
        name: [size for size in known if (name, size) in kept] for name, known in sizes.items()
    }
    return {name: known for name, known in found.items() if known}


def _too_few(sets: int, count: int, needed: int, budget: int) -> InputError:
    return InputError(
        f"{sets} sets of {count} take {needed} solves with the checks, past the budget of "
        f"{budget}: raise `solves`, or choose fewer `shifts`"
    )
