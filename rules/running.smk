# Around the jobs: trials before the first, the warm worker, progress, and a summary at the end.

import logging
import signal

from snakemake_interface_logger_plugins.common import LogEvent

from spanbench.bench.workflow.launch import prepare_environment, start_worker
from spanbench.bench.workflow.preflight import preflight
from spanbench.bench.workflow.progress import Progress, failure_summary

prepare_environment(study.config.checkpoint_seconds)

shown = workflow.output_settings
IS_BRIEF = workflow.is_main_process and not (
    shown.dryrun or shown.verbose or shown.printshellcmds or shown.quiet
)


class Watcher(logging.Handler):
    """Follows the events in Snakemake's log, as a logger plugin would, but knows the jobs too."""

    worker = progress = None
    is_interrupted = False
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
        """To the screen, when brief. The progress bar and the summary stand for the rest."""
        event = getattr(record, "event", None)
        if record.levelno < logging.WARNING:
            return event is None and is_a_side_command()
        if event == LogEvent.ERROR:  # a failed command is a RuleException
            return not (self.progress and getattr(record, "exception", "") == "RuleException")
        is_last_word = self.failed and record.levelno == logging.ERROR
        return not (event == LogEvent.JOB_ERROR or is_last_word)

    def interrupt(self, *_):
        self.is_interrupted = True
        raise KeyboardInterrupt

    def end(self):
        if self.progress:
            self.progress.close()
        if self.worker:
            self.worker.communicate()  # closes its input, and waits


watcher = Watcher()
for handler in logger.handlers:
    if IS_BRIEF and getattr(handler, "stream", None) in (sys.stdout, sys.stderr):
        handler.addFilter(watcher.lets_through)
logger.addHandler(watcher)


onstart:
    os.environ["SPANBENCH_KEEP"] = "1" if keeps() else ""
    lift_rate_limit()
    waiting = waiting_jobs()
    watcher.worker = start_worker()
    checked(lambda todo: preflight(study, todo, local=workflow.local_exec))([*waiting.values()])
    waiting = {number: job for number, job in waiting.items() if job.outputs}
    watcher.progress = Progress(waiting) if IS_BRIEF and waiting else None
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, watcher.interrupt)


onsuccess:
    watcher.end()
    report = Path(OUT, "report.html")
    if any(str(report) in scheduled.output for scheduled in workflow.dag.jobs):
        print(f"The report is {report}", file=sys.stderr)


onerror:
    watcher.end()
    if watcher.is_interrupted:
        print(
            "Interrupted. Finished runs are kept: repeat the command to go on.", file=sys.stderr
        )
        sys.exit(130)
    if watcher.failed:
        sys.exit(failure_summary(list(watcher.failed.values())))
