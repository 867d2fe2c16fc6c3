# The published results: compare with them, and add to them.

PACKED_READINGS = list(study.readings) if study.config.pack_conventions else []


def packed_schedules(w):
    return all_schedules(w) + [file for name in PACKED_READINGS for file in outputs.schedules(name)]


use rule local_job as comparison with:
    input:
        results=checked(lambda w: all_tables(w) + contents.spans(outputs)),
        schedules=checked(lambda w: contents.schedules_of(all_tables(w))),
    output:
        OUT + "/compare.csv",
    log:
        OUT + "/logs/compare.log",
    params:
        job=call(lambda w: jobs.compare(study)),


rule compare:
    """Fail if a block has moved from the reference. The table stays, so it is a rule apart."""
    input:
        table=rules.comparison.output,
    params:
        job=script("reference.check"),
    shell:
        SHOWN


rule pack:
    """The tables in one file, for `publish`."""
    input:
        results=checked(lambda w: contents.packed(outputs, study.figures, PACKED_READINGS)),
        schedules=checked(packed_schedules),
        provenance=rules.provenance.output,
    output:
        OUT + "/pack.zip",
    log:
        OUT + "/logs/pack.log",
    params:
        job=script("reference.pack", root=OUT),
    shell:
        LOGGED


rule pack_rows:
    """Score the full-schedule runs that have finished, and pack them as results/paper/rows.zip."""
    params:
        job=script("reference.rows"),
    shell:
        SHOWN


rule publish:
    """Take `packs` into results/reference, and remake its claims, figures and pages."""
    input:
        packs=study.config.packs,
    params:
        job=script("reference.take_in", reduced=study.config.publish_reduced),
    shell:
        SHOWN
