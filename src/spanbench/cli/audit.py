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
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Files of pairs: .npz, .mat, HDF5, .nc, .pt or CSV.")
    ] = None,
    f: Annotated[
        str, typer.Option(metavar="KEY", help="The inputs' array or column; without DATA, a file.")
    ] = "f",
    u: Annotated[str, typer.Option(metavar="KEY", help="The same for the outputs.")] = "u",
    trajectories: Annotated[
        str | None, typer.Option(metavar="KEY", help="Pair each state of this array with the next.")
    ] = None,
    axes: Annotated[
        str | None, typer.Option(help="In the file's order, from: sample, time, x, y, channel.")
    ] = None,
    u_axes: Annotated[str | None, typer.Option(help="Those of u, if they differ.")] = None,
    x_f: Annotated[
        str | None, typer.Option(metavar="KEY", help="Coordinates of f; in 2D, KEY or KEY,KEY.")
    ] = None,
    x_u: Annotated[str | None, typer.Option(metavar="KEY", help="Coordinates of u.")] = None,
    samples: Annotated[
        Samples | None,
        typer.Option(case_sensitive=False, help="The sample axis, if the shapes allow both."),
    ] = None,
    query: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Inputs for the guard to judge.")
    ] = None,
) -> None:
    """Say where a model trained on your data will fail, and what to measure next."""
    from spanbench.audit.findings import audit_pairs
    from spanbench.audit.report import OUTPUTS, summary, write_audit
    from spanbench.readers.keys import Keys
    from spanbench.readers.pairs import read_pairs
    from spanbench.readers.queries import read_queries
    from spanbench.readers.sources import files_in, naming

    axis = cast(Literal["rows", "columns"], samples.value) if samples else None
    keys = Keys(f, u, x_f, x_u, axis, axes, u_axes, trajectories)
    if not data and not trajectories and (f, u) == ("f", "u"):
        raise InputError("give a file of pairs, or one file each as --f FILE --u FILE")
    named = [trajectories] if trajectories else [f, u]
    files = data or list(
        dict.fromkeys(p for text in [*named, x_f, x_u] if text for p in files_in(text))
    )
    check_paths(files, out, OUTPUTS)
    check_paths([query] if query else [], out, OUTPUTS)
    audits = {}
    holders: list[Path | None] = [*data] if data else [None]
    for path, name in zip(holders, _names(data or files[:1]), strict=True):
        pairs = read_pairs(path, **vars(keys))
        asked = read_queries(query, pairs, **vars(keys)) if query else None
        queries = dict(zip(asked.names, asked.rows, strict=True)) if asked else None
        with naming(path or files[0]):
            audits[name] = audit_pairs(pairs, queries, keep_trial=len(data or []) > 1)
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
