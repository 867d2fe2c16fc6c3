"""A folder of solves, a file each, named by their inputs. docs/solves.md gives the format.

Every file appears by a rename, so a kill or a full disk never leaves half of one, and two calls
can share the folder.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from spanbench.data.datasets import Dataset
from spanbench.data.folders import unused_name
from spanbench.data.storage import FORMAT_VERSION, atomic, read_json
from spanbench.data.tables import safe_in_a_spreadsheet
from spanbench.errors import InputError
from spanbench.readers.solutions import read_solution


class Store:
    def __init__(self, folder: Path, *, is_reused: bool) -> None:
        """Solves are `is_reused` only from a folder that the user has named as a store."""
        self.folder, self.is_reused = folder, is_reused
        self._open()

    def solution(self, key: str, sample: Dataset) -> np.ndarray | None:
        """The stored row for `sample`, which may hold NaN. A file of the wrong shape is refused."""
        path = self._solved.get(key, self.folder / "solved" / f"{key}.npy")
        return read_solution(path, sample) if path.exists() else None

    def failure(self, key: str) -> str:
        """How an earlier solve of this input failed. It is empty if none did."""
        path = self.folder / "failed" / f"{key}.txt"
        return path.read_text(encoding="utf-8").strip() if path.exists() else ""

    def keep(self, key: str, sample: Dataset, row: np.ndarray) -> None:
        self._write_input("inputs", key, sample)
        with self._writing("solved", f"{key}.npy") as stream:
            np.save(stream, sample.layout_u.sample(row))

    def keep_failure(self, key: str, sample: Dataset, problem: str) -> None:
        self._write_input("inputs", key, sample)
        with self._writing("failed", f"{key}.txt") as stream:
            stream.write(f"{problem}\n".encode())

    def ask_for(self, samples: dict[str, Dataset]) -> None:
        """Writes the inputs that an outside solver must solve, and lists all that are waiting."""
        for key, sample in samples.items():
            if not (self.folder / "pending" / f"{key}.npz").exists():
                self._write_input("pending", key, sample)
        rows = []
        for path in sorted(self.folder.glob("pending/*.npz"), key=_age):
            if path.stem in self._solved and path.stem not in samples:
                (self.folder / "inputs").mkdir(exist_ok=True)
                path.replace(self.folder / "inputs" / path.name)
                continue
            with np.load(path) as arrays:
                numbers = {name: arrays[name].item() for name in arrays if name != "f"}
            files = {
                "id": path.stem,
                "input": f"pending/{path.name}",
                "solution": f"solved/{path.stem}.npy",
            }
            rows.append(files | {name: v for name, v in numbers.items() if name not in files})
        table = pd.DataFrame(rows, columns=None if rows else ["id", "input", "solution"])
        with self._writing("", "pending.csv") as stream:
            stream.write(
                safe_in_a_spreadsheet(table).to_csv(index=False, lineterminator="\n").encode()
            )

    def oldest(self, template: Dataset) -> tuple[str, Dataset] | None:
        """The first solved input that has the layout of `template`, and its key."""
        for path in sorted(self.folder.glob("inputs/*.npz"), key=_age):
            if path.stem not in self._solved:
                continue
            with np.load(path) as arrays:
                f = arrays["f"] if "f" in arrays and not template.is_table else np.empty(0)
                parameters = {
                    name: arrays[name][None] for name in template.parameters if name in arrays
                }
            if parameters.keys() == template.parameters.keys() and f.size == template.layout_f.size:
                row = f[None] if template.is_table else template.layout_f.rows(f, 1)
                return path.stem, template.with_inputs(row, **parameters)
        return None

    def look_number(self, claim: str, look: str) -> int:
        """Which look at a claim this is, from 1. A repeat of an earlier one is no new look."""
        path = self.folder / "looks" / claim / look
        return int(path.read_text()) if path.exists() else 1 + len(list(path.parent.glob("[!.]*")))

    def record_look(self, claim: str, look: str) -> None:
        number = self.look_number(claim, look)
        with self._writing(f"looks/{claim}", look) as stream:
            stream.write(f"{number}\n".encode())

    def set_aside(self) -> Path:
        """Moves the whole folder to a new name, and starts an empty one."""
        aside = self.folder.replace(
            unused_name(self.folder.with_name(f"{self.folder.name}-earlier"))
        )
        self._open()
        return aside

    def _open(self) -> None:
        header = self.folder / "store.json"
        if not header.exists():
            with self._writing("", header.name) as stream:
                stream.write(json.dumps({"format_version": FORMAT_VERSION}).encode())
        (self.folder / "solved").mkdir(exist_ok=True)
        read_json(header)  # which refuses a later format
        self._solved = {path.stem: path for path in sorted(self.folder.glob("solved/[!.]*"))}

    def _write_input(self, part: str, key: str, sample: Dataset) -> None:
        arrays = {name: values[0] for name, values in sample.parameters.items()}
        if not sample.is_table:
            arrays["f"] = sample.layout_f.sample(sample.f[0])
        elif "f" not in arrays and all(np.asarray(v).dtype.kind != "U" for v in arrays.values()):
            arrays["f"] = sample.inputs[0]
        with self._writing(part, f"{key}.npz") as stream:
            np.savez(stream, **arrays)

    @contextmanager
    def _writing(self, part: str, name: str) -> Iterator[IO[bytes]]:
        try:
            with atomic(self.folder / part / name, tag=f".{os.urandom(4).hex()}") as stream:
                yield stream
        except OSError as error:
            raise InputError(f"cannot keep solves in {self.folder}: {error.strerror}") from error


def _age(path: Path) -> tuple[int, str]:
    return path.stat().st_mtime_ns, path.name
