# All that reaches into Snakemake, for want of a hook or a setting. pyproject.toml pins its version,
# and tests/bench/workflow/test_internals.py fails when one of these parts has changed.

from functools import cache

from snakemake.dag import DAG
from snakemake.io import _IOFile
from snakemake.settings.enums import RerunTrigger

from spanbench.bench.workflow.job import Job
from spanbench.bench.workflow.upgrades import files_to_remake


@cache
def keeps():
    """Whether `--rerun-triggers mtime` was given. That is not yet known as this file is read."""
    return workflow.rerun_triggers == {RerunTrigger.MTIME}


def job_of(scheduled):
    """None for a rule that only names a target."""
    arguments = scheduled.params.get("job")
    return Job.from_arguments(arguments) if arguments else None


def waiting_jobs():
    dag = workflow.dag
    return {dag.jobid(each): job for each in dag.needrun_jobs() if (job := job_of(each))}


def is_executing():
    """As opposed to planning, listing, drawing or unlocking."""
    return workflow.executor_plugin is not None and not workflow.dryrun


def is_a_side_command():
    """Such as --unlock, which has no other way to say what it did."""
    return workflow.executor_plugin is None and workflow.dag is not None


def lift_rate_limit():
    """The limiter spares a cluster's controller. It also adds a timer thread for each job."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


# Snakemake judges a result by dates and by `.snakemake/`, and it forgets a job that failed. So both
# of its tests are switched off, and the files that our fingerprints find stale are marked as forced.
async def is_never_newer(file, time):
    return False


async def update_needrun(dag, create_inventory=False, original=DAG.update_needrun):
    if create_inventory:  # the first of several calls
        checked(force_stale_files)(dag)
    await original(dag)
    if create_inventory and is_executing() and not len(dag) and IS_BRIEF:
        print("Nothing to be done: all that was asked for is up to date.", file=sys.stderr)


def force_stale_files(dag):
    if workflow.touch:
        raise InputError(
            "--touch would do nothing, since dates play no part here. To keep stored runs, add "
            "--config after_upgrade=keep, or --rerun-triggers mtime"
        )
    ordered = [each for level in dag.toposorted() for each in level if each.output]
    forced = [each for each in ordered if each.rule in dag.forcerules]
    stale = files_to_remake(
        [job_of(each) for each in ordered],
        set(map(Path, dag.forcefiles.union(*(each.output for each in forced)))),
        after_upgrade=study.config.after_upgrade,
        keeps_all=keeps(),
        is_dry=not is_executing(),
    )
    dag.forcefiles.update(map(str, stale))
    workflow.dag_settings.rerun_triggers = frozenset()


if workflow.is_main_process:  # a cluster's node runs what it is told to
    DAG.update_needrun, _IOFile.is_newer = update_needrun, is_never_newer
