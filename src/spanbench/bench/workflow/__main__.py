"""Run as a module with a job, this runs that job. With `--serve FD` it is the worker."""

import gc
import os
import sys

from spanbench.calling import watching


def main(arguments: list[str]) -> int:
    # A new process is mostly imports, and the collector spends a third of those, and a second at
    # exit, walking modules that are all alive.
    gc.set_threshold(200_000)
    watching.start()  # before any other module of ours is imported
    del sys.argv[1:]
    from spanbench.bench.workflow import runner, worker
    from spanbench.bench.workflow.job import Job

    if arguments[0] == "--serve":
        return worker.serve(int(arguments[1]))
    job = Job.from_arguments(arguments)
    if not job.sees_gpu:  # or torch's optimizers would take memory on it
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    code = runner.run(job)
    gc.freeze()
    return code


sys.exit(main(sys.argv[1:]))
