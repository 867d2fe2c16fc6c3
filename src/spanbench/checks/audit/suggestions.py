"""What to measure next: missing directions if the map is linear, and otherwise likely inputs."""

from dataclasses import dataclass, replace

import numpy as np

from spanbench.checks.audit.diagnose import MAX_OUTSIDE
from spanbench.checks.audit.places import without_masked, wrapped
from spanbench.data.datasets import Dataset
from spanbench.data.samples import triangle
from spanbench.guards.next_inputs import choose_next
from spanbench.readers.pairs import missing_inputs
from spanbench.span.coverage import Span

USUAL_COUNT = 4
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
    rounding: np.ndarray | None,
) -> Suggestions:
    """Of norm 1: first what the `queries` need beyond their `rounding`, then the smoothest."""
    cover, kept = without_masked(cover, pairs)
    cover = replace(cover, x=wrapped(cover.x, pairs.layout_f.grid))
    lacking, wanted = 0, None
    if queries is not None and rounding is not None:
        lacking, wanted = _lacking(cover, queries[:, kept], rounding)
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


def _lacking(
    cover: Span, queries: np.ndarray, rounding: np.ndarray
) -> tuple[int, np.ndarray | None]:
    """How many directions the queries need, and what they have along those and no others."""
    norms = np.linalg.norm(queries, axis=1)
    norms[norms == 0] = 1
    missed = (queries - queries @ cover.basis.T @ cover.basis) / norms[:, None]
    noise = 1.5 * cover.noise * np.sqrt(queries.shape[1]) / norms
    allowed = np.minimum(np.maximum(rounding, noise) ** 2, MAX_OUTSIDE)
    is_lacking = np.einsum("ij,ij->i", missed, missed) > allowed
    if not is_lacking.any():
        return 0, None
    missed, allowed = missed[is_lacking], allowed[is_lacking]
    directions = np.linalg.svd(triangle(missed), full_matrices=False)[2]
    along = missed @ directions.T
    left = np.cumsum(along[:, ::-1] ** 2, axis=1)[:, ::-1]  # before each direction is added
    count = int((left > allowed[:, None]).any(axis=0).sum())
    return count, along[:, :count] @ directions[:count]
