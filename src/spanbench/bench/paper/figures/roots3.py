"""Fig. 3 under our reading of the paper, and with polynomials drawn by their roots."""

from functools import partial

from spanbench.bench.paper.experiments import POLYNOMIALS, ROOTS, ROOTS_CAVEAT
from spanbench.bench.paper.figures.fig03 import draw
from spanbench.bench.reports.artifacts import Artifact
from spanbench.bench.reports.outputs import Outputs


def reads(outputs: Outputs) -> list[str]:
    files = outputs.parameters("pinn") + outputs.parameters("pinn", experiment=ROOTS)
    return files if len(files) == 2 else []


FIGURE = Artifact(
    title="Figure 3 under two readings",
    caption=f"The PINN's parameter error. {ROOTS_CAVEAT}",
    reads=reads,
    draw=partial(draw, experiments=("poisson", ROOTS)),
    rows=POLYNOMIALS,
    is_extra=True,
)
