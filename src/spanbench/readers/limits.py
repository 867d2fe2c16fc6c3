"""The largest inputs that are read. Each is checked before any value is loaded."""

from pathlib import Path

from spanbench.errors import InputError

MAX_POINTS = 2048 * 2048
MAX_VALUES = 125_000_000
MAX_CSV_BYTES = 250_000_000


def check_csv_size(path: Path) -> None:
    if (size := path.stat().st_size) > MAX_CSV_BYTES:
        raise InputError(
            f"{size / 1e6:,.0f} MB is past the limit of {MAX_CSV_BYTES / 1e6:,.0f} MB for CSV: "
            "save the arrays as .npz or HDF5"
        )
