"""Merge one pack's tables into a folder of reference results."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spanbench.bench.experiments.probes import Probes, read_probes, write_probes
from spanbench.bench.paper.contents import FIGURES, packed
from spanbench.bench.paper.reference.packs import unpack
from spanbench.bench.paper.reference.rows import drop_rows, merge_rows, row_files
from spanbench.bench.paper.reference.scope import Scope
from spanbench.data.storage import read_json, write_json
from spanbench.data.tables import read_table, write_table
from spanbench.errors import InputError
from spanbench.measures.table import read_cross_table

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
    if parts[0] in ("tables", "losses", "green", "remedy"):
        return f"{parts[1]}/{parts[2]}"
    if parts[0] == "parameters":
        return "/".join(["poisson", *parts[1:]][-2:])
    return _SEEDLESS.get(name)


def merge_pack(
    pack: Path, scratch: Path, reference: Path, paper: Scope, reduced: list[str]
) -> None:
    """Copy into `reference` the pack's results that are at the paper's schedule.

    Results with fewer steps are taken only if `reduced` names them. New seeds join the published
    ones, the same seeds replace them, and a longer schedule replaces a shorter one.
    """
    allowed = paper.names(packed(paper.outputs, FIGURES, paper.readings))
    single = [name for key in paper.schedules for name in row_files(key)]
    manifest, names = unpack(pack, scratch, allowed + single)
    if manifest["schedules"] or "rows" not in manifest:
        names = [name for name in names if name in allowed]
        _merge_heatmaps(pack, manifest, {n: scratch / n for n in names}, reference, paper, reduced)
    for key, schedule in manifest.get("rows", {}).items():
        published = _published(reference)["schedules"]
        if _is_papers(key, published.get(key, {"steps": 0}), paper, False):
            print(f"{pack}: left out, since its whole heatmap is published: {key}")
            continue
        if not _is_papers(key, schedule, paper, False) or not {*row_files(key)} <= {*names}:
            raise InputError(f"{pack} has no whole rows of {key} at the paper's full schedule")
        if f"poisson/{key.split('/')[-1]}" not in published:
            raise InputError(f"{pack}: the rows of {key} have no published heatmap to stand beside")
        merge_rows(key, scratch, reference, {"schedule": schedule, **manifest["provenance"]})


def _merge_heatmaps(
    pack: Path,
    manifest: dict[str, Any],
    files: dict[str, Path],
    reference: Path,
    paper: Scope,
    reduced: list[str],
) -> None:
    config, schedules = manifest["provenance"]["config"], manifest["schedules"]
    other = {key for key, value in paper.extent.items() if config[key] != value}
    path, before = reference / "provenance.json", _published(reference)
    taken = {
        key: schedule
        for key, schedule in schedules.items()
        if _is_papers(key, schedule, paper, key in reduced)
        and schedule["steps"] >= before["schedules"].get(key, schedule)["steps"]
        and not ("order_2d" in other and key.startswith("poisson2d/"))
    }
    if not taken or "spaces" in other:
        raise InputError(f"{pack} has no model at the paper's full schedule on the paper's spaces")
    if short := sorted(set(schedules) - set(taken)):
        print(f"{pack}: left out, not at the paper's schedule: {', '.join(short)}")
    for key in taken:
        if _is_papers(key, taken[key], paper, False):
            drop_rows(key, reference)  # the whole heatmap has them now
        if before["schedules"].get(key, taken[key])["steps"] < taken[key]["steps"]:
            _forget(key, before, reference)

    partial = {"order_2d": "spans/2d.csv", "sweep_limit": "sweeps/stencils.csv"}
    seeds: Seeds = {}
    for name in sorted(set(files) - {partial[key] for key in other}):
        whose, source, target = owner(name), files[name], reference / name
        if whose and whose not in taken:
            continue
        if whose and name.startswith(("tables/", "losses/", "parameters/")):
            seeds[whose] = _merge_table(source, target, name.startswith("tables/"))
        elif name.startswith("green/") and target.exists():
            write_probes(target, _best_probes(read_probes(target), read_probes(source)))
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, target)
    source_record = {key: value for key, value in manifest["provenance"].items() if key != "runs"}
    _record(path, before, {"seeds": seeds, **source_record}, before["schedules"] | taken, paper)


def _published(reference: Path) -> dict[str, Any]:
    path = reference / "provenance.json"
    return read_json(path) if path.exists() else {"sources": [], "schedules": {}}


def _is_papers(key: str, schedule: dict[str, Any], paper: Scope, may_be_shorter: bool) -> bool:
    full = paper.schedules.get(key, {})
    is_shorter = may_be_shorter and schedule["steps"] < full.get("steps", 0)
    return full == schedule | ({"steps": full["steps"]} if is_shorter else {})


def _forget(key: str, provenance: dict[str, Any], reference: Path) -> None:
    for file in sorted(filter(Path.is_file, reference.rglob("*"))):
        if owner(file.relative_to(reference).as_posix()) == key:
            file.unlink()
    for source in provenance["sources"]:
        source["seeds"].pop(key, None)


def _merge_table(source: Path, target: Path, is_cross: bool) -> list[int]:
    new = read_cross_table(source) if is_cross else read_table(source)
    old = read_table(target) if target.exists() else new
    joined = pd.concat([old[~old.seed.isin(new.seed)], new])
    # Five digits keep the whole study small. A parameter's error lies in its last digits.
    write_table(target, joined.sort_values("seed", kind="stable"), "%.4e" if is_cross else None)
    return sorted(map(int, new.seed.unique()))


def _best_probes(old: Probes, new: Probes) -> Probes:
    if set(old.meta["seeds"]) <= set(new.meta["seeds"]):
        return new

    def training_error(row: dict[str, np.ndarray]) -> float:
        return float(np.nan_to_num(row.get("loss", row["train_mse"]), nan=np.inf))

    rows = {space: min(row, old.rows[space], key=training_error) for space, row in new.rows.items()}
    seeds = sorted({*old.meta["seeds"], *new.meta["seeds"]})
    return Probes(new.exact, rows, {**new.meta, "seeds": seeds})


def _record(
    path: Path,
    before: dict[str, Any],
    new: dict[str, Any],
    schedules: dict[str, Any],
    paper: Scope,
) -> None:
    """`sources` keeps each pack's provenance for as long as some seed of it is in the tables.

    A source that trained its seeds on only some of the train sets lists those as `spaces`.
    """
    for key, schedule in schedules.items():
        if not _is_papers(key, schedule, paper, True):
            raise InputError(f"config.yaml no longer has the reference's settings for {key}")
    for earlier in before["sources"]:
        left = {k: set(had) - set(new["seeds"].get(k, [])) for k, had in earlier["seeds"].items()}
        earlier["seeds"] = {key: sorted(kept) for key, kept in left.items() if kept}
    sources = [each for each in [*before["sources"], new] if each["seeds"]]
    seeds: Seeds = {}
    for key, some in sorted(item for each in sources for item in each["seeds"].items()):
        seeds[key] = sorted({*seeds.get(key, []), *some})
    schedules = {key: schedules[key] for key in seeds}
    write_json(path, {"seeds": seeds, "schedules": schedules, "sources": sources})
