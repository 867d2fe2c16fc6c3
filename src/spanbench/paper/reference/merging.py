"""Merge one pack's tables into a folder of reference results."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.benchmark.probes import Probes, read_probes, write_probes
from spanbench.benchmark.table import read_cross_table
from spanbench.core.errors import InputError
from spanbench.core.storage import read_json, write_json
from spanbench.core.tables import read_table, write_table
from spanbench.paper.contents import FIGURES, packed
from spanbench.paper.reference.packs import unpack
from spanbench.paper.reference.scope import Scope

# Results that no seed enters, and the experiment/model whose settings decide them.
_SEEDLESS = {
    "coverage/cure.csv": "poisson/linear",
    "sweeps/stencils.csv": "poisson/fd",
    "sweeps/weights.npz": "poisson/linear",
    "theory/descent.csv": "poisson/linear",
    "theory/matrices.npz": "poisson/linear",
    "theory/stencils.csv": "poisson/fd",
}

Seeds = dict[str, list[int]]


def owner(name: str) -> str | None:
    """The experiment/model behind a file; None for those that follow from the spaces alone."""
    parts = Path(name).with_suffix("").parts
    if parts[0] in ("tables", "green"):
        return f"{parts[1]}/{parts[2]}"
    return f"poisson/{parts[1]}" if parts[0] == "parameters" else _SEEDLESS.get(name)


def merge_pack(pack: Path, scratch: Path, reference: Path, paper: Scope) -> None:
    """Only what is at the paper's schedule. Its seeds replace the same seeds, and join others."""
    allowed = paper.names(packed(paper.outputs, FIGURES, paper.readings))
    manifest, names = unpack(pack, scratch, allowed)
    config, schedules = manifest["provenance"]["config"], manifest["schedules"]
    other = {key for key, value in paper.extent.items() if config[key] != value}
    full = {key for key, schedule in schedules.items() if schedule == paper.schedules.get(key)}
    if "order_2d" in other:
        full = {key for key in full if not key.startswith("poisson2d/")}
    if not full or "spaces" in other:
        raise InputError(f"{pack} has no model at the paper's full schedule on the paper's spaces")
    if short := sorted(set(schedules) - full):
        print(f"{pack}: left out, not at the paper's schedule: {', '.join(short)}")

    partial = {"order_2d": "spans/2d.csv", "sweep_limit": "sweeps/stencils.csv"}
    seeds: Seeds = {}
    for name in sorted(set(names) - {partial[key] for key in other}):
        key, source, target = owner(name), scratch / name, reference / name
        if key and key not in full:
            continue
        if key and name.startswith(("tables/", "parameters/")):
            seeds[key] = _merge_table(source, target, name.startswith("tables/"))
        elif name.startswith("green/") and target.exists():
            write_probes(target, _best_probes(read_probes(target), read_probes(source)))
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
    _record(reference / "provenance.json", {"seeds": seeds, **manifest["provenance"]}, paper)


def _merge_table(source: Path, target: Path, is_cross: bool) -> list[int]:
    new = read_cross_table(source) if is_cross else read_table(source)
    old = read_table(target) if target.exists() else new
    joined = pd.concat([old[~old.seed.isin(new.seed)], new])
    # Five digits keep the whole study under 10 MB. A parameter's error lies in its last digits.
    write_table(target, joined.sort_values("seed", kind="stable"), "%.4e" if is_cross else None)
    return sorted(map(int, new.seed.unique()))


def _best_probes(old: Probes, new: Probes) -> Probes:
    if set(old.meta["seeds"]) <= set(new.meta["seeds"]):
        return new

    def training_error(row: dict[str, np.ndarray]) -> float:
        return float(np.nan_to_num(row["train_mse"], nan=np.inf))

    rows = {space: min(row, old.rows[space], key=training_error) for space, row in new.rows.items()}
    seeds = sorted({*old.meta["seeds"], *new.meta["seeds"]})
    return Probes(new.exact, rows, {**new.meta, "seeds": seeds})


def _record(path: Path, source: dict[str, Any], paper: Scope) -> None:
    """`sources` keeps each pack's provenance for as long as some seed of it is in the tables."""
    before = read_json(path) if path.exists() else {"sources": [], "schedules": {}}
    for key, schedule in before["schedules"].items():
        if schedule != paper.schedules.get(key):
            raise InputError(f"config.yaml no longer has the reference's settings for {key}")
    for earlier in before["sources"]:
        left = {
            k: set(had) - set(source["seeds"].get(k, [])) for k, had in earlier["seeds"].items()
        }
        earlier["seeds"] = {key: sorted(kept) for key, kept in left.items() if kept}
    sources = [each for each in [*before["sources"], source] if each["seeds"]]
    seeds: Seeds = {}
    for key, some in sorted(item for each in sources for item in each["seeds"].items()):
        seeds[key] = sorted(seeds.get(key, []) + some)
    schedules = {key: paper.schedules[key] for key in seeds}
    write_json(path, {"seeds": seeds, "schedules": schedules, "sources": sources})
