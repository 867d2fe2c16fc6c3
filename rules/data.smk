# Datasets: a train set per (experiment, space, seed), and a held-out test set per space.

from spanbench.problems.recipe import Case


def case_of(w):
    return Case.from_key(w.space, w.part.partition("-")[2])


def operators(w):
    if study.base(w.experiment) not in study.two_point:
        return []
    return [study.operator(w.experiment, n_grid) for n_grid in sorted({0, case_of(w).n_grid})]


use rule local_job as dataset with:
    input:
        operator=operators,
    output:
        OUT + "/data/{experiment}/{space}/{part}.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/{part}.log",
    wildcard_constraints:
        experiment=one_of(set(study.experiments) - {*study.config.datasets, *study.remedies}),
        part=rf"test(-({Case.KEY}))?|train\d+",
    params:
        job=call(lambda w: jobs.dataset(study, w.experiment, case_of(w), w.part)),


use rule local_job as equation with:
    output:
        OUT + "/data/{experiment}/operator{grid,\\d*}.npz",
    log:
        OUT + "/logs/data/{experiment}/operator{grid}.log",
    params:
        job=call(lambda w: jobs.equation(study, w.experiment, w.grid)),


use rule local_job as measured with:
    input:
        file=lambda w: study.experiments[w.experiment].files.paths[w.space],
        beside=lambda w: study.experiments[w.experiment].files.beside,
    output:
        OUT + "/data/{experiment}/{space}/train.npz",
        OUT + "/data/{experiment}/{space}/test.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/measured.log",
    wildcard_constraints:
        experiment=one_of(study.config.datasets),
    params:
        job=call(lambda w: jobs.measured(study, w.experiment, w.space)),
