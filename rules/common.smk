# Read and check the config, and name what all rules share.

import os
import re

from spanbench.errors import InputError
from spanbench.bench.paper import contents
from spanbench.bench.workflow import jobs
from spanbench.bench.workflow.config_files import gather_config
from spanbench.bench.workflow.launch import CLIENT
from spanbench.bench.workflow.study import Study


def checked(function):
    """Bad input ends the call with one line, where Snakemake would show a traceback."""

    def guarded(argument):
        try:
            return function(argument)
        except (InputError, OSError) as error:
            sys.exit(f"error: {error}")

    return guarded


if sum(word in ("--config", "-C") or word.startswith("--config=") for word in sys.argv) > 1:
    sys.exit("error: Snakemake keeps only the last --config; put all settings after one")

study = checked(lambda files: Study(gather_config(config, files)))(
    [Path(file) for file in workflow.overwrite_configfiles or ()]
)
OUT, outputs = study.root, study.outputs

# Every rule has the same command. Its one parameter, made by `call`, says what to run.
SHOWN = "{CLIENT:q} {params.job:q}"
LOGGED = "SPANBENCH_LOG={log:q} " + SHOWN + " > {log:q} 2>&1"


def call(make):
    """`make(wildcards)` gives a `Job` (workflow/job.py), to which this adds the rule's files."""

    def arguments(wildcards, input, output):
        job = checked(make)(wildcards)
        job.inputs = {
            name: [Path(file) for file in ([files] if isinstance(files, str) else files)]
            for name, files in input.items()
        }
        job.outputs = [Path(file) for file in output]
        return job.to_arguments()

    return arguments


def script(name, **settings):
    """For a job whose settings do not depend on its wildcards."""
    return call(lambda w: jobs.job(name, **settings))


def one_of(names):
    """A wildcard constraint, which matches nothing when there are no names."""
    return "|".join(map(re.escape, names)) or "(?!)"


def all_test_sets(experiment):
    return study.test_sets(experiment, shifts=["", *study.experiments[experiment].shifts])


def all_tables(w):
    return [table for name in study.used for table in outputs.tables(name) + outputs.shifts(name)]


def all_schedules(w):
    """Of the models that have runs. One that learns k alone has none without polynomials."""
    models = {name: [m for m in study.models(name) if study.runs(name, m)] for name in study.used}
    return [file for name in models for file in outputs.schedules(name, models[name])]


wildcard_constraints:
    experiment=one_of(study.experiments),
    model=one_of(study.entries),
    space=r"[\w.+]+",
    seed=r"\d+",


rule local_job:
    """Not a target. Most rules start from this one: they run where Snakemake runs, with a log."""
    shell:
        LOGGED
