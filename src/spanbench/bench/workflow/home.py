"""Where the Snakefile and its files are: inside an installed package, or at a checkout's root."""

from pathlib import Path

_PACKAGED = Path(__file__).parents[2] / "_workflow"
WORKFLOW = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[4]
REFERENCE = WORKFLOW / "results" / "reference"
LEADERBOARD = WORKFLOW / "results" / "leaderboard"


def published_scores() -> list[Path]:
    return sorted(REFERENCE.glob("scores/*.csv"))


def folder_config() -> Path:
    """Where the working folder keeps its settings. The other name is for a shared folder."""
    return Path("spanbench.yaml" if Path("spanbench.yaml").exists() else "config.yaml")
