# For a trained model: how well the guard warns of its failures, and how well they can be mended.

from spanbench.benchmark.experiment import remedy_of


def first_runs(experiment, model, spaces=()):
    return study.runs(experiment, model, spaces, study.entries[model].seeds[:1])


use rule local_job as guard_table with:
    input:
        runs=lambda w: [*first_runs(w.experiment, w.model)],
        data=lambda w: [*first_runs(w.experiment, w.model).values()],
        tests=lambda w: [
            file
            for shift in ("", "a0.5", "a2", "a4")
            for file in study.test_sets(w.experiment, shift=shift)
        ],
    output:
        OUT + "/guard/{experiment}/{model}.csv",
    log:
        OUT + "/logs/guard/{experiment}/{model}.log",
    params:
        job=call(lambda w: jobs.using(study, w.model, "mending.guard")),


use rule local_job as remedied_set with:
    input:
        data=lambda w: study.train_set(study.base(w.experiment), w.space, w.seed),
    output:
        OUT + "/data/{experiment}/{space}/train{seed}.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/train{seed}.log",
    wildcard_constraints:
        experiment=one_of(study.remedies),
    params:
        job=call(lambda w: jobs.remedied(study, w.experiment, w.space, int(w.seed))),


use rule local_job as remedy_table with:
    input:
        runs=lambda w: [
            *first_runs(w.experiment, w.model, study.remedies[remedy_of(w.experiment)].trains)
        ],
        mended=lambda w: [*first_runs(remedy_of(w.experiment), w.model)],
        tests=lambda w: study.test_sets(w.experiment),
    output:
        OUT + "/remedy/{experiment}/{model}.csv",
    log:
        OUT + "/logs/remedy/{experiment}/{model}.log",
    params:
        job=call(lambda w: jobs.using(study, w.model, "mending.remedy")),


rule remedy:
    """Print each model's errors before and after its poor train sets are mended."""
    input:
        tables=checked(
            lambda w: [file for name in study.used for file in outputs.remedies(name)]
            or sys.exit("error: the remedy needs generated data, and a space other than fem")
        ),
    localrule: True
    params:
        job=script("mending.show"),
    shell:
        SHOWN
