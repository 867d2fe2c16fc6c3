# The published results: compare with them, and add to them.


rule comparison:
    input:
        results=outputs.all_tables() + outputs.spans(),
    output:
        OUT + "/compare.csv",
    log:
        OUT + "/logs/compare.log",
    benchmark:
        OUT + "/benchmarks/compare.tsv"
    localrule: True
    params:
        job=jobs.compare_job(study),
    shell:
        command("compare", "results")


rule compare:
    """Fail if a block has moved from the reference. The table stays, so it is a rule apart."""
    input:
        table=rules.comparison.output,
    localrule: True
    params:
        job=job("check_comparison"),
    shell:
        command("check_comparison", "table", logged=False)


rule pack:
    """The tables in one file, for `publish`."""
    input:
        results=outputs.packed(),
        provenance=rules.provenance.output,
    output:
        OUT + "/pack.zip",
    log:
        OUT + "/logs/pack.log",
    benchmark:
        OUT + "/benchmarks/pack.tsv"
    localrule: True
    params:
        job=jobs.pack_job(study),
    shell:
        command("pack", "results", "provenance")


rule publish:
    """Take `packs` into results/reference, and remake its claims and figures."""
    input:
        packs=study.config.packs,
    localrule: True
    params:
        job=lambda w: jobs.publish_job(study),
    shell:
        command("publish", "packs", logged=False)
