# Verdicts, scorecards, provenance and the report.


def scores(w):
    return [f"{OUT}/scores/{model}.csv" for model in outputs.operators()]


def scorecards(w):
    return expand(rules.scorecard_files.output, model=outputs.models(among=study.own))


def fem_sets(w):
    names = [name for name in study.used if outputs.spaces(["fem"], name)]
    return sorted({file for name in names for file in study.test_sets(name, ["fem"])})


rule claims:
    """A verdict on every claim of the paper."""
    input:
        results=lambda w: contents.evidence(outputs),
        schedules=lambda w: contents.schedules_of(contents.evidence(outputs)),
    output:
        OUT + "/claims.csv",
    log:
        OUT + "/logs/claims.log",
    localrule: True
    params:
        job=call(lambda w: jobs.claims(study)),
    shell:
        LOGGED


rule conventions_table:
    input:
        results=lambda w: contents.convention_evidence(outputs, study.readings),
    output:
        OUT + "/conventions.csv",
    log:
        OUT + "/logs/conventions.log",
    localrule: True
    params:
        job=script("conventions", root=OUT, readings=list(study.readings)),
    shell:
        LOGGED


rule conventions:
    """Retrain under other readings of the paper, and show which verdicts move."""
    input:
        table=rules.conventions_table.output,
    localrule: True
    params:
        job=script("show_conventions"),
    shell:
        SHOWN


rule provenance:
    input:
        schedules=checked(all_schedules),
        hats=checked(fem_sets),
        operators=checked(
            lambda w: [
                study.operator(name) for name in study.used if name in study.config.equations
            ]
        ),
    output:
        OUT + "/provenance.json",
    log:
        OUT + "/logs/provenance.log",
    localrule: True
    params:
        job=call(lambda w: jobs.provenance(study, keeps())),
    shell:
        LOGGED


rule scorecard_files:
    input:
        scores=scores,
        picture=OUT + "/figures/scorecard-{model}.png",
    output:
        multiext(OUT + "/scorecards/{model}", ".txt", ".csv", ".tex", ".html"),
    log:
        OUT + "/logs/scorecards/{model}.log",
    localrule: True
    params:
        job=call(lambda w: jobs.page(study, "scorecard")),
    shell:
        LOGGED


rule scorecard:
    """Print the scorecard of each model of your own."""
    input:
        cards=lambda w: scorecards(w)
        or sys.exit("error: `models` has no entry with `build:` or `fit:`"),
    localrule: True
    params:
        job=script("show_scorecards"),
    shell:
        SHOWN


rule report_page:
    input:
        claims=rules.claims.output,
        figures=checked(all_figures),
        scores=scores,
        provenance=rules.provenance.output,
    output:
        OUT + "/report.html",
    log:
        OUT + "/logs/report.log",
    localrule: True
    params:
        job=call(lambda w: jobs.page(study, "report", study.figures)),
    shell:
        LOGGED


rule:
    name:
        "report"  # a keyword of Snakemake's
    input:
        rules.report_page.output,
