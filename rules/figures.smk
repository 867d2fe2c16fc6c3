# Figures. Each is a target of its own: fig1 to fig13, descent, forecast and cure.


rule figure:
    input:
        results=lambda w: outputs.figures[w.figure],
    output:
        multiext(OUT + "/figures/{figure}", ".pdf", ".png", ".csv"),
    log:
        OUT + "/logs/figures/{figure}.log",
    benchmark:
        OUT + "/benchmarks/figures/{figure}.tsv"
    wildcard_constraints:
        figure=one_of(list(outputs.figures)),
    localrule: True
    params:
        job=lambda w: jobs.figure_job(study, w.figure),
    shell:
        command("figure", "results")


def files_of(figure):
    if figure not in outputs.figures:
        sys.exit(f"error: {figure} shows none of `use_models`, `use_experiments` and `spaces`")
    return outputs.figure_files([figure])


TARGETS = {f"fig{number}": f"fig{number:02}" for number in range(1, 14)}
TARGETS |= {name: name for name in ["descent", "forecast", "cure"]}
TARGETS |= {name: name for name in outputs.figures if "-" in name}

for target, figure in TARGETS.items():

    rule:
        name:
            target
        input:
            lambda w, figure=figure: files_of(figure),
