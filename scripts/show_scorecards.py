"""Print the scorecards, and where their files are."""

from pathlib import Path


def main(cards: list[Path]) -> None:
    for path in cards:
        if path.suffix == ".txt":
            print(f"\n{path.read_text()}", end="")
    for path in cards:
        print(f"Wrote {path}")
