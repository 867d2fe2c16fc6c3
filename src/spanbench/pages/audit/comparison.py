"""Several files side by side: a row for each, and which of them covers the queries better."""

import numpy as np
import pandas as pd

from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.suggestions import NEGLIGIBLE_MISS
from spanbench.pages.audit.answers import Answer
from spanbench.pages.tables import Column, Table
from spanbench.words import percent

_LINEAR = {True: "yes", False: "no", None: "not shown"}
_CLEARLY = 1.25  # a file is better only if the next is this many times worse


def overview(audits: dict[str, Findings]) -> Table:
    rows = pd.DataFrame(
        [_row(number, name, found) for number, (name, found) in enumerate(audits.items(), 1)]
    )
    columns = [
        Column("File"),
        Column("Samples", ","),
        Column("Rank", ","),
        Column("Linear", "s"),
        Column("Held-out error", ".1e"),
        Column("Queries' energy outside", "s"),
        Column("Nearest input", "s"),
        Column("Guard refuses", "s"),
    ]
    return Table(rows, [column for column in columns if column.name in rows])


def best_file(audits: dict[str, Findings]) -> Answer:
    """By what the span misses of the queries, and where that ties, by the nearest input."""
    judged = {name: found.queries for name, found in audits.items() if found.queries is not None}
    if not judged:
        return "No queries were given.", "Add --query FILE to see which file covers them better."
    caution = (
        " Do not compare how many each guard refuses: each is set by its own file, and one from "
        "few or widely spread samples refuses little."
    )
    outside = {name: queries.outside.mean() for name, queries in judged.items()}
    tied = _nearly_least(outside, NEGLIGIBLE_MISS**2)
    word = "better" if len(judged) == 2 else "best"
    if len(tied) == 1:
        return f"{tied[0]} covers the queries {word}.", (
            f"On average its inputs miss {percent(outside[tied[0]])} of a query's energy, against "
            f"{percent(sorted(outside.values())[1])} for the next file.{caution}"
        )
    nearest = {name: float(np.median(judged[name].nearest)) for name in tied}
    closest = _nearly_least(nearest, NEGLIGIBLE_MISS)
    if len(closest) > 1:
        return f"{' and '.join(closest)} cover the queries about equally.", caution.strip()
    return f"{closest[0]} covers the queries {word}.", (
        f"It spans them about as well as the next file does, and its nearest input is closer: "
        f"{percent(nearest[closest[0]])} of a typical query's norm away, against "
        f"{percent(sorted(nearest.values())[1])}.{caution}"
    )


def _row(number: int, name: str, found: Findings) -> dict[str, object]:
    row = {
        "File": name,
        "link": f"#file-{number}",
        "Samples": found.count,
        "Rank": found.cover.rank,
    }
    row |= {"Linear": _LINEAR[found.is_linear], "Held-out error": found.trial.error}
    if (queries := found.queries) is not None:
        row["Queries' energy outside"] = percent(queries.outside.mean())
        row["Nearest input"] = percent(queries.nearest.median())
        row["Guard refuses"] = f"{np.sum(~queries.accepted):,} of {len(queries):,}"
    return row


def _nearly_least(values: dict[str, float], negligible: float) -> list[str]:
    limit = max(_CLEARLY * min(values.values()), negligible)
    return [name for name, value in values.items() if value <= limit]
