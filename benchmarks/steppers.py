"""Time one step of `ks` and `vorticity` beside exponax, at equal accuracy, on one core.

    python -m venv ../steppers && ../steppers/bin/pip install exponax scipy pydantic
    OMP_NUM_THREADS=1 PYTHONPATH=src taskset -c 0 ../steppers/bin/python benchmarks/steppers.py

Both step the same batch of states from trajectories, in float64. An error is the largest over the
batch, relative to each state's largest value, against exponax on a far finer grid and substep.
exponax is told the cheapest grid and substep that are as accurate as ours, and compiling is free.
`checked` is `spanbench.solve`, which finds and checks its own; `fixed` is told them, as exponax is.
"""

import sys
import time
import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import exponax
import jax
import numpy as np
from scipy.signal import resample

import spanbench
from spanbench.problems.equations.ks import KuramotoSivashinsky
from spanbench.problems.equations.vorticity import Vorticity
from spanbench.problems.spectral import Level

jax.config.update("jax_enable_x64", True)
# By equation: the space, the trajectories and their steps, the grids to try, and the reference.
CASES = {
    "ks": ("fourier4", 10, 100, [128], (256, 200)),
    "vorticity": ("grf0.1", 3, 20, [32, 40], (64, 40)),
}
SUBSTEPS = [2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 16, 18, 20, 24, 32]


class ForcedVorticity(exponax.stepper.NavierStokesVorticity):
    def _build_nonlinear_fun(self, derivative_operator: Any) -> Any:
        convection = super()._build_nonlinear_fun(derivative_operator)
        phase = 2 * np.pi * exponax.make_grid(2, 1.0, self.num_points).sum(axis=0, keepdims=True)
        force = exponax.fft(0.1 * (np.sin(phase) + np.cos(phase)))
        return lambda w: convection(w) + force


@cache
def their_stepper(equation: str, points: int, substeps: int) -> Any:
    # Without dealiasing it is more accurate on a given grid here, as ours is.
    options = {"order": 4, "dealiasing_fraction": 1.0}
    if equation == "ks":
        kind = partial(exponax.stepper.KuramotoSivashinskyConservative, 1, 64.0)
    else:  # its stream function has the other sign
        kind = partial(ForcedVorticity, 2, 1.0, diffusivity=1e-3, vorticity_convection_scale=-1.0)
    stepper = exponax.RepeatedStepper(kind(points, 1 / substeps, **options), substeps)
    return jax.jit(jax.vmap(stepper))


def theirs(equation: str, states: np.ndarray, level: Level) -> tuple[Any, np.ndarray]:
    """A function that takes the step, and is timed, and the result on the states' grid."""
    fine, side = states, states.shape[1]
    for axis in range(1, states.ndim):
        fine = resample(fine, level[0], axis=axis)
    fine = jax.device_put(fine[:, None])
    step = partial(their_stepper(equation, *level), fine)
    u = np.asarray(step())[:, 0]
    for axis in range(1, states.ndim):  # through a grid that holds the points of both
        u = resample(u, np.lcm(side, level[0]), axis=axis)
        u = u.take(range(0, u.shape[axis], u.shape[axis] // side), axis)
    return lambda: step().block_until_ready(), u.reshape(len(u), -1)


def cheapest(is_accurate: Callable[[Level], bool], grids: list[int], dimension: int) -> Level:
    """The level with the fewest points times substeps, by bisection on each grid."""
    found = []
    for points in grids:
        low, high = 0, len(SUBSTEPS)
        while low < high:
            middle = (low + high) // 2
            if is_accurate((points, SUBSTEPS[middle])):
                high = middle
            else:
                low = middle + 1
        found += [(points, substeps) for substeps in SUBSTEPS[low : low + 1]]
    return min(found, key=lambda level: level[0] ** dimension * level[1])


def compare(name: str) -> None:
    space, starts, steps, grids, finest = CASES[name]
    equation = KuramotoSivashinsky() if name == "ks" else Vorticity()
    data = spanbench.dataset(space, equation=name, count=starts * steps, steps=steps)
    states = data.f.reshape(-1, *data.layout_f.grid.shape)
    truth = theirs(name, states, finest)[1]

    def error(u: np.ndarray) -> float:
        return (np.abs(u - truth).max(axis=1) / np.abs(truth).max(axis=1)).max()

    def within(step: Callable[[Level], np.ndarray], tolerance: float) -> Level:
        return cheapest(lambda level: error(step(level)) <= tolerance, grids, equation.dimension)

    their_result = cache(lambda level: theirs(name, states, level)[1])
    fixed = within(partial(equation.step_on, states), equation.tolerance)
    ways = {
        "checked": lambda: spanbench.solve(data.f, equation=name),
        "fixed": lambda: equation.step_on(states, fixed),
    }
    for way, ours in ways.items():
        reached = error(ours())
        level = within(their_result, reached if way == "checked" else equation.tolerance)
        step, u = theirs(name, states, level)
        times = [
            [timeit.timeit(each, number=1, timer=time.process_time) for each in (ours, step)]
            for _ in range(5)
        ]
        we, they = 1000 * np.min(times, axis=0) / len(states)
        our_part = f"{name:9} {way:7} {reached:8.1e} {we:8.3f}"
        print(f"{our_part} {error(u):15.1e} {they:8.3f} {they / we:8.2f}")


if __name__ == "__main__":
    print("equation  way        error  ms/step  exponax: error  ms/step  speedup")
    for each in sys.argv[1:] or CASES:
        compare(each)
