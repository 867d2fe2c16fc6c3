# The leaderboard. Its runs are those of the experiments `<equation>-board`.

from spanbench.benchmark.experiment import board_of
from spanbench.workflow import board_jobs


def entry_files(w):
    return [
        f"{OUT}/leaderboard/{name}/{model}.{ending}"
        for name in board_jobs.equations(study)
        for model in study.models(board_of(name))
        for ending in ("json", "csv")
    ]


use rule local_job as entry with:
    input:
        table=OUT + "/shifts/" + board_of("{experiment}") + "/{model}.csv",
        schedule=OUT + "/schedules/" + board_of("{experiment}") + "/{model}.json",
        runs=lambda w: [*study.runs(board_of(w.experiment), w.model)],
    output:
        multiext(OUT + "/leaderboard/{experiment}/{model}", ".json", ".csv"),
    log:
        OUT + "/logs/leaderboard/{experiment}/{model}.log",
    params:
        job=call(lambda w: board_jobs.entry(study, w.experiment, w.model)),


use rule local_job as leaderboard_files with:
    input:
        entries=checked(entry_files),
    output:
        multiext(OUT + "/leaderboard", ".txt", ".csv", ".tex", ".html", ".png"),
        OUT + "/leaderboard_figure.pdf",
    log:
        OUT + "/logs/leaderboard.log",
    params:
        job=call(lambda w: board_jobs.leaderboard(study)),


rule leaderboard:
    """Rank the baselines and your own models under one protocol, and print the table."""
    input:
        cards=rules.leaderboard_files.output,
    params:
        job=script("scorecard.show"),
    shell:
        SHOWN


rule publish_leaderboard:
    """Take this run's rows into results/leaderboard."""
    input:
        entries=checked(entry_files),
    params:
        job=call(lambda w: board_jobs.publish()),
    shell:
        SHOWN


rule evaluation:
    """What `spanbench evaluate` prints: the scorecards, and then the leaderboard."""
    input:
        cards=lambda w: scorecards(w)
        + (rules.leaderboard_files.output if board_jobs.can_rank(study) else []),
    params:
        job=script("scorecard.show"),
    shell:
        SHOWN
