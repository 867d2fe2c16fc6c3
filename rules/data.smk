# Datasets: a train set per (experiment, space, seed), and a held-out test set per space.


rule dataset:
    input:
        lambda w: study.operator(w.experiment) if w.experiment in study.config.equations else [],
    output:
        OUT + "/data/{experiment}/{space}/{part}.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/{part}.log",
    benchmark:
        OUT + "/benchmarks/data/{experiment}/{space}/{part}.tsv"
    wildcard_constraints:
        experiment=one_of([name for name, planned in study.experiments.items() if planned.recipe]),
        part=r"test|train\d+",
    localrule: True
    params:
        job=lambda w: study.dataset_job(w.experiment, w.space, w.part),
    shell:
        command("dataset")


rule equation:
    output:
        OUT + "/data/{experiment}/operator.npz",
    log:
        OUT + "/logs/data/{experiment}/operator.log",
    benchmark:
        OUT + "/benchmarks/data/{experiment}/operator.tsv"
    localrule: True
    params:
        job=lambda w: job("equation", study.equation(w.experiment)),
    shell:
        command("equation")


rule measured:
    input:
        file=lambda w: study.measured_file(w.experiment, w.space),
    output:
        OUT + "/data/{experiment}/{space}/train.npz",
        OUT + "/data/{experiment}/{space}/test.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/measured.log",
    benchmark:
        OUT + "/benchmarks/data/{experiment}/{space}/measured.tsv"
    wildcard_constraints:
        experiment=one_of(list(study.config.datasets)),
    localrule: True
    params:
        job=lambda w: job("measured", dict(space=w.space, keys=study.measured_keys(w.experiment))),
    shell:
        command("measured", "file")
