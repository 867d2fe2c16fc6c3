"""One job: a script, its settings, its code and its files. It travels as a command line."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel


class Job(BaseModel):
    # These decide the result, and so make up its fingerprint.
    script: str  # `tables.shifts` is that function of scripts/tables.py, and `train` its `main`
    settings: dict[str, Any]  # keyword arguments of the script's `main`
    code: dict[str, str | None]  # digests of the files that it runs (see code.py)
    inputs: dict[str, list[Path]] = {}
    # These say how to run it.
    outputs: list[Path] = []
    is_stored: bool = False  # a dataset or run, which `--rerun-triggers mtime` keeps
    libraries: list[str] = []  # for the worker to import beforehand
    sees_gpu: bool = False
    is_cold: bool = False  # it needs a new interpreter
    seconds: float = 0.1  # a guess, which weighs it in the progress bar

    @property
    def input_files(self) -> list[Path]:
        return [path for group in self.inputs.values() for path in group]

    @property
    def kind(self) -> str:
        """The folder of its outputs under results/SCALE, such as `data` or `runs`."""
        return self.outputs[0].parts[2] if self.outputs else ""

    @property
    def named_files(self) -> dict[str, str | None]:
        """The part of `code` that is the user's: the files that their config names."""
        return {name: each for name, each in self.code.items() if name.startswith("user:")}

    @property
    def checkpoint(self) -> Path:
        """Where a network's job saves its progress."""
        return self.outputs[0].with_suffix(".checkpoint.npz")

    def to_arguments(self) -> list[str]:
        """Files are words of their own, because the system limits the length of one word."""
        words = [json.dumps(self.model_dump(mode="json", exclude={"inputs", "outputs"}))]
        for name, group in {**self.inputs, "outputs": self.outputs}.items():
            words += [f"--{name}", *map(str, group)]
        return words

    @classmethod
    def from_arguments(cls, words: Sequence[str]) -> "Job":
        files: dict[str, list[Path]] = {}
        for word in words[1:]:
            if word.startswith("--"):
                group = files[word[2:]] = []
            else:
                group.append(Path(word))
        return cls(**json.loads(words[0]), outputs=files.pop("outputs"), inputs=files)
