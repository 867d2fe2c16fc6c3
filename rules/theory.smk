# The theorems, computed, and Appendix D's sweeps over grids. Each makes its own data.

from spanbench.problems.spaces import PAPER_SPACES


use rule local_job as stencil_theory with:
    output:
        OUT + "/theory/stencils.csv",
    log:
        OUT + "/logs/theory/stencils.log",
    params:
        job=call(
            lambda w: jobs.stored(jobs.job("theory.stencil_theory", n_grid=study.config.n_grid))
        ),


use rule local_job as projection_theory with:
    output:
        OUT + "/theory/matrices.npz",
        OUT + "/theory/descent.csv",
    log:
        OUT + "/logs/theory/projection.log",
    params:
        job=call(
            lambda w: jobs.theory(
                study, "theory.projection_theory", spaces=outputs.spaces(PAPER_SPACES)
            )
        ),


use rule local_job as weight_sweep with:
    output:
        OUT + "/sweeps/weights.npz",
    log:
        OUT + "/logs/sweeps/weights.log",
    params:
        job=call(lambda w: jobs.theory(study, "theory.weights", ["linear"])),


use rule local_job as stencil_sweep with:
    output:
        OUT + "/sweeps/stencils.csv",
    log:
        OUT + "/logs/sweeps/stencils.log",
    params:
        job=call(
            lambda w: jobs.theory(
                study, "theory.stencils", ["fd", "fd4"], finest=study.config.sweep_limit
            )
        ),
