"""Time the nonlinear solvers on one core, at the sizes of the workflow's train sets.

    OMP_NUM_THREADS=1 ./run python benchmarks/solvers.py [EQUATION...]

The ratio is to a float64 product of two 1,000 by 1,000 matrices, timed in the same run.
"""

import sys
import time
import timeit

import numpy as np

import spanbench

COUNTS = {"reaction": 10_000, "burgers": 10_000, "darcy": 1000}
CASES = [("sin4", 1), ("fem", 1), ("fem", 4)]


def main() -> None:
    matrix = np.ones((1000, 1000))
    product = min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=5))
    print("equation  space  amplitude  samples  seconds  products  error estimate")
    for equation in sys.argv[1:] or COUNTS:
        for space, amplitude in CASES:
            count = COUNTS[equation] if equation != "darcy" or space != "fem" else 20
            start = time.process_time()
            data = spanbench.dataset(space, equation=equation, amplitude=amplitude, count=count)
            seconds = time.process_time() - start
            print(
                f"{equation:9} {space:6} {amplitude:9} {count:8} {seconds:8.1f} "
                f"{seconds / product:9.0f}  {data.meta['solver_error']:.0e}"
            )


if __name__ == "__main__":
    main()
