"""Each published figure's command plans the runs that the figure shows, and no others."""

import re
import subprocess

import pytest

from harness import ROOT
from spanbench.bench.experiments.probes import read_probes
from spanbench.bench.paper import contents
from spanbench.bench.paper.reference.commands import figure_command
from spanbench.bench.paper.reference.rows import read_records
from spanbench.bench.workflow.paper_scale import paper_scope
from spanbench.data.tables import read_table, write_table

REFERENCE = ROOT / "results/reference"
PAPER = paper_scope()
COMMANDS = read_table(REFERENCE / "commands.csv").set_index("figure")


def planned_runs(folder, command):
    """As (experiment, model, train set, seed, steps), from a dry run of the first command."""
    first = command.split(" && ")[0].removeprefix("./run snakemake ")
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {first}"], text=True)
    start = ["snakemake", "-s", ROOT / "Snakefile", "--dry-run", "--printshellcmds"]
    text = folder.module(*start, *words.splitlines()).stdout
    jobs = re.findall(
        r"^Shell command: \S+/logs/runs/(\S+)/seed(\d+)\.log (.*)", text, re.MULTILINE
    )
    return {
        (*run.split("/"), int(seed), int(re.search(r'"steps": ?(\d+)', job)[1]))
        for run, seed, job in jobs
    }


def shown_runs(figure):
    """The same, from the published files that the figure is drawn from."""
    if figure not in contents.FIGURES:
        return {
            (*key.split("/"), space, 0, record["schedule"]["steps"])
            for key, records in read_records(REFERENCE).items()
            for space, record in records.items()
            if figure == "single_rows"
            or (key.startswith(f"{figure[5:]}/") and space in contents.figure("fig10").rows)
        }
    runs = set()
    for name in PAPER.names(contents.figure_inputs(PAPER.outputs, figure)):
        kind, *parts = name.rpartition(".")[0].split("/")
        if not (REFERENCE / name).exists():
            continue
        if kind == "green":
            probes = read_probes(REFERENCE / name)
            seeds, steps = probes.meta["seeds"], probes.meta["steps"]
            runs |= {(*parts[:2], space, seed, steps) for space in probes.rows for seed in seeds}
        elif kind in ("tables", "parameters", "remedy"):
            experiment, model = ["poisson", *parts][-2:]
            table = read_table(REFERENCE / name).rename(columns={"space": "train"})
            for row in table.itertuples():
                runs.add((experiment, model, row.train, row.seed, row.steps))
                if kind == "remedy":
                    runs.add((f"{experiment}-remedy", model, row.train, row.seed, row.steps))
    drawn = read_table(REFERENCE / f"figures/{figure}.csv")
    return {run for run in runs if "model" not in drawn or run[1] in set(drawn.model)}


def test_every_published_figure_has_a_command_on_the_page():
    assert set(COMMANDS.index) == {path.stem for path in REFERENCE.glob("figures/*.png")}
    page = (REFERENCE / "report.html").read_text().replace("&#39;", "'").replace("&amp;", "&")
    for _, command, cost in COMMANDS.itertuples():
        assert f"{command}</code> {cost}" in page


@pytest.mark.parametrize("figure", COMMANDS.index)
def test_a_command_plans_the_runs_of_its_figure(figure, folder):
    planned = planned_runs(folder, COMMANDS.command[figure])
    assert planned == shown_runs(figure)
    assert (f"trains {len(planned):,} runs" if planned else "trains no") in COMMANDS.cost[figure]


def test_a_command_leaves_out_what_is_not_published_and_owns_up_to_a_gap(tmp_path):
    name = "tables/poisson/linear.csv"
    write_table(tmp_path / name, read_table(REFERENCE / name).query("seed in [1, 3]"))
    found = figure_command("fig04", [name, "tables/poisson/mlp.csv"], tmp_path, PAPER)
    models = re.search(r"use_models=(\S+)", found["command"])[1].split(",")
    assert "linear" in models and "mlp" not in models
    assert "{linear: {seeds: 3, first_seed: 1}}" in found["command"]
    assert "more runs of linear than the figure has" in found["cost"]
