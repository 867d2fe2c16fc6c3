"""What to measure next: missing directions if the map is linear, and otherwise likely inputs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit.places import without_masked, wrapped
from spanbench.data.datasets import Dataset
from spanbench.guards.next_inputs import choose_next
from spanbench.readers.pairs import missing_inputs
from spanbench.span.coverage import Span

USUAL_COUNT = 4
NEGLIGIBLE_MISS = 0.01  # of a query's norm: as much as rounding it to a few digits leaves
MOST_FOR_QUERIES = 32  # unless more are asked for


@dataclass(frozen=True, eq=False)
class Suggestions:
    rows: np.ndarray  # in the file's units
    for_queries: int = 0  # how many of them, from the first, are there for the queries
    still_lacking: int = 0  # how many more the queries would need


def directions_to_add(
    cover: Span,
    pairs: Dataset,
    count: int | None,
    queries: np.ndarray | None,
) -> Suggestions:
    """Of norm 1: first what the `queries` need, then the smoothest."""
    cover, kept = without_masked(cover, pairs)
    cover = replace(cover, x=wrapped(cover.x, pairs.layout_f.grid))
    lacking, wanted = (0, None) if queries is None else _lacking(cover, queries[:, kept])
    count = int(np.clip(lacking, USUAL_COUNT, MOST_FOR_QUERIES)) if count is None else count
    found = cover.suggest(count, wanted)
    rows = np.zeros((len(found), pairs.layout_f.size))
    rows[:, kept] = found
    rows[:, missing_inputs(pairs)] = 0
    return Suggestions(rows, min(lacking, len(rows)), max(lacking - len(rows), 0))


def inputs_to_add(pairs: Dataset, count: int | None, doubtful: np.ndarray | None) -> Suggestions:
    """Inputs of the data's own kind: the `doubtful` queries first, if there are any."""
    count, parts = count or USUAL_COUNT, []
    pool = pairs.f[:0] if doubtful is None else np.unique(doubtful, axis=0)
    for_queries = min(count, len(pool))
    if for_queries:
        parts.append(choose_next(pairs, for_queries, pool=pairs.with_inputs(pool)).f)
    if for_queries < count:
        parts.append(choose_next(pairs, count - for_queries).f)
    rows = np.vstack(parts)
    rows[:, missing_inputs(pairs)] = 0
    return Suggestions(rows, for_queries, len(pool) - for_queries)


def _lacking(cover: Span, queries: np.ndarray) -> tuple[int, np.ndarray | None]:
    """How many directions the queries need, and what they have along those and no others."""
    missed, directions = cover.missed(queries)
    along = missed @ directions.T
    left = np.cumsum(along[:, ::-1] ** 2, axis=1)[:, ::-1]  # before each direction is added
    count = int((left > NEGLIGIBLE_MISS**2).any(axis=0).sum())
    return count, along[:, :count] @ directions[:count] if count else None
