# Cross-evaluation on held-out sets, and the other tables that are read off the runs.

from spanbench.paper.experiments import CURED, POLYNOMIALS
from spanbench.workflow.paper_scale import labels


def probed(w):
    return contents.probed_rows(outputs, w.rows, w.experiment)


rule schedule:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model)],
        tests=lambda w: study.test_sets(w.experiment, study.trained_on(w.experiment, w.model)),
    output:
        OUT + "/schedules/{experiment}/{model}.json",
    log:
        OUT + "/logs/schedules/{experiment}/{model}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.schedule(study, w.experiment, w.model)),
    shell:
        LOGGED


rule cross_evaluate:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model, seeds=[w.seed])],
        tests=lambda w: study.test_sets(w.experiment),
    output:
        OUT + "/cross/{experiment}/{model}/seed{seed}.csv",
    log:
        OUT + "/logs/cross/{experiment}/{model}/seed{seed}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.using(study, w.model, "cross_evaluate")),
    shell:
        LOGGED


rule table:
    input:
        seeds=lambda w: expand(
            rules.cross_evaluate.output, seed=study.seeds(w.experiment, w.model), **w
        ),
        schedule=rules.schedule.output,
    output:
        OUT + "/tables/{experiment}/{model}.csv",
    log:
        OUT + "/logs/tables/{experiment}/{model}.log",
    localrule: True
    params:
        job=script("table"),
    shell:
        LOGGED


rule cross_shifted:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model, seeds=[w.seed])],
        tests=lambda w: study.test_sets(w.experiment, shift=w.shift),
        like=lambda w: study.test_sets(w.experiment)[0],
    output:
        OUT + "/cross/{experiment}/{model}/{shift,[an][^/]+}/seed{seed}.csv",
    log:
        OUT + "/logs/cross/{experiment}/{model}/{shift}/seed{seed}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.using(study, w.model, "cross_shifted")),
    shell:
        LOGGED


rule shifts:
    input:
        table=rules.table.output,
        seeds=lambda w: expand(
            rules.cross_evaluate.output, seed=study.seeds(w.experiment, w.model), **w
        ),
        shifted=lambda w: expand(
            rules.cross_shifted.output,
            shift=study.experiments[w.experiment].shifts,
            seed=study.seeds(w.experiment, w.model),
            **w,
        ),
        tests=lambda w: all_test_sets(w.experiment),
    output:
        OUT + "/shifts/{experiment}/{model}.csv",
    log:
        OUT + "/logs/shifts/{experiment}/{model}.log",
    localrule: True
    params:
        job=script("shifts"),
    shell:
        LOGGED


rule green:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model, probed(w))],
        tests=lambda w: study.test_sets(w.experiment, probed(w)),
        hats=lambda w: study.test_sets(w.experiment, ["fem"]),
    output:
        OUT + "/green/{experiment}/{model}/{rows}.npz",
    log:
        OUT + "/logs/green/{experiment}/{model}/{rows}.log",
    wildcard_constraints:
        rows=one_of(["all", "fem", "poly", *contents.FIGURES]),
    localrule: True
    params:
        job=call(lambda w: jobs.using(study, w.model, "green")),
    shell:
        LOGGED


rule losses:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model)],
    output:
        OUT + "/losses/{experiment}/{model}.csv",
    log:
        OUT + "/logs/losses/{experiment}/{model}.log",
    localrule: True
    params:
        job=script("losses"),
    shell:
        LOGGED


def experiment_of(w):
    """Poisson's files lie in the folder itself, and those of another experiment one below."""
    return w.folder.partition("/")[2] or "poisson"


rule parameters:
    input:
        runs=lambda w: [*study.runs(experiment_of(w), w.model, outputs.spaces(POLYNOMIALS))],
        tests=lambda w: study.test_sets(experiment_of(w), outputs.spaces(POLYNOMIALS)),
    output:
        OUT + "/{folder}/{model}.csv",
    log:
        OUT + "/logs/{folder}/{model}.log",
    wildcard_constraints:
        folder=one_of(["parameters", *(f"parameters/{name}" for name in study.readings)]),
    localrule: True
    params:
        job=call(
            lambda w: jobs.schedule(study, experiment_of(w), w.model, "parameters", POLYNOMIALS)
        ),
    shell:
        LOGGED


rule spans:
    input:
        tests=lambda w: study.test_sets("poisson2d" if w.dimension == "2" else "poisson"),
    output:
        OUT + "/spans/{dimension,[12]}d.csv",
    log:
        OUT + "/logs/spans/{dimension}d.log",
    localrule: True
    params:
        job=script("spans"),
    shell:
        LOGGED


rule score:
    input:
        results=lambda w: outputs.of_model(w.model, experiment_of(w))
        + outputs.shifts(experiment_of(w), [w.model]),
        schedule=lambda w: outputs.schedules(experiment_of(w), [w.model]),
    output:
        OUT + "/{folder}/{model}.csv",
    log:
        OUT + "/logs/{folder}/{model}.log",
    wildcard_constraints:
        folder=one_of(["scores", *(f"scores/{name}" for name in study.experiments)]),
    localrule: True
    params:
        job=script("score", root=OUT, labels=labels(study)),
    shell:
        LOGGED


rule outside:
    input:
        data=[study.train_set("poisson", space, 0) for space in study.config.spaces],
        tests=study.test_sets("poisson"),
    output:
        OUT + "/coverage/outside.csv",
    log:
        OUT + "/logs/coverage/outside.log",
    localrule: True
    params:
        job=script("outside"),
    shell:
        LOGGED


rule cure_table:
    input:
        data=[study.train_set("poisson", space, 0) for space in CURED],
        tests=study.test_sets("poisson"),
        hats=study.test_sets("poisson", ["fem"]),
    output:
        OUT + "/coverage/cure.csv",
    log:
        OUT + "/logs/coverage/cure.log",
    localrule: True
    params:
        job=script("cure"),
    shell:
        LOGGED
