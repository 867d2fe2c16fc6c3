# Verdicts, scorecards, provenance and the report.


def scores(w):
    return [f"{OUT}/scores/{model}.csv" for model in outputs.operators()]


def scorecards(w):
    """One for each model of the user's on Poisson, and one for each other experiment of theirs."""
    cards = outputs.models(among=study.own)
    for name in study.used:
        if name in study.subjects or (name != "poisson" and outputs.models(name, study.own)):
            cards.append(f"experiment-{name}")
    return [file for card in cards for file in card_files(card)]


def card_scores(w):
    name = w.card.partition("-")[2]
    return [f"{OUT}/scores/{name}/{m}.csv" for m in outputs.operators(name)] if name else scores(w)


def convention_evidence(w):
    return contents.convention_evidence(outputs, study.readings)


def fem_sets(w):
    names = [
        name
        for name in study.used
        if outputs.spaces(["fem"], name) and study.experiments[name].recipe
    ]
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
    params:
        job=call(lambda w: jobs.claims(study)),
    shell:
        LOGGED


use rule local_job as conventions_table with:
    input:
        results=convention_evidence,
        schedules=lambda w: contents.schedules_of(convention_evidence(w)),
    output:
        OUT + "/conventions.csv",
    log:
        OUT + "/logs/conventions.log",
    params:
        job=call(lambda w: jobs.claims(study, list(study.readings))),


rule conventions:
    """Retrain under other readings of the paper, and show which verdicts move."""
    input:
        table=rules.conventions_table.output,
        figures=lambda w: [
            file
            for name in ("roots3", "roots4")
            if contents.figure_inputs(outputs, name)
            for file in outputs.figure(name)
        ],
    params:
        job=script("claims.show"),
    shell:
        SHOWN


use rule local_job as provenance with:
    input:
        schedules=checked(all_schedules),
        hats=checked(fem_sets),
        operators=checked(
            lambda w: [study.operator(name) for name in study.used if name in study.two_point]
        ),
    output:
        OUT + "/provenance.json",
    log:
        OUT + "/logs/provenance.log",
    params:
        job=call(lambda w: jobs.provenance(study, keeps())),


use rule local_job as scorecard_files with:
    input:
        scores=checked(card_scores),
        cells=lambda w: [
            file
            for name in study.config.datasets
            if w.card == f"experiment-{name}"
            for file in outputs.shifts(name)
        ],
        picture=lambda w: outputs.figure(w.card if "-" in w.card else f"scorecard-{w.card}")[1],
    output:
        multiext(OUT + "/scorecards/{card}", ".txt", ".csv", ".tex", ".html"),
    log:
        OUT + "/logs/scorecards/{card}.log",
    params:
        job=call(lambda w: jobs.page(study, "scorecard.card")),


rule scorecard:
    """Print the scorecard of each model of your own."""
    input:
        cards=lambda w: scorecards(w)
        or sys.exit("error: `models` has no entry with `build:` or `fit:`"),
    params:
        job=script("scorecard.show"),
    shell:
        SHOWN


use rule local_job as report_page with:
    input:
        claims=rules.claims.output,
        figures=checked(all_figures),
        tables=lambda w: outputs.heatmaps(among=outputs.operators()),
        scores=scores,
        provenance=rules.provenance.output,
    output:
        OUT + "/report.html",
    log:
        OUT + "/logs/report.log",
    params:
        job=call(lambda w: jobs.page(study, "report", [*study.figures, "roots3", "roots4"])),


rule:
    name:
        "report"  # a keyword of Snakemake's
    input:
        rules.report_page.output,
