"""Random streams keyed by names, so that adding one thing changes no other's numbers."""

import hashlib
import random
import sys

import numpy as np


def stream(*names: str | int) -> np.random.Generator:
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest, "big"))


def library_seed(*names: str | int) -> int:
    """An integer for a library that takes a seed and no generator."""
    return int(stream(*names).integers(2**63))


def seed_globals(*names: str | int) -> None:
    """Seed the global generators, which users' code draws from: Python's, NumPy's and torch's."""
    seed = library_seed(*names)
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)
