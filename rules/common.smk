# Check the config, and name what all rules share.

from spanbench.errors import InputError
from spanbench.workflow import jobs
from spanbench.workflow.config import refuse_repeated_blocks
from spanbench.workflow.launch import command, failure_summary, one_of, prepare_environment
from spanbench.workflow.outputs import CURED, ROWS, Outputs
from spanbench.workflow.preflight import preflight
from spanbench.workflow.resources import memory, minutes
from spanbench.workflow.study import Study, job

try:
    for file in workflow.configfiles:
        refuse_repeated_blocks(Path(file))
    study = Study(config)
except (InputError, OSError) as error:
    sys.exit(f"error: {error}")

prepare_environment(study.config.checkpoint_seconds)
PYTHON, SCRIPTS, OUT = sys.executable, str(HERE / "scripts"), study.root
outputs = Outputs(study)


onstart:
    try:
        preflight(study, local=workflow.local_exec)
    except InputError as error:
        sys.exit(f"error: {error}")


onerror:
    print(failure_summary(log), file=sys.stderr)


wildcard_constraints:
    experiment=one_of(list(study.experiments)),
    model=one_of(list(study.config.models)),
    space=r"[\w.]+",
    seed=r"\d+",
