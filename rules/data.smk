# Datasets: a train set per (experiment, space, seed), and a held-out test set per space.


def operators(w):
    is_needed = w.experiment.removesuffix("-board") in study.two_point
    grids = {"", w.part.partition("-n")[2]} if is_needed else ()
    return [study.operator(w.experiment, grid) for grid in sorted(grids)]


rule dataset:
    input:
        operator=operators,
    output:
        OUT + "/data/{experiment}/{space}/{part}.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/{part}.log",
    wildcard_constraints:
        experiment=one_of(set(study.experiments) - {*study.config.datasets, *study.remedies}),
        part=r"test(-a[\d.e+-]+|-n\d+)?|train\d+",
    localrule: True
    params:
        job=call(lambda w: jobs.dataset(study, w.experiment, w.space, w.part)),
    shell:
        LOGGED


rule equation:
    output:
        OUT + "/data/{experiment}/operator{grid,\\d*}.npz",
    log:
        OUT + "/logs/data/{experiment}/operator{grid}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.equation(study, w.experiment, w.grid)),
    shell:
        LOGGED


rule measured:
    input:
        file=lambda w: study.experiments[w.experiment].files[w.space],
        beside=lambda w: study.experiments[w.experiment].beside,
    output:
        OUT + "/data/{experiment}/{space}/train.npz",
        OUT + "/data/{experiment}/{space}/test.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/measured.log",
    wildcard_constraints:
        experiment=one_of(study.config.datasets),
    localrule: True
    params:
        job=call(lambda w: jobs.measured(study, w.experiment, w.space)),
    shell:
        LOGGED
