"""Set a user's model beside the paper's, or the models of another experiment side by side."""

from pathlib import Path

from spanbench.reports.scorecard import gather, write_scorecard
from spanbench.workflow.home import published_scores


def main(scores: list[Path], picture: Path, cells: list[Path], output: list[Path]) -> None:
    stem = output[0].with_suffix("")
    local = sorted(scores, key=lambda path: path.stem != stem.name)
    write_scorecard(
        stem, gather(local, [] if "-" in stem.name else published_scores()), picture, cells
    )
