"""Tables for a terminal, and text for LaTeX."""

import pandas as pd

_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"}
_LATEX |= {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"}


def aligned(table: pd.DataFrame) -> str:
    """Of a table of strings."""
    columns = [[name, "-" * len(name), *values] for name, values in table.items()]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)) + "\n"


def escape_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))
