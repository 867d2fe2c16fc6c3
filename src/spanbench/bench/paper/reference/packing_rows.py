"""Score the finished runs in a folder, however few, and pack them for `publish`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spanbench.bench.experiments.cross_evaluation import evaluate, probe_best
from spanbench.bench.experiments.probes import write_probes
from spanbench.bench.paper import contents
from spanbench.bench.paper.reference.packs import write_pack
from spanbench.bench.paper.reference.rows import row_files
from spanbench.bench.paper.reference.scope import Scope
from spanbench.bench.reports.comparable import differences
from spanbench.bench.training.runs import Run, read_run
from spanbench.data.tables import write_table
from spanbench.errors import InputError
from spanbench.measures.table import COLUMNS
from spanbench.problems.generate import generate


def pack_rows(results: Path, pack: Path, paper: Scope, provenance: dict[str, Any]) -> None:
    """`results` is a folder such as results/paper. Nothing in it is trained or changed."""
    spaces = paper.config["spaces"]
    manifest: dict[str, Any] = {"rows": {}, "schedules": {}}
    with TemporaryDirectory() as folder:
        for experiment in ("poisson", *paper.readings):
            for model in paper.outputs.models(experiment, contents.PROBED):
                key = f"{experiment}/{model}"
                files = [results / "runs" / key / space / "seed0.npz" for space in spaces]
                runs = [_checked(file, paper.schedules[key]) for file in files if file.exists()]
                if runs:
                    _score(runs, experiment, Path(folder), paper)
                    manifest["rows"][key] = paper.schedules[key]
                    print(f"{key}: {', '.join(run.space for run in runs)}")
        written = sorted(filter(Path.is_file, Path(folder).rglob("*")))
        if not written:
            raise InputError(
                f"{results}/runs has no finished seed 0 of {', '.join(contents.PROBED)}"
            )
        manifest["provenance"] = provenance | {"config": paper.extent}
        write_pack(pack, Path(folder), written, manifest)
    print(f"Wrote {pack}")


def _checked(file: Path, schedule: dict[str, Any]) -> Run:
    """The run, if the settings stored in it are the paper's."""
    run = read_run(file)
    stored = run.spec.schedule() | run.data.get("physics", {})
    stored |= {"train_count": run.data.get("count"), "test_count": schedule["test_count"]}
    if reason := differences(stored, schedule):
        raise InputError(f"{file} is not at the paper's schedule ({reason}); move it away")
    return run


def _score(runs: list[Run], experiment: str, folder: Path, paper: Scope) -> None:
    """The test sets are made again here: their random streams follow from their names."""
    planned, model = paper.outputs.experiments[experiment], runs[0].spec.name
    assert planned.recipe is not None
    tests = {
        space: generate(planned.recipe, space, role="test", seed=0, count=planned.test_count)
        for space in planned.spaces
    }
    table = evaluate(runs, list(tests.values()))[COLUMNS]
    probes = probe_best(runs, [tests[run.space] for run in runs], tests["fem"])
    table_name, probes_name = row_files(f"{experiment}/{model}")
    write_table(folder / table_name, table)
    write_probes(folder / probes_name, probes)
