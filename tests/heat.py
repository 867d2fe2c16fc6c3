"""Periodic problems with closed forms, and models whose errors are known."""

import numpy as np

import spanbench

N = 32
K = np.arange(N // 2 + 1)


def waves(count, modes=(1, 2, 3), seed=0):
    weights = np.random.default_rng(seed).normal(size=(count, len(modes), 2)) @ [1, 1j]
    return (weights @ np.exp(2j * np.pi * np.outer(modes, np.arange(N) / N))).real


def filtered(f, gains):
    return np.fft.irfft(np.fft.rfft(f) * gains, N)


def heat(f, nu=0.01):
    return filtered(f, np.exp(-np.asarray(nu)[..., None] * K**2))


def only_low_modes(f):
    """Right on the waves that it was trained on, and blind to all others."""
    return filtered(heat(f), (K >= 1) & (K <= 3))


def pairs(f, **options):
    return spanbench.load(f=f, u=heat(f), axes="sample,x", periodic=True, **options)


def advect(f):
    return np.roll(f, 1, axis=-1)


def trajectories(step, count=6, length=30, seed=1, **options):
    states = [waves(count, seed=seed)]
    while len(states) < length:
        states.append(step(states[-1]))
    states = np.stack(states, axis=1)
    return spanbench.load(trajectories=states, axes="sample,time,x", periodic=True, **options)
