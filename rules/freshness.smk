# Whether a result is current is decided from its fingerprint (workflow/fingerprints.py).
#
# Snakemake has no hook for this. It decides from timestamps and from `.snakemake/`, and it forgets
# a job that failed. So its two tests are switched off here, and stale files are marked as forced.
# pyproject.toml pins the versions on which tests/test_stale.py has passed.

from functools import cache

from snakemake.dag import DAG
from snakemake.io import _IOFile
from snakemake.settings.enums import RerunTrigger

from spanbench.workflow.fingerprints import Checker
from spanbench.workflow.job import Job


@cache
def keeps():
    """Whether `--rerun-triggers mtime` was given. That is not yet known as this file is read."""
    return workflow.rerun_triggers == {RerunTrigger.MTIME}


def job_of(scheduled):
    """None for a rule that only names a target."""
    arguments = scheduled.params.get("job")
    return Job.from_arguments(arguments) if arguments else None


async def is_never_newer(file, time):
    return False


async def update_needrun(dag, *arguments, original=DAG.update_needrun, **options):
    if not hasattr(dag, "has_checked_fingerprints"):
        dag.has_checked_fingerprints = True
        checker = Checker(keeps())
        dag.workflow.dag_settings.rerun_triggers = frozenset()
        for scheduled in dag.jobs:
            if any(map(os.path.exists, scheduled.output)) and checker.is_stale(job_of(scheduled)):
                dag.forcefiles.update(scheduled.output)
        if checker.unvouched and not keeps():
            print(
                f"{checker.unvouched} stored dataset(s) and run(s) have no fingerprint, and will be "
                "made again. To keep them as they are, add --rerun-triggers mtime.",
                file=sys.stderr,
            )
    await original(dag, *arguments, **options)


if workflow.is_main_process:  # a cluster's node runs what it is told to
    DAG.update_needrun, _IOFile.is_newer = update_needrun, is_never_newer
