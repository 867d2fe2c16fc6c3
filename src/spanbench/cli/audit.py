"""`spanbench audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from spanbench.cli import checking
from spanbench.cli.reading import with_reading_options
from spanbench.errors import InputError


@with_reading_options
def audit(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="Files of samples, or tables of designs.")
    ] = None,
    query: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Inputs for the guard to judge.")
    ] = None,
    suggest: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="How many inputs to suggest. Default: 4."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(metavar="T", help="The relative error allowed on a query.")
    ] = 0.1,
    within: Annotated[
        list[str] | None, typer.Option(metavar="NAME=LOW:HIGH", help="A parameter's hard limits.")
    ] = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Say where a model trained on your data will fail, and what to measure next."""
    from spanbench.api import audit as api
    from spanbench.checks.audit.findings import Options
    from spanbench.data.datasets import Dataset
    from spanbench.pages.audit.report import output_names
    from spanbench.readers.loading import read
    from spanbench.readers.sources import files_in, naming

    keys = [reading.get(name) for name in ("trajectories", "f", "u", "x_f", "x_u")]
    parameters = reading.get("parameters", {})
    keys += [parameters] if isinstance(parameters, str) else parameters.values()
    if not data and not any(keys):
        raise InputError("give a file of pairs, or one file each as --f FILE --u FILE")
    named = list(dict.fromkeys(path for key in keys if key for path in files_in(key)))
    outputs = output_names(len(data or [None]))
    check_paths([file for path in data or named for file in files_in(str(path))], out, outputs)
    check_paths([path for path in named if path.is_file()], out, outputs)
    check_paths(files_in(str(query)) if query else [], out, outputs)
    audits, options = {}, Options(tolerance, suggest, checking.within_of(within))
    holders: list[Path | None] = [*data] if data else [None]
    for path, name in zip(holders, _names(data or named[:1]), strict=True):
        pairs = read(path, **reading)
        is_field = isinstance(pairs, Dataset) and not pairs.is_table
        if is_field and not pairs.is_solved:
            raise InputError(f"{name} has no u: name the solutions with --u")
        asked = api.queries_in(query, pairs, reading) if query else None
        with naming(path or named[0]):
            audits[name] = api.audit(pairs, asked, options)
        del pairs  # before the next file is loaded
    api.report(audits, out, checking.command_of(context), typer.echo)


def _names(data: list[Path]) -> list[str]:
    """File names, or whole paths where the names do not tell the files apart."""
    distinct = len({path.name for path in data}) == len(data)
    return [typer.format_filename(path, shorten=distinct) for path in data]


def check_paths(data: list[Path], out: Path, outputs: tuple[str, ...]) -> None:
    """Refuse, before any work, what would end in a lost input or a failed write."""
    from spanbench.data.folders import written_in

    folder = next(path for path in (out.absolute(), *out.absolute().parents) if path.exists())
    if not folder.is_dir():
        raise InputError(f"--out needs a folder, and {folder} is a file")
    replaced = [out / name for name in outputs if (out / name).exists()] + written_in(out)
    for path in data:
        if not path.exists():
            raise InputError(f"{path}: no such file")
        if data.count(path) > 1:
            raise InputError(f"{path} is given twice")
        if any(map(path.samefile, replaced)):
            raise InputError(f"the results would overwrite {path}: choose another --out")
