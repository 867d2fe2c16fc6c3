"""`spanbench audit`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal, cast

import typer

from spanbench.core.errors import InputError


class Samples(StrEnum):
    rows = "rows"
    columns = "columns"


def audit(
    data: Annotated[list[Path], typer.Argument(help="Files of pairs: .npz, .mat, HDF5 or CSV.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    f: Annotated[str, typer.Option(metavar="KEY", help="The forcings' array or column.")] = "f",
    u: Annotated[str, typer.Option(metavar="KEY", help="The solutions' array or column.")] = "u",
    x_f: Annotated[
        str | None, typer.Option(metavar="KEY", help="Coordinates of f; in 2D, KEY or KEY,KEY.")
    ] = None,
    x_u: Annotated[str | None, typer.Option(metavar="KEY", help="Coordinates of u.")] = None,
    samples: Annotated[
        Samples | None,
        typer.Option(case_sensitive=False, help="The sample axis, if the shapes allow both."),
    ] = None,
    query: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Forcings to give a trust score.")
    ] = None,
) -> None:
    """Say where a model trained on your data will fail, and what to measure next."""
    from spanbench.audit.findings import audit_pairs
    from spanbench.audit.readers.pairs import naming, read_pairs, read_queries
    from spanbench.audit.report import OUTPUTS, summary, write_audit

    check_paths([*data, query] if query else data, out, OUTPUTS)
    axis = cast(Literal["rows", "columns"], samples.value) if samples else None
    audits = {}
    for path, name in zip(data, _names(data), strict=True):
        pairs = read_pairs(path, f=f, u=u, x_f=x_f, x_u=x_u, samples=axis)
        queries = read_queries(query, pairs, f=f, x_f=x_f, samples=axis) if query else None
        with naming(path):
            audits[name] = audit_pairs(pairs, queries)
        del pairs  # before the next file is loaded
        typer.echo(summary(name, audits[name]))
    typer.echo(f"wrote {', '.join(map(str, write_audit(audits, out)))}")


def _names(data: list[Path]) -> list[str]:
    """File names, or whole paths where the names do not tell the files apart."""
    distinct = len({path.name for path in data}) == len(data)
    return [typer.format_filename(path, shorten=distinct) for path in data]


def check_paths(data: list[Path], out: Path, outputs: tuple[str, ...]) -> None:
    """Refuse, before any work, what would end in a lost input or a failed write."""
    folder = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not folder.is_dir():
        raise InputError(f"--out needs a folder, and {folder} is a file")
    for path in data:
        if not path.exists():
            raise InputError(f"{path}: no such file")
        if data.count(path) > 1:
            raise InputError(f"{path} is given twice")
        if any((out / name).exists() and path.samefile(out / name) for name in outputs):
            raise InputError(f"the results would overwrite {path}: choose another --out")
