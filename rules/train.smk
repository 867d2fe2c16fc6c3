# Training: one job per (model, train set, seed). Only networks ask for a GPU.

from spanbench.bench.workflow.resources import megabytes, minutes

RUN = "{experiment}/{model}/{space}/seed{seed}"
GPU = int(study.config.device == "cuda")


def train_set(w):
    return study.train_set(w.experiment, w.space, w.seed)


def training_job(script, sets=1):
    return call(lambda w: jobs.training(study, script, w.experiment, w.model, int(w.seed), sets))


def trained_by(rule):
    return [name for name, entry in study.entries.items() if entry.kind.rule == rule]


def request(estimate, is_stack=False):
    """Each retry doubles the request."""
    return lambda w, attempt: estimate(study, w.experiment, w.model, is_stack) * 2 ** (attempt - 1)


def gpus(model, usual):
    declared = study.entries[model].resources.gpu
    return usual if declared is None else declared


rule train_network:
    input:
        data=train_set,
    output:
        f"{OUT}/runs/{RUN}.npz",
    log:
        f"{OUT}/logs/runs/{RUN}.log",
    wildcard_constraints:
        model=one_of(trained_by("train_network")),
    threads: lambda w: study.entries[w.model].resources.threads
    resources:
        mem_mb=request(megabytes),
        runtime=request(minutes),
        gpu=lambda w: gpus(w.model, GPU),
    params:
        job=training_job("train"),
    shell:
        LOGGED


use rule train_network as train_light with:
    wildcard_constraints:
        model=one_of(trained_by("train_light")),
    resources:
        mem_mb=request(megabytes),
        runtime=request(minutes),
        gpu=lambda w: gpus(w.model, 0),


use rule train_light as fit with:
    wildcard_constraints:
        model=one_of(trained_by("fit")),
    params:
        job=training_job("fit"),


use rule fit as train_pinn with:
    wildcard_constraints:
        model=one_of(trained_by("train_pinn")),


# A user's `fit` returns an object that we cannot store, so its job stores predictions.
use rule fit as fit_own with:
    input:
        data=train_set,
        tests=lambda w: all_test_sets(w.experiment),
    wildcard_constraints:
        model=one_of(trained_by("fit_own")),
    params:
        job=training_job("fit_own"),


# With `stacked`, one job writes the same files for all train sets of a (model, seed).
for name, like in [("train_stack", "poisson"), ("train_stack_2d", "poisson2d")]:
    spaces = study.experiments[like].spaces
    alike = [
        key
        for key, each in study.experiments.items()
        if each.recipe and key not in study.boards and study.trained_on(key, "linear") == spaces
    ]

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
        wildcard_constraints:
            experiment=one_of(alike if study.config.stacked else []),
            model=one_of([m for m in trained_by("train_network") if m not in study.own]),
        threads: 1
        resources:
            mem_mb=request(megabytes, is_stack=True),
            runtime=request(minutes, is_stack=True),
            gpu=GPU,
        params:
            job=training_job("train", len(spaces)),
        shell:
            LOGGED


ruleorder: train_stack > train_stack_2d > train_network
