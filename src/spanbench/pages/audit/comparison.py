"""Several files side by side: a row for each, and which of them covers the queries better."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spanbench.checks.audit.findings import Findings
from spanbench.checks.audit.queries import NOT_COVERED, REFUSED
from spanbench.pages.audit.advice import Answer, expected
from spanbench.pages.tables import Column, Table
from spanbench.words import listed, percent

LINEAR = {True: "yes", False: "no", None: "not shown"}
_CLEARLY = 1.1  # a file is better only if the next is this many times worse
_NEGLIGIBLE = 1e-3  # errors and distances below this are all alike


@dataclass(frozen=True, eq=False)
class Comparison:
    best: Answer
    overview: Table
    cross: Table
    errors: pd.DataFrame  # the numbers of `cross`, under the files' names

    def text(self) -> str:
        return self.overview.text() + " ".join(self.best)


def compare(audits: dict[str, Findings], cross: np.ndarray) -> Comparison:
    """`cross` has the error of each file's map, in a row, on each file's held-out samples."""
    rows = pd.DataFrame([_row(*each) for each in audits.items()])
    rows["link"] = [f"#file-{number + 1}" for number in rows.index]
    columns = [Column(name, "" if name == "File" else "s") for name in rows if name != "link"]
    errors = pd.DataFrame(cross, columns=[f"Tested on {number + 1}" for number in rows.index])
    errors = errors.map(percent, na_action="ignore")
    tested = [Column("Fitted to"), *(Column(name, "s") for name in errors)]
    errors["Fitted to"] = [f"{number}. {name}" for number, name in enumerate(audits, start=1)]
    numbers = pd.DataFrame(cross, list(audits), list(audits))
    return Comparison(_best_file(audits), Table(rows, columns), Table(errors, tested), numbers)


def _best_file(audits: dict[str, Findings]) -> Answer:
    """Only a linear map carries over to inputs of another size. For others, distance counts."""
    judged = {name: found.queries.table for name, found in audits.items() if found.queries}
    if not judged:
        return "No queries were given.", "Add --query FILE to see which file covers them better."
    if all(found.fit.is_linear is not False for found in audits.values()):
        measure = "The mean expected error of its linear map"
        values = {name: _mean_error(table) for name, table in judged.items()}
        best = _nearly_least(values)
    else:
        best = list(judged)
    if len(best) > 1:
        measure = "The mean distance from a query to its nearest input, over the query's norm,"
        values = {name: float(judged[name].nearest.mean()) for name in best}
        best = _nearly_least(values)

    reason = ""
    if len(best) > 1:
        head = f"{listed(best)} cover the queries about equally."
    else:
        head = f"{best[0]} covers the queries {'better' if len(judged) == 2 else 'best'}."
        least, following = sorted(values.values())[:2]
        reason = f"{measure} is {percent(least)}, against {percent(following)} for the next file. "
    table = judged[best[0]]
    if doubtful := np.sum(table.verdict.isin([REFUSED, NOT_COVERED])):
        reason += f"Still, do not trust {best[0]} with {doubtful:,} of the {len(table):,} queries. "
    return head, reason + "Each file's own section says what to do next."


def _row(name: str, found: Findings) -> dict[str, str]:
    row = {"File": name, "Samples": f"{found.count:,}", "Rank": f"{found.fit.span.rank:,}"}
    row |= {"Linear": LINEAR[found.fit.is_linear], "Held-out error": percent(found.fit.trial.error)}
    if found.queries:
        table = found.queries.table
        row["Expected error"] = expected(_mean_error(table)) if found.fit.is_linear else "unknown"
        row["Nearest input"] = percent(table.nearest.mean())
    return row


def _mean_error(queries: pd.DataFrame) -> float:
    """An answer that is not determined counts as 100% off, as predicting zero is."""
    return float(queries.expected_error.clip(0, 1).mean()) if "expected_error" in queries else 1.0


def _nearly_least(values: dict[str, float]) -> list[str]:
    limit = max(_CLEARLY * min(values.values()), _NEGLIGIBLE)
    return [name for name in sorted(values, key=values.__getitem__) if values[name] <= limit]
