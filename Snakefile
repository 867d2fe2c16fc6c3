# spanbench: does a model learn the physics, or the span of its training data?
#
# data -> one training job per (model, train set, seed) -> cross-evaluation -> figures and claims

import atexit
import gc
import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# Planning makes many objects that all stay alive, so the collector would walk them in vain.
gc.set_threshold(2_000_000)
atexit.register(gc.freeze)

HERE = Path(workflow.basedir).resolve()
if (HERE / "src").is_dir():
    sys.path.insert(0, str(HERE / "src"))


include: "rules/common.smk"
include: "rules/internals.smk"
include: "rules/running.smk"
include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/mending.smk"
include: "rules/theory.smk"
include: "rules/figures.smk"
include: "rules/report.smk"
include: "rules/leaderboard.smk"
include: "rules/reference.smk"


rule all:
    """Every table, figure and claim, and the report."""
    default_target: True
    input:
        rules.report_page.output,
        checked(all_tables),
        checked(all_figures),
        checked(scorecards),


# Only training that takes a while goes to a cluster's queue. All else runs where Snakemake runs.
QUEUED = ("train_network", "train_pinn", "fit_own", "train_stack", "train_stack_2d")
workflow.localrules(*(each.name for each in workflow.rules if each.name not in QUEUED))
