"""Audit data whose forcings hold three sines. Writes its files to the current folder."""

import subprocess
import sys

import numpy as np

import spanbench

# -u'' = f on [0, 1] with zero ends: f = sin(k pi x) gives u = f / (k pi)^2.
x = np.linspace(0, 1, 41)
k = np.pi * np.arange(1, 4)[:, None]
weights = np.random.default_rng(0).uniform(-1, 1, size=(200, 3))
f, u = weights @ np.sin(k * x), weights @ (np.sin(k * x) / k**2)
queries = np.array([np.sin(2 * np.pi * x), x, np.sin(5 * np.pi * x)])

cover = spanbench.coverage(f)
print(f"rank {cover.rank}; energy outside the span: {cover.outside(queries).round(3)}", flush=True)

np.savez("sines.npz", f=f, u=u, x=x)
np.savez("sine_queries.npz", f=queries)
command = "audit sines.npz --x-f x --x-u x --query sine_queries.npz --out sines_audit"
subprocess.run([sys.executable, "-m", "spanbench", *command.split()], check=True)
