"""The peak memory and CPU time of `load`, on parts of large files and on a million points.

Each case runs in a fresh process, which has read a tiny file first so that imports do not count.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import xarray

from spanbench.readers.loading import read

# The file's suffix, its shape as (time, latitude, longitude), and how many times are read.
CASES = [
    (".nc", (100, 256, 512), 100),
    (".nc", (1000, 256, 512), 100),
    (".zarr", (1000, 256, 512), 100),
    (".nc", (20, 229, 437), 20),
    (".nc", (20, 721, 1440), 20),
]


def write(path: Path, shape: tuple[int, int, int]) -> None:
    times, rows, columns = shape
    coords = {"time": np.arange(times), "lat": np.linspace(90, -90, rows)}
    coords["lon"] = np.arange(columns) * 360 / columns
    data = xarray.DataArray(np.random.default_rng(0).random(shape, np.float32), coords, name="t")
    if path.suffix == ".zarr":
        data.to_zarr(path, consolidated=False, encoding={"t": {"chunks": (10, rows, columns)}})
    else:
        data.to_netcdf(path, engine="h5netcdf")


def measure(path: Path, first: int) -> dict[str, float]:
    tiny = path.with_stem("tiny")
    write(tiny, (2, 4, 8))
    read(tiny, trajectories="t")
    before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    read(path, trajectories="t", first=first)
    added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before  # in KiB on Linux
    return {"peak_mb": round(added * 1024 / 1e6), "seconds": round(time.process_time() - start, 2)}


if __name__ == "__main__":
    rows = []
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for suffix, shape, first in CASES:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, f"data{suffix}")
                pool.submit(write, path, shape).result()
                case = {"format": suffix, "shape": shape, "first": first}
                rows.append(case | pool.submit(measure, path, first).result())
    print(pd.DataFrame(rows).to_string(index=False))
