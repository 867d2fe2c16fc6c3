# Training: one job per (model, train set, seed). Only networks ask for a GPU.

RUN = "{experiment}/{model}/{space}/seed{seed}"
GPU = int(study.config.device == "cuda")
CPU_ONLY = dict(mem_mb=memory(study), runtime=minutes(study), gpu=0)


def train_set(w):
    return study.train_set(w.experiment, w.space, w.seed)


def training_job(script):
    return lambda w: study.training_job(script, w.experiment, w.model, w.seed)


rule train_network:
    input:
        data=train_set,
    output:
        f"{OUT}/runs/{RUN}.npz",
    log:
        f"{OUT}/logs/runs/{RUN}.log",
    benchmark:
        f"{OUT}/benchmarks/runs/{RUN}.tsv"
    wildcard_constraints:
        model=one_of(study.models_of_kind("network")),
    threads: 1
    resources:
        mem_mb=memory(study),
        runtime=minutes(study),
        gpu=GPU,
    params:
        job=training_job("train"),
    shell:
        command("train", "data")


use rule train_network as train_light with:
    wildcard_constraints:
        model=one_of(study.models_of_kind("light")),
    resources:
        **CPU_ONLY,


rule fit:
    input:
        data=train_set,
    output:
        f"{OUT}/runs/{RUN}.npz",
    log:
        f"{OUT}/logs/runs/{RUN}.log",
    benchmark:
        f"{OUT}/benchmarks/runs/{RUN}.tsv"
    wildcard_constraints:
        model=one_of(study.models_of_kind("fit")),
    threads: 1
    resources:
        **CPU_ONLY,
    params:
        job=training_job("fit"),
    shell:
        command("fit", "data")


use rule fit as train_pinn with:
    wildcard_constraints:
        model=one_of(study.models_of_kind("pinn")),


# A user's `fit` returns an object that we cannot store, so its job stores predictions.
rule fit_own:
    input:
        data=train_set,
        tests=lambda w: study.test_sets(w.experiment),
    output:
        f"{OUT}/runs/{RUN}.npz",
    log:
        f"{OUT}/logs/runs/{RUN}.log",
    benchmark:
        f"{OUT}/benchmarks/runs/{RUN}.tsv"
    wildcard_constraints:
        model=one_of(study.models_of_kind("own_fit")),
    threads: 1
    resources:
        **CPU_ONLY,
    params:
        job=training_job("fit_own"),
    shell:
        command("fit_own", "data", "tests")


# These take seconds, less than a cluster's queue would add.
localrules:
    fit,
    train_light,


# With `stacked`, one job writes the same files for all train sets of a (model, seed).
for name, like in [("train_stack", "poisson"), ("train_stack_2d", "poisson2d")]:
    spaces = study.experiments[like].spaces

    rule:
        name:
            name
        input:
            data=lambda w, spaces=spaces: [
                study.train_set(w.experiment, space, w.seed) for space in spaces
            ],
        output:
            [f"{OUT}/runs/{RUN}.npz".replace("{space}", space) for space in spaces],
        log:
            OUT + "/logs/runs/{experiment}/{model}/seed{seed}.log",
        benchmark:
            OUT + "/benchmarks/runs/{experiment}/{model}/seed{seed}.tsv"
        wildcard_constraints:
            experiment=one_of(study.stacked_experiments(spaces)),
            model=one_of([m for m in study.models_of_kind("network") if not study.is_own(m)]),
        threads: 1
        resources:
            mem_mb=memory(study, stack=True),
            runtime=minutes(study, stack=True),
            gpu=GPU,
        params:
            job=training_job("train"),
        shell:
            command("train", "data")


ruleorder: train_stack > train_stack_2d > train_network
