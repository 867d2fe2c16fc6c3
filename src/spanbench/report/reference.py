"""Take packs into the reference results, and remake its claims, scores and figures."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from spanbench.analysis.claims.verdicts import claims_table, conventions_table
from spanbench.analysis.cross import read_cross_table
from spanbench.analysis.probes import Probes, read_probes, write_probes
from spanbench.analysis.results import Results
from spanbench.analysis.scores import score
from spanbench.analysis.tables import read_table, write_table
from spanbench.errors import InputError
from spanbench.figures.saving import save_figure
from spanbench.report.packs import unpack
from spanbench.storage import atomic, read_json, write_json

# Results that no seed enters, and the model whose schedule and data they share.
_SEEDLESS = {
    "sweeps/weights.npz": "poisson/linear",
    "sweeps/stencils.csv": "poisson/fd",
    "theory/stencils.csv": "poisson/fd",
    "theory/matrices.npz": "poisson/linear",
    "theory/descent.csv": "poisson/linear",
    "coverage/cure.csv": "poisson/linear",
}


def publish(packs: list[Path], reference: Path, paper: dict[str, Any]) -> None:
    """`paper` describes the paper-scale study. Nothing changes unless every pack is accepted."""
    with TemporaryDirectory() as scratch:
        staged = Path(scratch, "reference")
        shutil.copytree(reference, staged) if reference.exists() else staged.mkdir()
        for index, pack in enumerate(packs):
            _take_in(pack, Path(scratch, str(index)), staged, paper)
        _remake(staged, paper)
        for file in filter(Path.is_file, staged.rglob("*")):
            with atomic(reference / file.relative_to(staged)) as stream:
                stream.write(file.read_bytes())


def _take_in(pack: Path, folder: Path, reference: Path, paper: dict[str, Any]) -> None:
    manifest, names = unpack(pack, folder, paper["files"])
    config = manifest["provenance"]["config"]
    full = {
        key
        for key, schedule in manifest["schedules"].items()
        if schedule == paper["schedules"].get(key)
        and config["spaces"] == paper["spaces"]["poisson"]
        and (
            not key.startswith("poisson2d")
            or config["order_2d"] ** 2 == len(paper["spaces"]["poisson2d"])
        )
    }
    if not full:
        raise InputError(f"{pack} has no model at the paper's full schedule on the paper's spaces")
    if short := sorted(set(manifest["schedules"]) - full):
        print(f"{pack}: left out, not at the paper's schedule: {', '.join(short)}")

    seeds = {}
    for name in names:
        owner, source, target = _owner(name), folder / name, reference / name
        if owner is None or owner in full:
            if name == "spans/2d.csv" and "poisson2d/linear" not in full:
                continue
            if name == "sweeps/stencils.csv" and config["sweep_limit"] != paper["sweep_limit"]:
                continue
            if (taken := _merge(name, source, target)) is not None:
                seeds[owner] = taken
    _record(reference / "provenance.json", manifest["provenance"], seeds, paper["schedules"])


def _owner(name: str) -> str | None:
    """The experiment/model behind a file."""
    parts = Path(name).with_suffix("").parts
    if parts[0] in ("tables", "green"):
        return f"{parts[1]}/{parts[2]}"
    return f"poisson/{parts[1]}" if parts[0] == "parameters" else _SEEDLESS.get(name)


def _merge(name: str, source: Path, target: Path) -> list[int] | None:
    """A pack's seeds replace the same seeds, and join the others. Returns them, for a table."""
    kind = name.partition("/")[0]
    if kind in ("tables", "parameters"):
        new = read_cross_table(source) if kind == "tables" else read_table(source)
        old = read_table(target) if target.exists() else new
        joined = pd.concat([old[~old.seed.isin(new.seed)], new])
        write_table(target, joined.sort_values("seed", kind="stable"))
        return sorted(map(int, new.seed.unique()))
    if kind == "green" and target.exists():
        write_probes(target, _best_probes(read_probes(target), read_probes(source)))
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
    return None


def _best_probes(old: Probes, new: Probes) -> Probes:
    if set(old.meta["seeds"]) <= set(new.meta["seeds"]):
        return new
    rows = {
        space: min(
            row, old.rows[space], key=lambda r: float(np.nan_to_num(r["train_mse"], nan=np.inf))
        )
        for space, row in new.rows.items()
    }
    seeds = sorted({*old.meta["seeds"], *new.meta["seeds"]})
    return Probes(new.exact, rows, {**new.meta, "seeds": seeds})


def _record(
    path: Path, provenance: dict[str, Any], seeds: dict[Any, list[int]], schedules: Any
) -> None:
    """`sources` keeps each pack's provenance for as long as some seed of it is in the tables."""
    sources = read_json(path)["sources"] if path.exists() else []
    for source in sources:
        left = {
            key: sorted(set(had) - set(seeds.get(key, []))) for key, had in source["seeds"].items()
        }
        source["seeds"] = {key: kept for key, kept in left.items() if kept}
    sources = [source for source in [*sources, {"seeds": seeds, **provenance}] if source["seeds"]]
    keys = sorted({key for source in sources for key in source["seeds"]})
    total = {
        key: sorted(s for source in sources for s in source["seeds"].get(key, [])) for key in keys
    }
    write_json(
        path,
        {"seeds": total, "schedules": {key: schedules[key] for key in keys}, "sources": sources},
    )


def _remake(reference: Path, paper: dict[str, Any]) -> None:
    def present(names: list[str]) -> list[Path]:
        return [reference / name for name in names if (reference / name).exists()]

    write_table(
        reference / "claims.csv",
        claims_table(Results(reference, present(paper["evidence"])), {}, True),
    )
    readings = sorted(folder.name for folder in reference.glob("tables/poisson-*"))
    if readings:
        table = conventions_table(reference, present(paper["convention_evidence"]), readings)
        write_table(reference / "conventions.csv", table)
    for model, names in paper["scores"].items():
        if len(present(names)) == len(names):
            samples = paper["schedules"][f"poisson/{model}"]["train_count"]
            write_table(
                reference / "scores" / f"{model}.csv",
                score(Results(reference, present(names)), model, samples),
            )
    for figure, names in paper["figures"].items():
        if present([name for name in names if _owner(name)]):
            save_figure(reference / "figures" / figure, Results(reference, present(names)), "paper")
