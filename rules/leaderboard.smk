# The leaderboard. Its runs are those of the experiments `<equation>-board`.

from spanbench.workflow import board_jobs


def entry_files(w):
    return [
        f"{OUT}/leaderboard/{name}/{model}.{ending}"
        for name in board_jobs.equations(study)
        for model in study.models(f"{name}-board")
        for ending in ("json", "csv")
    ]


rule entry:
    input:
        table=OUT + "/shifts/{experiment}-board/{model}.csv",
        schedule=OUT + "/schedules/{experiment}-board/{model}.json",
        runs=lambda w: [*study.runs(f"{w.experiment}-board", w.model)],
    output:
        multiext(OUT + "/leaderboard/{experiment}/{model}", ".json", ".csv"),
    log:
        OUT + "/logs/leaderboard/{experiment}/{model}.log",
    localrule: True
    params:
        job=call(lambda w: board_jobs.entry(study, w.experiment, w.model)),
    shell:
        LOGGED


rule leaderboard_files:
    input:
        entries=checked(entry_files),
    output:
        multiext(OUT + "/leaderboard", ".txt", ".csv", ".tex", ".html", ".png"),
        OUT + "/leaderboard_figure.pdf",
    log:
        OUT + "/logs/leaderboard.log",
    localrule: True
    params:
        job=call(lambda w: board_jobs.leaderboard(study)),
    shell:
        LOGGED


rule leaderboard:
    """Rank the baselines and your own models under one protocol, and print the table."""
    input:
        cards=rules.leaderboard_files.output,
    localrule: True
    params:
        job=script("show_scorecards"),
    shell:
        SHOWN


rule publish_leaderboard:
    """Take this run's rows into results/leaderboard."""
    input:
        entries=checked(entry_files),
    localrule: True
    params:
        job=call(lambda w: board_jobs.publish()),
    shell:
        SHOWN


rule evaluation:
    """What `spanbench evaluate` prints: the scorecards, and then the leaderboard."""
    input:
        cards=lambda w: scorecards(w)
        + (rules.leaderboard_files.output if board_jobs.can_rank(study) else []),
    localrule: True
    params:
        job=script("show_scorecards"),
    shell:
        SHOWN
