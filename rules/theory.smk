# The theorems, computed, and Appendix D's sweeps over grids. Each makes its own data.

from spanbench.problems.spaces import PAPER_SPACES


rule stencil_theory:
    output:
        OUT + "/theory/stencils.csv",
    log:
        OUT + "/logs/theory/stencils.log",
    localrule: True
    params:
        job=call(lambda w: jobs.stored(jobs.job("stencil_theory", n_grid=study.config.n_grid))),
    shell:
        LOGGED


rule projection_theory:
    output:
        OUT + "/theory/matrices.npz",
        OUT + "/theory/descent.csv",
    log:
        OUT + "/logs/theory/projection.log",
    localrule: True
    params:
        job=call(
            lambda w: jobs.theory(study, "projection_theory", spaces=outputs.spaces(PAPER_SPACES))
        ),
    shell:
        LOGGED


rule weight_sweep:
    output:
        OUT + "/sweeps/weights.npz",
    log:
        OUT + "/logs/sweeps/weights.log",
    localrule: True
    params:
        job=call(lambda w: jobs.theory(study, "weight_sweep", ["linear"])),
    shell:
        LOGGED


rule stencil_sweep:
    output:
        OUT + "/sweeps/stencils.csv",
    log:
        OUT + "/logs/sweeps/stencils.log",
    localrule: True
    params:
        job=call(
            lambda w: jobs.theory(
                study, "stencil_sweep", ["fd", "fd4"], finest=study.config.sweep_limit
            )
        ),
    shell:
        LOGGED
