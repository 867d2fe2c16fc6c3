"""Run one job: `python -m spanbench.workflow.job SCRIPT SETTINGS --output FILE... --NAME FILE...`.

SETTINGS is JSON. The script's `main` gets a `Job`. On failure, the last line says why.
"""

import gc
import json
import runpy
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spanbench.errors import InputError


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    files: dict[str, list[Path]]

    def file(self, name: str) -> Path:
        (path,) = self.files[name]
        return path


def _main(script: str, settings: str, *arguments: str) -> int:
    files: dict[str, list[Path]] = {}
    for argument in arguments:
        if argument.startswith("--"):
            group = files[argument[2:]] = []
        else:
            group.append(Path(argument))
    try:
        runpy.run_path(script)["main"](Job(json.loads(settings), files))
    except (InputError, OSError) as error:
        print(f"error: {error}")
    except Exception as error:
        traceback.print_exc()
        print(f"error: {type(error).__name__}: {' '.join(str(error).split())}")
    else:
        return 0
    return 1


if __name__ == "__main__":
    # Most jobs are mostly imports, and the collector spends a third of those, and a second at
    # exit, walking modules that are all alive.
    gc.set_threshold(200_000)
    code = _main(*sys.argv[1:])
    gc.freeze()
    sys.exit(code)
