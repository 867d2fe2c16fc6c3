# For a trained model: how well the guard warns of its failures, and how well they can be mended.


def first_runs(experiment, model, spaces=()):
    return study.runs(experiment, model, spaces, study.entries[model].seeds[:1])


rule guard_table:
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
    localrule: True
    params:
        job=call(lambda w: jobs.using(study, w.model, "guard")),
    shell:
        LOGGED


rule remedied_set:
    input:
        data=lambda w: study.train_set(w.experiment.removesuffix("-remedy"), w.space, w.seed),
    output:
        OUT + "/data/{experiment}/{space}/train{seed}.npz",
    log:
        OUT + "/logs/data/{experiment}/{space}/train{seed}.log",
    wildcard_constraints:
        experiment=one_of(study.remedies),
    localrule: True
    params:
        job=call(lambda w: jobs.remedied(study, w.experiment, w.space, int(w.seed))),
    shell:
        LOGGED


rule remedy_table:
    input:
        runs=lambda w: [
            *first_runs(w.experiment, w.model, study.remedies[f"{w.experiment}-remedy"].trains)
        ],
        mended=lambda w: [*first_runs(f"{w.experiment}-remedy", w.model)],
        tests=lambda w: study.test_sets(w.experiment),
    output:
        OUT + "/remedy/{experiment}/{model}.csv",
    log:
        OUT + "/logs/remedy/{experiment}/{model}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.using(study, w.model, "remedy")),
    shell:
        LOGGED


rule remedy:
    """Print each model's errors before and after its poor train sets are mended."""
    input:
        tables=checked(
            lambda w: [file for name in study.used for file in outputs.remedies(name)]
            or sys.exit("error: the remedy needs generated data, and a space other than fem")
        ),
    localrule: True
    params:
        job=script("show_remedy"),
    shell:
        SHOWN
