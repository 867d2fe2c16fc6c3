# For a trained model: how well the guard warns of its failures, and how well they can be mended.

from spanbench.bench.experiments.experiment import remedy_of


def first_runs(experiment, model, spaces=()):
    return study.runs(experiment, model, spaces, study.entries[model].seeds[:1])


use rule local_job as guard_table with:
    input:
        runs=lambda w: [*first_runs(w.experiment, w.model)],
        data=lambda w: [*first_runs(w.experiment, w.model).values()],
        tests=lambda w: study.test_sets(w.experiment, shifts=["", "a0.5", "a2", "a4"]),
    output:
        OUT + "/guard/{experiment}/{model}.csv",
    log:
        OUT + "/logs/guard/{experiment}/{model}.log",
    params:
        job=call(lambda w: jobs.with_model(study, w.model, "mending.guard")),


# The guard's forecast is tried on these models and equations, unless the config names others.
FORECAST_MODELS, FORECAST_EQUATIONS = ("mlp", "fno", "cnn"), ("burgers", "reaction", "ks")


def forecast_run(w):
    spaces = study.trained_on(w.experiment, w.model)
    return first_runs(w.experiment, w.model, ["sin3" if "sin3" in spaces else spaces[0]])


def forecast_tables(w):
    asked_models, asked = study.config.use_models, study.config.use_experiments
    models = FORECAST_MODELS if "all" in asked_models else asked_models
    equations = FORECAST_EQUATIONS if "all" in asked else asked
    return [
        f"{OUT}/guard_forecast/{name}/{model}.csv"
        for name in equations
        for model in models
        if name in study.further and model not in outputs.unstored
    ] or sys.exit(f"error: guard_forecast needs a network, and one of {', '.join(study.further)}")


use rule local_job as guard_forecast_table with:
    input:
        runs=lambda w: [*forecast_run(w)],
        data=lambda w: [*forecast_run(w).values()],
        tests=lambda w: study.test_sets(
            w.experiment, study.experiments[w.experiment].spaces, ["", "a0.5", "a2"]
        ),
    output:
        OUT + "/guard_forecast/{experiment}/{model}.csv",
    log:
        OUT + "/logs/guard_forecast/{experiment}/{model}.log",
    params:
        job=call(
            lambda w: jobs.with_model(study, w.model, "mending.forecast", equation=w.experiment)
        ),


rule guard_forecast:
    """Print how well the guard forecasts each network's error, on families that it never saw."""
    input:
        tables=checked(forecast_tables),
    params:
        job=script("mending.show_forecasts"),
    shell:
        SHOWN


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
        job=call(lambda w: jobs.with_model(study, w.model, "mending.remedy")),


rule remedy:
    """Print each model's errors before and after its poor train sets are mended."""
    input:
        tables=checked(
            lambda w: [file for name in study.used for file in outputs.remedies(name)]
            or sys.exit("error: the remedy needs generated data, and a space other than fem")
        ),
    params:
        job=script("mending.show"),
    shell:
        SHOWN
