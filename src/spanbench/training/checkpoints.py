"""Saved progress of a long run, used only by the same settings, code and data."""

import hashlib
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from spanbench.errors import InputError
from spanbench.problems.datasets import Dataset
from spanbench.storage import read_arrays, write_arrays


class Checkpoint:
    def __init__(self, path: Path, seconds: float, identity: Any, sets: list[Dataset]) -> None:
        """`identity` is the job's settings and the digest of its code."""
        digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode())
        for data in sets:
            digest.update(np.ascontiguousarray(data.f).data)
            digest.update(np.ascontiguousarray(data.u).data)
        self.path, self.seconds, self.fingerprint = path, seconds, digest.hexdigest()
        self._saved_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self.seconds

    def save(self, arrays: dict[str, np.ndarray]) -> None:
        write_arrays(self.path, arrays, {"fingerprint": self.fingerprint})
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, np.ndarray] | None:
        if not self.path.exists():
            return None
        try:
            arrays, meta = read_arrays(self.path)
        except InputError:
            print(f"ignoring {self.path}: it does not read back")
            return None
        if meta["fingerprint"] != self.fingerprint:
            print(f"ignoring {self.path}: it is from other settings, code or data")
            return None
        return arrays
