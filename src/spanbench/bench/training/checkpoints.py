"""Saved progress of a long run, used only by the same settings, code and data."""

import time
from pathlib import Path

import numpy as np

from spanbench.calling import sources
from spanbench.data.storage import read_arrays, write_arrays
from spanbench.errors import InputError


class Checkpoint:
    def __init__(self, path: Path, seconds: float, identity: str) -> None:
        """`identity` stands for the job's settings, the package's code and the data."""
        self.path, self.seconds, self.identity = path, seconds, identity
        self._saved_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= self.seconds

    def save(self, arrays: dict[str, np.ndarray]) -> None:
        write_arrays(
            self.path, arrays, {"fingerprint": self.identity, "files": sources.users_files()}
        )
        self._saved_at = time.monotonic()

    def load(self) -> dict[str, np.ndarray] | None:
        if not self.path.exists():
            return None
        try:
            arrays, meta = read_arrays(self.path)
        except InputError:
            print(f"ignoring {self.path}: it does not read back")
            return None
        edited = [
            name for name, then in meta.get("files", {}).items() if sources.digest(name) != then
        ]
        if meta["fingerprint"] != self.identity or edited:
            print(f"ignoring {self.path}: it is from other settings, code or data")
            return None
        return arrays
