"""Whether two results may be ranked together, and if not, why."""

from collections.abc import Mapping
from typing import Any

_WORDS = {
    "n_grid": "grid intervals",
    "k": "diffusivity",
    "spaces": "test spaces",
    "train_spaces": "train spaces",
    "train_count": "training samples",
    "test_count": "test samples",
    "rates": "learning rates",
}


def differences(ours: Mapping[str, Any], standard: Mapping[str, Any]) -> str:
    """Each setting of `standard` that `ours` does not share, in words. Empty if they agree."""
    found = []
    for key, expected in standard.items():
        if (value := ours.get(key)) != expected:
            shown, usual = _shown(value), _shown(expected)
            contrast = f"{shown} instead of {usual}" if shown != usual else "other ones"
            found.append(f"{_WORDS.get(key, key.replace('_', ' '))}: {contrast}")
    return "; ".join(found)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return str(len(value)) if len(value) > 4 else " ".join(map(_shown, value)) or "none"
    if isinstance(value, int | float):
        return f"{value:,g}"
    return "not recorded" if value is None else str(value)
