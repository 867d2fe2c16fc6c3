"""The guard, tried on every run: the bad answers that it refuses, and the good ones."""

import numpy as np
import pandas as pd

from spanbench.bench.reports.artifacts import Artifact, Drawn
from spanbench.bench.reports.outputs import Outputs
from spanbench.bench.reports.results import Results
from spanbench.pages.style import new_figure

_SHARES = {
    "bad": "refused: answers that are\nover 10% off",
    "good": "refused: answers that are\nwithin 5%",
    "own": "refused: samples like the training\ndata (false alarms)",
}


def reads(outputs: Outputs) -> list[str]:
    return [
        f"{outputs.root}/guard/{experiment}/{model}.csv"
        for experiment in ("poisson", "reaction", "burgers")
        for model in outputs.operators(experiment)
        if outputs.experiments[experiment].recipe and model not in outputs.unstored
    ]


def draw(results: Results) -> Drawn:
    rows = []
    for name in results.files:
        table, (_, experiment, model) = results.frame(name), name.split("/")
        own = table[(table.train == table.test) & (table.amplitude == 1)]
        row = {
            "experiment": experiment,
            "model": model,
            "own": own.samples_refused.sum() / own.samples.sum(),
        }
        for kind in ("bad", "good"):
            total = table[kind].sum()
            row[kind] = table[f"{kind}_refused"].sum() / total if total else np.nan
        missed = (table.bad - table.bad_refused).groupby(table.train).sum()
        rows.append(row | {"bad_answers": table.bad.sum(), "most_missed_by": missed.idxmax()})
    shares = pd.DataFrame(rows)
    figure = new_figure(10.5, 1.3 + 0.25 * len(shares))
    labels = [f"{results.title(row.model)}, {row.experiment}" for row in shares.itertuples()]
    for axes, (kind, label) in zip(
        figure.subplots(1, 3, sharey=True), _SHARES.items(), strict=True
    ):
        numbers = ["none" if np.isnan(share) else f"{100 * share:.1f}" for share in shares[kind]]
        axes.bar_label(axes.barh(labels, 100 * shares[kind].fillna(0)), numbers, padding=2, size=7)
        axes.set(title=label, xlabel="per cent", xlim=(0, 5 if kind == "own" else 122))
        if kind != "good":
            axes.axvline(95 if kind == "bad" else 1, color="grey", linewidth=0.6, linestyle="--")
    axes.invert_yaxis()
    return figure, shares


FIGURE = Artifact(
    title="The guard",
    caption="Each run's guard from the inputs alone, at 1% false alarms, on every space at "
    "amplitudes from 0.5 to 4. The dashed lines are the targets.",
    reads=reads,
    draw=draw,
    is_extra=True,
)
