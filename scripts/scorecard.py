"""A model's scores, and its scorecard."""

from pathlib import Path

from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.results import Results
from spanbench.bench.reports.scorecard import gather, write_scorecard
from spanbench.bench.reports.scores import scorecard_row
from spanbench.bench.workflow.home import published_scores
from spanbench.data.storage import read_json
from spanbench.data.tables import write_table


def row(results: list[Path], schedule: Path, output: Path, root: Path, labels: Labels) -> None:
    """Reduce a model's results to its row of the scorecard."""
    found, stored = Results(root, results, labels=labels), read_json(schedule)["schedule"]
    write_table(output, scorecard_row(found, output.stem, stored, experiment=schedule.parent.name))


def card(scores: list[Path], picture: Path, cells: list[Path], output: list[Path]) -> None:
    """Set a user's model beside the paper's, or the models of another experiment side by side."""
    stem = output[0].with_suffix("")
    local = sorted(scores, key=lambda path: path.stem != stem.name)
    write_scorecard(
        stem, gather(local, [] if "-" in stem.name else published_scores()), picture, cells
    )


def show(cards: list[Path]) -> None:
    """Print scorecards or the leaderboard, and where their files are."""
    texts = [path for path in cards if path.suffix == ".txt"]
    for path in texts:
        print(f"\n{path.read_text()}", end="")
    print()
    for path in texts:
        endings = [card.suffix for card in cards if card.with_suffix(".txt") == path != card]
        print(f"Wrote {path}, and beside it {', '.join(endings)}")
