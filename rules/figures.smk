# Figures. Each is a target of its own: fig1 to fig13, descent, forecast, cure and the user's.

FIGURES = contents.FIGURES + [f"experiment-{name}" for name in study.experiments if "-" not in name]
FIGURES += [f"scorecard-{model}" for model in study.own]


def figure_inputs(name):
    return contents.figure_inputs(outputs, name) or sys.exit(
        f"error: {name} shows none of `use_models`, `use_experiments` and `spaces`"
    )


def card_files(name):
    return multiext(f"{OUT}/scorecards/{name}", ".txt", ".csv", ".tex", ".html")


def all_figures(w):
    return [file for name in study.figures for file in outputs.figure(name)]


use rule local_job as figure with:
    input:
        results=checked(lambda w: figure_inputs(w.figure)),
    output:
        multiext(OUT + "/figures/{figure}", ".pdf", ".png", ".csv"),
    log:
        OUT + "/logs/figures/{figure}.log",
    wildcard_constraints:
        figure=one_of(FIGURES),
    params:
        job=call(lambda w: jobs.figure(study, w.figure)),


for figure in FIGURES:

    rule:
        name:
            re.sub("^fig0", "fig", figure)
        input:
            outputs.figure(figure),
            lambda w, figure=figure: (
                card_files(figure) if figure.removeprefix("experiment-") in study.subjects else []
            ),
