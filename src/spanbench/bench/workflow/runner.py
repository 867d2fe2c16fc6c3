"""Run one job in this process, check that nothing changed under it, and leave its fingerprint.

On failure, the last line of the output says why.
"""

import json
import os
import resource
import sys
import time
import traceback
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from spanbench.bench.training.leftovers import refuse_rewritten_files
from spanbench.bench.workflow import fingerprints
from spanbench.bench.workflow.code import code_file, script_file
from spanbench.bench.workflow.fingerprints import Digests
from spanbench.bench.workflow.job import Job
from spanbench.calling import sources
from spanbench.errors import InputError, describe


def run(job: Job) -> int:
    """Run the job's script, and return the exit code."""
    start = time.monotonic()
    try:
        inputs = fingerprints.input_digests(job)
        main, types = load_script(job.script)
        main(**_arguments(job, types, inputs))
        users = sources.users_files()
        if job.kind == "runs" and sources.user_roots:
            refuse_rewritten_files()
        _check_unchanged(job, inputs, users)
        fingerprints.write_fingerprints(job, inputs, users)
        if log := os.environ.get("SPANBENCH_LOG"):
            _write_benchmark(Path(log), time.monotonic() - start)
    except (InputError, OSError) as error:
        print(f"error: {error}")
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        print(f"error: {describe(error)}")
    else:
        return 0
    return 1


@cache
def load_script(script: str) -> tuple[Callable[..., None], dict[str, Any]]:
    """The function that `script` names, and the type of each parameter."""
    namespace: dict[str, Any] = {"__name__": script}
    exec(sources.SourceLoader(script, str(script_file(script))).get_code(script), namespace)
    function = namespace[script.partition(".")[2] or "main"]
    types = get_type_hints(function)
    del types["return"]
    return function, types


def _arguments(job: Job, types: dict[str, Any], inputs: dict[str, Any]) -> dict[str, Any]:
    """The script's arguments, by name: settings, groups of inputs, `output` or `fingerprint`."""
    files = {**job.inputs, "output": job.outputs}
    identity = fingerprints.version_of(job) + fingerprints.recipe_of(job) + json.dumps(inputs)
    settings = {**job.settings, "fingerprint": identity}
    arguments: dict[str, Any] = {}
    for name, kind in types.items():
        if name in files:
            arguments[name] = files[name][0] if kind is Path else files[name]
        else:
            arguments[name] = TypeAdapter(kind).validate_python(settings[name])
    return arguments


def _check_unchanged(job: Job, inputs: Digests, users: Digests) -> None:
    """The code that ran must be the code that was planned, and the files still those it read."""
    expected = [*inputs.items(), *users.items()]
    if not os.environ.get("SPANBENCH_KEEP"):
        for path in job.input_files:
            expected += (fingerprints.read_fingerprint(path) or {}).get("user_files", {}).items()
    # A search may find more by now, because of what the job itself has saved.
    expected = [(name, then) for name, then in set(expected) if not name.startswith(sources.GLOB)]
    changed = [name for name, then in expected if sources.digest(name) != then]
    for name, planned in job.code.items():
        path = code_file(name)
        if (sources.as_read(path.absolute()) or sources.digest(path)) != planned:
            changed.append(str(path))
    if changed:
        name, advice = min(changed), "run the command again"
        if name in users and not name.endswith(".py"):  # we do not see `torch.save` write
            advice += ", or if your code saves it, do that under tempfile.mkdtemp()"
        raise InputError(f"{name} changed while the workflow ran; {advice}")


def _write_benchmark(log: Path, seconds: float) -> None:
    """Write time and memory in Snakemake's columns. It cannot measure the worker's children."""
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    usages = [resource.getrusage(who) for who in whose]
    cpu = sum(usage.ru_utime + usage.ru_stime for usage in usages)
    peak = max(usage.ru_maxrss for usage in usages) / 2 ** (20 if sys.platform == "darwin" else 10)
    row = {"s": f"{seconds:.4f}", "h:m:s": str(timedelta(seconds=int(seconds)))}
    row["max_rss"] = f"{peak:.2f}"
    row |= dict.fromkeys(["max_vms", "max_uss", "max_pss", "io_in", "io_out"], "NA")
    row |= {"mean_load": f"{100 * cpu / seconds:.2f}", "cpu_time": f"{cpu:.2f}"}
    path = Path(*log.parts[:2], "benchmarks", *log.parts[3:]).with_suffix(".tsv")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\t".join(row) + "\n" + "\t".join(row.values()) + "\n")
