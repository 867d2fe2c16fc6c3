"""Progress of work in the user's own process."""

import sys
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, is_wanted: bool, **options: Any) -> tqdm:
    """It shows only if the work takes a while, and does not flood a log file."""
    seconds = 0.2 if sys.stderr.isatty() else 5
    return tqdm(desc=title, delay=2, mininterval=seconds, disable=not is_wanted, **options)
