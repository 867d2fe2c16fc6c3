"""Draw one figure."""

from pathlib import Path

from spanbench.bench.paper.contents import figure
from spanbench.bench.reports.artifacts import draw_to_files
from spanbench.bench.reports.labels import Labels
from spanbench.bench.reports.results import Results


def main(results: list[Path], output: list[Path], root: Path, scale: str, labels: Labels) -> None:
    draw_to_files(figure(output[0].stem), output, Results(root, results, labels=labels), scale)
