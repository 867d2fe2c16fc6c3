"""Join a model's scores as trained with those at other amplitudes and on other grids."""

from pathlib import Path

import pandas as pd

from spanbench.core.storage import read_arrays
from spanbench.core.tables import read_table, write_table


def main(seeds: list[Path], shifted: list[Path], tests: list[Path], output: Path) -> None:
    sets = []
    for path in tests:
        meta = read_arrays(path, only=[])[1]
        n_grid = meta.get("n_grid", meta.get("physics", {}).get("n_grid", 0))
        about = (meta.get("amplitude", 1.0), n_grid, meta.get("solver_error", 0) ** 2)
        sets.append((path.stem.partition("-")[2], meta["space"], *about))
    about_sets = pd.DataFrame(sets, columns=["shift", "test", "amplitude", "n_grid", "floor"])
    parts = [read_table(path).assign(shift="") for path in seeds]
    parts += [read_table(path).assign(shift=path.parent.name) for path in shifted]
    joined = pd.concat(parts).merge(about_sets, how="left").drop(columns="shift")
    write_table(output, joined.assign(under_floor=joined.relative_mse < joined.floor))
