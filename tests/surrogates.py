"""Design problems with closed forms."""

import numpy as np
import pandas as pd

import spanbench

X = np.linspace(0, 1, 21)


def engine(mach, altitude, heaters):
    """Outputs nine decades apart, and one that crosses zero."""
    return {
        "thrust": 1e5 * (1 - 0.4 * mach) * np.exp(-altitude / 12) * (1 + 0.02 * heaters),
        "fuel": 1e-4 * (1 + mach**2),
        "lift": np.sin(3 * (mach - 0.5)),
    }


def exact_engine(mach, altitude, heaters):
    return np.column_stack(list(engine(mach, altitude, heaters).values()))


def designs(count, seed=0):
    """A flight envelope: the faster, the higher it may fly."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {"mach": rng.uniform(0.1, 0.9, 4 * count), "altitude": rng.uniform(0, 12, 4 * count)}
    )
    rows["heaters"] = rng.integers(1, 5, len(rows))
    return rows[in_envelope(rows)][:count].reset_index(drop=True)


def in_envelope(rows, margin=0.0):
    return rows["altitude"] / 12 < 0.1 + (rows["mach"] - 0.1) / 0.8 + margin


def engine_table(count=200, seed=0):
    rows = designs(count, seed)
    return spanbench.load(parameters=rows, u=engine(*(rows[name].to_numpy() for name in rows)))


def fin(k, h):
    """The temperature along a cooling fin."""
    m = np.sqrt(np.asarray(h) / k)[..., None] * 4
    return 20 + 80 * np.cosh(m * (1 - X)) / np.cosh(m)


def fin_table(count=60, seed=0):
    rng = np.random.default_rng(seed)
    k, h = 10 ** rng.uniform(1, 2.6, count), rng.uniform(5, 50, count)
    return spanbench.load(parameters={"k": k, "h": h}, u=fin(k, h), axes="sample,x", x_u=X)
