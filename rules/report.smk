# Verdicts, scorecards, provenance and the report.


rule claims:
    """A verdict on every claim of the paper."""
    input:
        results=outputs.evidence(),
    output:
        OUT + "/claims.csv",
    log:
        OUT + "/logs/claims.log",
    benchmark:
        OUT + "/benchmarks/claims.tsv"
    localrule: True
    params:
        job=jobs.claims_job(study),
    shell:
        command("claims", "results")


rule conventions_table:
    input:
        results=outputs.convention_evidence(),
    output:
        OUT + "/conventions.csv",
    log:
        OUT + "/logs/conventions.log",
    benchmark:
        OUT + "/benchmarks/conventions.tsv"
    localrule: True
    params:
        job=job("conventions", dict(root=OUT, readings=list(study.readings))),
    shell:
        command("conventions", "results")


rule conventions:
    """Retrain under other readings of the paper, and show which verdicts move."""
    input:
        table=rules.conventions_table.output,
    localrule: True
    params:
        job=job("show_conventions"),
    shell:
        command("show_conventions", "table", logged=False)


rule provenance:
    input:
        hats=outputs.fem_sets(),
        operators=[study.operator(name) for name in study.used if name in study.config.equations],
        tables=outputs.all_tables(),
    output:
        OUT + "/provenance.json",
    log:
        OUT + "/logs/provenance.log",
    benchmark:
        OUT + "/benchmarks/provenance.tsv"
    localrule: True
    params:
        job=jobs.provenance_job(study),
    shell:
        command("provenance", "hats", "operators")


rule scorecard_files:
    input:
        scores=outputs.scores(),
        picture=OUT + "/figures/scorecard-{model}.png",
    output:
        multiext(OUT + "/scorecards/{model}", ".txt", ".csv", ".tex", ".html"),
    log:
        OUT + "/logs/scorecards/{model}.log",
    benchmark:
        OUT + "/benchmarks/scorecards/{model}.tsv"
    localrule: True
    params:
        job=jobs.page_job("scorecard"),
    shell:
        command("scorecard", "scores", "picture")


SCORECARDS = expand(rules.scorecard_files.output, model=outputs.own)


rule scorecard:
    """Print the scorecard of each model of your own."""
    input:
        lambda w: SCORECARDS or sys.exit("error: `models` has no entry with `build:` or `fit:`"),
    localrule: True
    params:
        tables=[file for file in SCORECARDS if file.endswith(".txt")],
    shell:
        "echo; cat {params.tables:q}; printf 'Wrote %s\\n' {input:q}"


rule report_page:
    input:
        claims=rules.claims.output,
        figures=outputs.figure_files(outputs.figures),
        scores=outputs.scores(),
        provenance=rules.provenance.output,
    output:
        OUT + "/report.html",
    log:
        OUT + "/logs/report.log",
    benchmark:
        OUT + "/benchmarks/report.tsv"
    localrule: True
    params:
        job=jobs.page_job("report"),
    shell:
        command("report", "claims", "figures", "scores", "provenance")


rule:
    name:
        "report"  # a keyword of Snakemake's
    input:
        rules.report_page.output,
