# The leaderboard. Its runs are those of the experiments `<equation>-board`.

from spanbench.bench.experiments.experiment import board_of
from spanbench.bench.workflow import board_jobs


def entry_files(w):
    return [
        f"{OUT}/leaderboard/{name}/{model}.{ending}"
        for name in board_jobs.equations(study)
        for model in study.models(board_of(name))
        for ending in ("json", "csv")
    ]


def rollout_files(w):
    name = board_of(w.experiment)
    seeds = study.seeds(name, w.model) if study.boards[name].rollout_steps else []
    return expand(rules.roll_out.output, experiment=name, model=w.model, seed=seeds)


def evaluated_cards(w):
    """A scorecard is of single steps, so for an equation in time it is made only on request."""
    if not board_jobs.can_rank(study):
        return scorecards(w)
    is_in_time = all(study.experiments[name].is_stepped for name in study.used)
    return [*([] if is_in_time else scorecards(w)), *rules.leaderboard_files.output]


use rule local_job as entry with:
    input:
        table=OUT + "/shifts/" + board_of("{experiment}") + "/{model}.csv",
        schedule=OUT + "/schedules/" + board_of("{experiment}") + "/{model}.json",
        runs=lambda w: [*study.runs(board_of(w.experiment), w.model)],
        rollouts=rollout_files,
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
        cards=evaluated_cards,
    params:
        job=script("scorecard.show"),
    shell:
        SHOWN
