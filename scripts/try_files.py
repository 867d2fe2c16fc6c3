"""Before any job: do a user's files read, and share their grids?"""

from pathlib import Path
from typing import Any

from spanbench.readers.measured import check_files


def main(paths: list[Path], keys: dict[str, Any]) -> None:
    check_files(paths, keys)
