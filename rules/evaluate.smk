# Cross-evaluation on held-out sets, and the other tables that are read off the runs.


rule cross_evaluate:
    input:
        runs=lambda w: study.runs(w.experiment, w.model, seeds=[w.seed]),
        tests=lambda w: study.test_sets(w.experiment),
    output:
        OUT + "/cross/{experiment}/{model}/seed{seed}.csv",
    log:
        OUT + "/logs/cross/{experiment}/{model}/seed{seed}.log",
    benchmark:
        OUT + "/benchmarks/cross/{experiment}/{model}/seed{seed}.tsv"
    localrule: True
    params:
        job=lambda w: job("cross_evaluate", code=study.model_code(w.model)),
    shell:
        command("cross_evaluate", "runs", "tests")


rule table:
    input:
        seeds=lambda w: expand(rules.cross_evaluate.output, seed=study.seeds(w.model), **w),
    output:
        OUT + "/tables/{experiment}/{model}.csv",
    log:
        OUT + "/logs/tables/{experiment}/{model}.log",
    benchmark:
        OUT + "/benchmarks/tables/{experiment}/{model}.tsv"
    localrule: True
    params:
        job=job("table"),
    shell:
        command("table", "seeds")


rule green:
    input:
        runs=lambda w: study.runs(w.experiment, w.model, outputs.rows(w.rows)),
        tests=lambda w: study.test_sets(w.experiment, outputs.rows(w.rows)),
        hats=lambda w: study.test_sets(w.experiment, ["fem"]),
    output:
        OUT + "/green/{experiment}/{model}/{rows}.npz",
    log:
        OUT + "/logs/green/{experiment}/{model}/{rows}.log",
    benchmark:
        OUT + "/benchmarks/green/{experiment}/{model}/{rows}.tsv"
    wildcard_constraints:
        rows=one_of([*ROWS, "all"]),
    localrule: True
    params:
        job=lambda w: job("green", code=study.model_code(w.model)),
    shell:
        command("green", "runs", "tests", "hats")


rule parameters:
    input:
        runs=lambda w: study.runs("poisson", w.model, outputs.rows("poly")),
    output:
        OUT + "/parameters/{model}.csv",
    log:
        OUT + "/logs/parameters/{model}.log",
    benchmark:
        OUT + "/benchmarks/parameters/{model}.tsv"
    localrule: True
    params:
        job=job("parameters", dict(k=study.config.diffusivity)),
    shell:
        command("parameters", "runs")


rule spans:
    input:
        tests=lambda w: study.test_sets("poisson2d" if w.dimension == "2" else "poisson"),
    output:
        OUT + "/spans/{dimension,[12]}d.csv",
    log:
        OUT + "/logs/spans/{dimension}d.log",
    benchmark:
        OUT + "/benchmarks/spans/{dimension}d.tsv"
    localrule: True
    params:
        job=job("spans"),
    shell:
        command("spans", "tests")


rule score:
    input:
        results=lambda w: outputs.of_model(w.model),
    output:
        OUT + "/scores/{model}.csv",
    log:
        OUT + "/logs/scores/{model}.log",
    benchmark:
        OUT + "/benchmarks/scores/{model}.tsv"
    localrule: True
    params:
        job=lambda w: job("score", dict(root=OUT, model=w.model, samples=study.config.train_count)),
    shell:
        command("score", "results")


rule outside:
    input:
        data=[study.train_set("poisson", space, 0) for space in study.config.spaces],
        tests=study.test_sets("poisson"),
    output:
        OUT + "/coverage/outside.csv",
    log:
        OUT + "/logs/coverage/outside.log",
    benchmark:
        OUT + "/benchmarks/coverage/outside.tsv"
    localrule: True
    params:
        job=job("outside"),
    shell:
        command("outside", "data", "tests")


rule add_forcings:
    input:
        data=[study.train_set("poisson", space, 0) for space in CURED],
        tests=study.test_sets("poisson"),
        hats=study.test_sets("poisson", ["fem"]),
    output:
        OUT + "/coverage/cure.csv",
    log:
        OUT + "/logs/coverage/cure.log",
    benchmark:
        OUT + "/benchmarks/coverage/cure.tsv"
    localrule: True
    params:
        job=job("cure"),
    shell:
        command("cure", "data", "tests", "hats")
