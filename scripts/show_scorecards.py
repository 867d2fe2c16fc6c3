"""Print scorecards or the leaderboard, and where their files are."""

from pathlib import Path


def main(cards: list[Path]) -> None:
    texts = [path for path in cards if path.suffix == ".txt"]
    for path in texts:
        print(f"\n{path.read_text()}", end="")
    print()
    for path in texts:
        endings = [card.suffix for card in cards if card.with_suffix(".txt") == path != card]
        print(f"Wrote {path}, and beside it {', '.join(endings)}")
