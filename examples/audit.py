"""Audit noisy data, follow the advice, and audit it again. Writes to the current folder."""

import subprocess
import sys

import numpy as np

x = np.linspace(0, 1, 41)
green = np.minimum.outer(x, x) * (1 - np.maximum.outer(x, x)) / 40
rng = np.random.default_rng(0)


def measure(f: np.ndarray) -> np.ndarray:
    """Solves -u'' = f with zero ends, and adds noise of about 1% of a usual solution."""
    return f @ green + 4e-4 * rng.normal(size=f.shape)


def audit(f: np.ndarray, u: np.ndarray) -> None:
    np.savez("sines.npz", f=f, u=u, x=x)
    command = "audit sines.npz --x-f x --x-u x --query queries.npz --out sines_audit"
    subprocess.run([sys.executable, "-m", "spanbench", *command.split()], check=True)


queries = np.sin(np.pi * np.outer([2, 9, 12], x))
np.savez("queries.npz", f=queries)
f = rng.uniform(-1, 1, size=(200, 3)) @ np.sin(np.pi * np.outer([1, 2, 3], x))
u = measure(f)
audit(f, u)

more = np.loadtxt("sines_audit/suggested.csv", delimiter=",")
audit(np.vstack([f, more]), np.vstack([u, measure(more)]))

with np.load("sines_audit/green.npz") as fitted:
    misses = queries @ fitted["matrix"].T + fitted["offset"] - queries @ green
errors = np.linalg.norm(misses, axis=1) / np.linalg.norm(queries @ green, axis=1)
print("true errors:", ", ".join(f"{error:.1%}" for error in errors))
