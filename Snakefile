# spanbench: does a model learn the physics, or the span of its training data?
#
# data -> one training job per (model, train set, seed) -> cross-evaluation -> figures and claims

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

HERE = Path(workflow.basedir).resolve()
if (HERE / "src").is_dir():
    sys.path.insert(0, str(HERE / "src"))


configfile: str(HERE / "config.yaml")


if Path.cwd() != HERE and Path("config.yaml").exists():

    configfile: "config.yaml"


include: "rules/common.smk"
include: "rules/data.smk"
include: "rules/train.smk"
include: "rules/evaluate.smk"
include: "rules/theory.smk"
include: "rules/figures.smk"
include: "rules/report.smk"
include: "rules/reference.smk"


rule all:
    """Every table, figure and claim, and the report."""
    default_target: True
    input:
        rules.report_page.output,
        outputs.all_tables(),
        outputs.figure_files(outputs.figures),
        SCORECARDS,
