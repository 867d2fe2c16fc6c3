# Around the jobs: trials before the first, the warm worker, progress, and a summary at the end.

import logging

from snakemake_interface_logger_plugins.common import LogEvent

from spanbench.workflow.launch import prepare_environment, start_worker
from spanbench.workflow.preflight import preflight
from spanbench.workflow.progress import Progress, failure_summary

prepare_environment(study.config.checkpoint_seconds)

shown = workflow.output_settings
IS_BRIEF = workflow.is_main_process and not (
    shown.dryrun or shown.verbose or shown.printshellcmds or shown.quiet
)


class Watcher(logging.Handler):
    """Follows Snakemake's log. When brief, it also keeps most of that off the screen."""

    worker = progress = None
    failed = {}  # job number -> its log

    def emit(self, record):
        event = getattr(record, "event", None)
        if event == LogEvent.JOB_ERROR and record.log:
            self.failed[record.jobid] = Path(record.log[0])
        elif event == LogEvent.JOB_FINISHED:
            self.failed.pop(record.job_id, None)
        if self.progress and event == LogEvent.JOB_STARTED:
            for number in record.jobs:
                self.progress.start(number)
        elif self.progress and event == LogEvent.JOB_FINISHED:
            self.progress.finish(record.job_id)

    def lets_through(self, record):
        text = record.getMessage()
        if record.levelno < logging.WARNING:
            return not self.progress and text.startswith(("Nothing to be done", "Unlocked"))
        is_of_a_job = getattr(record, "event", None) == LogEvent.JOB_ERROR
        repeats = ("non-zero exit status", "job execution failed", "At least one job did not")
        return not (is_of_a_job or any(words in text for words in repeats))

    def end(self):
        if self.progress:
            self.progress.close()
        if self.worker:
            self.worker.communicate()  # closes its input, and waits


watcher = Watcher()
for handler in logger.handlers:
    if IS_BRIEF and handler.name == "DefaultStreamHandler":
        handler.addFilter(watcher.lets_through)
logger.addHandler(watcher)


onstart:
    os.environ["SPANBENCH_KEEP"] = "1" if keeps() else ""
    dag = workflow.dag
    waiting = {dag.jobid(each): job for each in dag.needrun_jobs() if (job := job_of(each))}
    if not workflow.touch:
        watcher.worker = start_worker()
        checked(lambda todo: preflight(study, todo, local=workflow.local_exec))(
            [*waiting.values()]
        )
    waiting = {number: job for number, job in waiting.items() if job.outputs}
    watcher.progress = Progress(waiting) if IS_BRIEF and waiting else None


onsuccess:
    watcher.end()
    report = Path(OUT, "report.html")
    if any(str(report) in scheduled.output for scheduled in workflow.dag.jobs):
        print(f"The report is {report}", file=sys.stderr)


onerror:
    watcher.end()
    if watcher.failed:
        print(failure_summary(list(watcher.failed.values())), file=sys.stderr)
