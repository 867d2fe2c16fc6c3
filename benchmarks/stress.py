"""Time a stress test of 1,000 samples of 128 x 128 x 3, with its page, and find its peak memory.

    OMP_NUM_THREADS=1 ./run python benchmarks/stress.py

The model and the solver are one smoothing, whose time is taken off. The ratio is to a float64
product of two 1,000 by 1,000 matrices, timed in the same run.
"""

import resource
import time
import timeit
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import spanbench

SHAPE = (3, 128, 128)
theirs = 0.0  # seconds in the model and the solver


def smooth(f: np.ndarray, width: float = 0.02) -> np.ndarray:
    global theirs
    start, squares = time.process_time(), np.fft.fftfreq(128, 1 / 128) ** 2
    u = np.fft.irfft2(np.fft.rfft2(f) * np.exp(-width * (squares[:, None] + squares[:65])))
    theirs += time.process_time() - start
    return u.astype(f.dtype)


def write(path: Path, count: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    f = np.array([smooth(rng.normal(size=SHAPE).astype(np.float32), 0.005) for _ in range(count)])
    np.savez(path, f=f, u=np.array([smooth(each) for each in f]))


def main() -> None:
    global theirs
    matrix = np.ones((1000, 1000))
    product = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=5))
    with TemporaryDirectory() as name:
        files = [Path(name, "train.npz"), Path(name, "test.npz")]
        write(files[0], 1000, 0)
        write(files[1], 200, 1)
        theirs, start = 0.0, time.process_time()
        train, test = (spanbench.load(f, axes="sample,channel,x,y", periodic=True) for f in files)
        spanbench.stress_test(
            lambda f: smooth(f, 0.021),
            trained_on=train,
            tests={"test": test},
            equation=lambda f: smooth(f),
            symmetries=["translate"],
            out=Path(name, "out"),
        )
        seconds = time.process_time() - start - theirs
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{seconds:.1f} s, or {seconds / product:.0f} products, beyond their {theirs:.1f} s")
    print(f"peak memory {peak:.2f} GB")


if __name__ == "__main__":
    main()
