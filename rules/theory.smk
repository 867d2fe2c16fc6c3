# The theorems, computed, and Appendix D's sweeps over grids. Each makes its own data.


rule stencil_theory:
    output:
        OUT + "/theory/stencils.csv",
    log:
        OUT + "/logs/theory/stencils.log",
    benchmark:
        OUT + "/benchmarks/theory/stencils.tsv"
    localrule: True
    params:
        job=job("stencil_theory", dict(n_grid=study.config.n_grid)),
    shell:
        command("stencil_theory")


rule projection_theory:
    output:
        OUT + "/theory/matrices.npz",
        OUT + "/theory/descent.csv",
    log:
        OUT + "/logs/theory/projection.log",
    benchmark:
        OUT + "/benchmarks/theory/projection.tsv"
    localrule: True
    params:
        job=jobs.theory_job(study, "projection_theory", spaces=outputs.paper_spaces),
    shell:
        command("projection_theory")


rule weight_sweep:
    output:
        OUT + "/sweeps/weights.npz",
    log:
        OUT + "/logs/sweeps/weights.log",
    benchmark:
        OUT + "/benchmarks/sweeps/weights.tsv"
    localrule: True
    params:
        job=jobs.theory_job(
            study, "weight_sweep", ["linear"], model=study.model_settings("poisson", "linear", 0)
        ),
    shell:
        command("weight_sweep")


rule stencil_sweep:
    output:
        OUT + "/sweeps/stencils.csv",
    log:
        OUT + "/logs/sweeps/stencils.log",
    benchmark:
        OUT + "/benchmarks/sweeps/stencils.tsv"
    localrule: True
    params:
        job=jobs.theory_job(study, "stencil_sweep", ["fd", "fd4"], finest=study.config.sweep_limit),
    shell:
        command("stencil_sweep")
