"""Random streams keyed by names, so that adding one thing changes no other's numbers."""

import hashlib

import numpy as np


def stream(*names: str | int) -> np.random.Generator:
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "big"))


def library_seed(*names: str | int) -> int:
    """An integer for a library that takes a seed and no generator."""
    return int(stream(*names).integers(2**63))
