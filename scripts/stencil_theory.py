"""Theorem 3.1, in sympy."""

from pathlib import Path

from spanbench.core.tables import write_table
from spanbench.paper.theory.stencils import stencil_table


def main(output: Path, n_grid: int) -> None:
    write_table(output, stencil_table(n_grid))
