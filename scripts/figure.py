"""Draw one figure."""

from pathlib import Path

from spanbench.benchmark.artifacts import save_figure
from spanbench.benchmark.labels import Labels
from spanbench.benchmark.results import Results
from spanbench.paper.contents import figure


def main(results: list[Path], output: list[Path], root: Path, scale: str, labels: Labels) -> None:
    save_figure(figure(output[0].stem), output, Results(root, results, labels=labels), scale)
