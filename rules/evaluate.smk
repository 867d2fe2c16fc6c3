# Cross-evaluation on held-out sets, and the other tables that are read off the runs.

from spanbench.bench.paper.experiments import CURED, POLYNOMIALS
from spanbench.bench.workflow.paper_scale import labels


def probed(w):
    return contents.probed_rows(outputs, w.rows, w.experiment)


use rule local_job as schedule with:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model)],
        tests=lambda w: study.test_sets(w.experiment, study.trained_on(w.experiment, w.model)),
    output:
        OUT + "/schedules/{experiment}/{model}.json",
    log:
        OUT + "/logs/schedules/{experiment}/{model}.log",
    params:
        job=call(lambda w: jobs.schedule(study, w.experiment, w.model)),


# `shift` is empty for the usual test sets, and otherwise a folder such as `a2/` or `n44/`.
use rule local_job as cross_evaluate with:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model, seeds=[w.seed])],
        tests=lambda w: study.test_sets(w.experiment, shifts=[w.shift.rstrip("/")]),
        like=lambda w: study.test_sets(w.experiment)[:1] if w.shift else [],
    output:
        OUT + "/cross/{experiment}/{model}/{shift,([an][^/]+/)?}seed{seed}.csv",
    log:
        OUT + "/logs/cross/{experiment}/{model}/{shift}seed{seed}.log",
    params:
        job=call(lambda w: jobs.with_model(study, w.model, "evaluate.cross")),


def seed_tables(w, shifts=()):
    folders = [f"{shift}/" for shift in shifts]
    seeds = study.seeds(w.experiment, w.model)
    return expand(rules.cross_evaluate.output, shift=["", *folders], seed=seeds, **w)


use rule local_job as table with:
    input:
        seeds=seed_tables,
        schedule=rules.schedule.output,
    output:
        OUT + "/tables/{experiment}/{model}.csv",
    log:
        OUT + "/logs/tables/{experiment}/{model}.log",
    params:
        job=script("tables.table"),


use rule local_job as shifts with:
    input:
        table=rules.table.output,
        seeds=lambda w: seed_tables(w, study.experiments[w.experiment].shifts),
        tests=lambda w: all_test_sets(w.experiment),
    output:
        OUT + "/shifts/{experiment}/{model}.csv",
    log:
        OUT + "/logs/shifts/{experiment}/{model}.log",
    params:
        job=script("tables.shifts"),


use rule local_job as green with:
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
    params:
        job=call(lambda w: jobs.with_model(study, w.model, "evaluate.green")),


use rule local_job as losses with:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model)],
    output:
        OUT + "/losses/{experiment}/{model}.csv",
    log:
        OUT + "/logs/losses/{experiment}/{model}.log",
    params:
        job=script("tables.losses"),


def experiment_of(w):
    """Poisson's files lie in the folder itself, and those of another experiment one below."""
    return w.folder.partition("/")[2] or "poisson"


use rule local_job as parameters with:
    input:
        runs=lambda w: [*study.runs(experiment_of(w), w.model, outputs.spaces(POLYNOMIALS))],
        tests=lambda w: study.test_sets(experiment_of(w), outputs.spaces(POLYNOMIALS)),
    output:
        OUT + "/{folder}/{model}.csv",
    log:
        OUT + "/logs/{folder}/{model}.log",
    wildcard_constraints:
        folder=one_of(["parameters", *(f"parameters/{name}" for name in study.readings)]),
    params:
        job=call(
            lambda w: jobs.schedule(
                study, experiment_of(w), w.model, "tables.parameters", POLYNOMIALS
            )
        ),


use rule local_job as spans with:
    input:
        tests=lambda w: study.test_sets("poisson2d" if w.dimension == "2" else "poisson"),
    output:
        OUT + "/spans/{dimension,[12]}d.csv",
    log:
        OUT + "/logs/spans/{dimension}d.log",
    params:
        job=script("tables.spans"),


use rule local_job as own_spans with:
    output:
        OUT + "/spans/{experiment}.csv",
    log:
        OUT + "/logs/spans/{experiment}.log",
    params:
        job=call(lambda w: jobs.spans(study, w.experiment)),


use rule local_job as roll_out with:
    input:
        runs=lambda w: [*study.runs(w.experiment, w.model, seeds=[w.seed])],
        tests=lambda w: all_test_sets(w.experiment),
    output:
        OUT + "/rollouts/{experiment}/{model}/seed{seed}.csv",
    log:
        OUT + "/logs/rollouts/{experiment}/{model}/seed{seed}.log",
    wildcard_constraints:
        experiment=one_of(name for name, board in study.boards.items() if board.rollout_steps),
    params:
        job=call(lambda w: jobs.rollouts(study, w.experiment, w.model)),


use rule local_job as score with:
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
    params:
        job=script("scorecard.row", root=OUT, labels=labels(study)),


use rule local_job as outside with:
    input:
        data=[study.train_set("poisson", space, 0) for space in study.config.spaces],
        tests=study.test_sets("poisson"),
    output:
        OUT + "/coverage/outside.csv",
    log:
        OUT + "/logs/coverage/outside.log",
    params:
        job=script("covering.outside"),


use rule local_job as cure_table with:
    input:
        data=[study.train_set("poisson", space, 0) for space in CURED],
        tests=study.test_sets("poisson"),
        hats=study.test_sets("poisson", ["fem"]),
    output:
        OUT + "/coverage/cure.csv",
    log:
        OUT + "/logs/coverage/cure.log",
    params:
        job=script("covering.cure"),
