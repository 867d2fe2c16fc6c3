"""The audit from end to end, for `spanbench audit`: the check, and then its report."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.checks.audit.cross import cross_errors
from spanbench.checks.audit.designs import DesignFindings, audit_designs, designs_of
from spanbench.checks.audit.findings import Findings, Options, audit_fields
from spanbench.data.datasets import Dataset
from spanbench.data.meshes import Data, Meshes
from spanbench.errors import InputError
from spanbench.guards.queries import as_designs, read_inputs
from spanbench.pages.audit.comparison import compare
from spanbench.pages.audit.designs import section_of_designs
from spanbench.pages.audit.report import write_audit
from spanbench.pages.audit.section import section_of_fields
from spanbench.readers.designs.selection import is_title, requested, select
from spanbench.readers.queries import read_queries
from spanbench.words import counted, listed


def audit(data: Data, queries: Dataset | None, options: Options) -> Findings | DesignFindings:
    """Audit the samples of one file."""
    if isinstance(data, Meshes):
        return audit_designs(designs_of(data), queries, options)
    return (audit_designs if data.is_table else audit_fields)(data, queries, options)


def queries_in(path: Path, data: Data, reading: dict[str, Any]) -> Dataset | None:
    """The queries in a file, laid out as `data` is. `reading` are the options that read that."""
    keys = reading.get("parameters", {})
    if isinstance(data, Dataset) and not data.is_table:
        found = read_queries(path, replace(data, parameters={}), **reading)
        queries = replace(
            data.with_inputs(found.rows), meta={"names": found.names, "read": [found.read]}
        )
        with suppress(InputError):  # the audit then says that the queries give no parameters
            given = read_inputs(queries, data, _columns(path, keys, list(data.parameters)))
            return replace(given, meta=queries.meta)
        return queries
    if not data.parameters:
        return None
    columns = _columns(path, keys, list(data.parameters))
    queries = read_inputs(columns, as_designs(data))
    return replace(queries, meta={"read": [f"the queries are {counted(queries.count, 'design')}"]})


def _columns(path: Path, keys: dict[str, str] | str, names: list[str]) -> dict[str, np.ndarray]:
    """By the keys that the data's parameters had. If those were whole files, so are these."""
    if isinstance(keys, dict) and all(map(is_title, keys.values())):
        return {name: column.values for name, column in select(path, keys).items()}
    columns = select(None, requested(path, "p"))
    if len(columns) != len(names):
        raise InputError(f"{path} must have a column for each of {listed(names)}, and no other")
    order = names if set(columns) == set(names) else columns
    return {name: columns[key].values for name, key in zip(names, order, strict=True)}


def report(
    audits: dict[str, Findings | DesignFindings],
    out: Path,
    command: str,
    say: Callable[[str], None],
) -> None:
    """Say what was found in each file, compare those of fields, and write the results in `out`."""
    sections = {
        name: section_of_fields(found) if isinstance(found, Findings) else section_of_designs(found)
        for name, found in audits.items()
    }
    for name, section in sections.items():
        say(section.text(name))
    comparison = None
    fields = {name: found for name, found in audits.items() if isinstance(found, Findings)}
    if len(fields) == len(audits) > 1:
        comparison = compare(fields, cross_errors([found.fit for found in fields.values()]))
        say(comparison.text())
    say(f"wrote {', '.join(map(str, write_audit(sections, comparison, command, out)))}")
