"""The published result in words. Every count and cause is read from the reference's files."""

from pathlib import Path

import pandas as pd

from spanbench.bench.paper.claims.verdicts import CLAIMS, FIRM
from spanbench.bench.paper.experiments import READINGS
from spanbench.bench.paper.reference.rows import read_records
from spanbench.bench.reports.labels import Labels
from spanbench.data.storage import read_json
from spanbench.data.tables import read_table
from spanbench.pages.tables import Column, Table
from spanbench.words import percent

# The claims that state the thesis: a model is right inside its training span, and only there.
THESIS = [claim.id for claim in CLAIMS if claim.id.endswith("_blocks") or claim.id == "ood_gap"]
FOUND_BY_LOOKING = (
    "Those other readings were found by looking for ones that fit. They show what would explain "
    "the paper, and not what its authors did."
)
MOVES = (
    "These rows are seed 0 at the paper's full schedule. Each is set against the same row of the "
    "model's published heatmap, and is never mixed into it. A move is the change of a cell's "
    "relative MSE, in decades. They decide a claim only where no further row could overturn it."
)
REMAKING = (
    "Each command has the seeds and steps that are behind its figure. The costs are estimates for "
    "a processor with AVX2 and a C compiler. Another processor rounds differently, so a network's "
    "errors will be close to the published ones and not equal."
)
_COUNTED = {"holds": ("holds", "hold"), "differs": ("differs", "differ")}
_COUNTED |= {word: (f"is {word}", f"are {word}") for word in ("inconclusive", "not tested")}
_CLAIMS = {claim.id: claim for claim in CLAIMS}


def tally(verdicts: pd.Series) -> str:
    """Such as "21 hold, 6 differ and 1 is inconclusive"."""
    counts = verdicts.value_counts()
    parts = [
        f"{counts[verdict]} {one if counts[verdict] == 1 else many}"
        for verdict, (one, many) in _COUNTED.items()
        if verdict in counts
    ]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


class Summary:
    def __init__(self, reference: Path, labels: Labels) -> None:
        self.reference, self.labels = reference, labels
        self.claims = read_table(reference / "claims.csv").fillna("").set_index("id")
        self.conventions = read_table(reference / "conventions.csv").fillna("")
        self.provenance = read_json(reference / "provenance.json")
        self.records = read_records(reference)

    def thesis(self) -> str:
        verdicts = list(self.claims.verdict[THESIS])
        held = f"{verdicts.count('holds')} of the {len(THESIS)} claims that state it hold"
        if "differs" in verdicts:
            return f"The thesis does not replicate in full: only {held}."
        answer = "replicates" if "holds" in verdicts else "has not been decided"
        return f"The thesis {answer}: {held}, and none differs."

    def tally(self) -> str:
        return f"Of all {len(self.claims)} claims, {tally(self.claims.verdict)}."

    def schedules(self) -> str:
        """Which heatmaps are short of the paper's training."""
        short = [
            f"the {self._title(key)} had {steps:,} of its {full:,} steps"
            for key, schedule in self.provenance["schedules"].items()
            if (steps := schedule["steps"]) < (full := self._full_steps(key))
        ]
        exception = f", except that {' and '.join(short)}" if short else ""
        return f"The heatmaps are at the paper's full schedules{exception}."

    def readings(self, name: str) -> list[dict[str, str]]:
        """The other readings that decide a claim, with the verdict and number under each."""
        rows = self.conventions[(self.conventions.id == name) & self.conventions.verdict.isin(FIRM)]
        return [row | {"words": READINGS[row["reading"]].words} for row in rows.to_dict("records")]

    def cause(self, name: str) -> str:
        """Why a claim differs, as far as a published result shows it."""
        claim, tried = _CLAIMS[name], self.readings(name)
        if claim.erratum:
            return claim.erratum
        if mended := [row["words"] for row in tried if row["verdict"] == "holds"]:
            return f"It holds if {', or if '.join(mended)}"
        if tried:
            return f"Not known: it also differs if {', and if '.join(r['words'] for r in tried)}"
        suspect = f"; {claim.depends_on} is suspected" if claim.depends_on else ""
        return f"Not known: no other reading has decided it{suspect}"

    def differences(self) -> Table:
        rows = self.claims[self.claims.verdict == "differs"]
        rows = rows.assign(cause=rows.index.map(self.cause), link="#claim-" + rows.index)
        says, found = Column("claim", heading="The paper says"), Column("number", heading="We find")
        return Table(
            rows, [says, found, Column("cause", heading="Cause")], "The claims that differ"
        )

    def moves(self) -> Table | None:
        """How far each single row is from the same row of the model's published heatmap."""
        if not self.records:
            return None
        rows = read_table(self.reference / "figures/single_rows.csv")
        for name, show in {
            "own": "{:.0e}".format,
            "worst": "{:.0e}".format,
            "green": percent,
        }.items():
            rows[name] = rows[f"{name}_before"].map(show) + " to " + rows[name].map(show)
        rows["row"] = rows.model.map(self._title) + " on " + rows.train
        rows["change"] = rows["from"] + " to " + rows.change
        columns = [Column("row"), Column("change"), Column("own", "s", "own error")]
        columns += [Column("worst", "s", "worst error"), Column("green", "s", "error of Eq. 14")]
        columns.append(Column("median_move", "+z.1f", "median move"))
        return Table(rows, [*columns, Column("largest_move", ".1f", "largest move")])

    def sources(self) -> Table:
        """What was published, and which code and processor trained it."""
        found = [
            (
                key,
                " ".join(source.get("spaces", ["all"])),
                seeds,
                self.provenance["schedules"][key],
                source,
            )
            for source in self.provenance["sources"]
            for key, seeds in source["seeds"].items()
        ]
        for key, records in self.records.items():
            found += [(key, space, [0], each["schedule"], each) for space, each in records.items()]
        rows = []
        for key, spaces, seeds, schedule, source in found:
            steps, hardware = schedule["steps"], source.get("hardware", {})
            row = {"results": key, "train sets": spaces, "seeds": " ".join(map(str, seeds))}
            row |= {"steps": steps if steps > 1 else None, "commit": source["commit"]}
            rows.append(row | {"trained on": hardware.get("gpu") or hardware.get("cpu")})
        table = pd.DataFrame(rows).sort_values("results", kind="stable")
        return Table(table, [Column(name, ",.0f" if name == "steps" else "") for name in table])

    def commands(self) -> pd.DataFrame:
        """By figure: the `command` that remakes it, and its `cost` as a sentence."""
        return read_table(self.reference / "commands.csv").set_index("figure")

    def markdown(self) -> str:
        parts = ["# Reference results", "The target `publish` writes this page and `report.html`."]
        parts += [f"{self.thesis()} {self.tally()} {self.schedules()}"]
        parts += ["## What differs", self.differences().markdown(), FOUND_BY_LOOKING]
        if moves := self.moves():
            parts += ["## Single rows", MOVES, moves.markdown(), "![](figures/single_rows.png)"]
        parts += ["## What was run", self.sources().markdown(), "## Remaking a figure", REMAKING]
        for name, command, cost in self.commands().itertuples():
            parts += [f"[{name}](figures/{name}.png): {cost}", f"```\n{command}\n```"]
        return "\n\n".join(parts) + "\n"

    def _title(self, key: str) -> str:
        model = key.split("/")[-1]
        return self.labels.titles.get(model, model)

    def _full_steps(self, key: str) -> int:
        return self.labels.full_steps.get(key.split("/")[-1], 0)
