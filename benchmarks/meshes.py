"""Time and memory for meshes of 100,000 and of a million points a sample.

    OMP_NUM_THREADS=1 ./run python benchmarks/meshes.py

Each of four samples is a wavy surface of triangles with its own points, in a binary .vtp file.
Each size is measured in a fresh process, so that its peak memory is its own.
"""

import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyvista

import spanbench

SIZES = (100_000, 1_000_000)
HEIGHTS = np.array([0.1, 0.2, 0.15, 0.25])


def pressure(height: np.ndarray, x: np.ndarray) -> np.ndarray:
    return height * np.cos(3 * x[:, 0]) + x[:, 2]


def write(folder: Path, points: int) -> None:
    side = round(points**0.5)
    for number, height in enumerate(HEIGHTS):
        mesh = pyvista.Plane(i_resolution=side - 1, j_resolution=side - 1).triangulate()
        mesh.clear_data()
        mesh.points[:, 2] = height * np.sin(6 * mesh.points[:, 0])
        mesh["p"] = 1.01 * pressure(height, mesh.points)
        mesh.save(folder / f"run{number}.vtp")


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def measure(folder: Path) -> str:
    load, stress_test, files = spanbench.load, spanbench.stress_test, sorted(folder.glob("*.vtp"))
    pyvista.Plane().compute_cell_sizes()  # so that no import is timed
    at_rest = peak_mb()
    _, reading = timed(lambda: [pyvista.read(file).n_points for file in files])
    data, loading = timed(lambda: load(files, u="p", parameters={"height": HEIGHTS}))
    after_loading = peak_mb()
    options = {"trained_on": data.subset([0, 1]), "tests": data.subset([2, 3]), "progress": False}
    _, testing = timed(lambda: stress_test(pressure, out=folder / "out", **options))
    return (
        f"{reading:12.1f} {loading:7.1f} {loading / reading:6.1f} {after_loading - at_rest:8.0f} "
        f"{testing:14.1f} {peak_mb() - at_rest:8.0f}"
    )


def main() -> None:
    print("   points  pyvista (s)  load (s)  ratio  load (MB)  stress_test (s)  both (MB)")
    for points in SIZES:
        fresh = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
        with TemporaryDirectory() as folder, fresh:
            fresh.submit(write, Path(folder), points).result()
            print(f"{points:9,}", fresh.submit(measure, Path(folder)).result(), flush=True)


if __name__ == "__main__":
    main()
