"""The widths of a table's columns, for the typesetters that do not work them out."""

from __future__ import annotations

from collections.abc import Sequence

from ..formula.atoms import atoms
from ..formula.breaking import ems
from ..formula.unicode import columns
from .spans import spans

PADDING = 1.2  # between two columns, in ems


def wrapped_widths(rows: Sequence[Sequence[str]], width: float) -> list[tuple[float, bool]]:
    """Each column's width, and whether it wraps. In a table that is too wide prose wraps, and formulas do not."""
    cells = [[_widths(cell) for cell in column] for column in zip(*rows)]
    natural = [max(map(sum, column)) for column in cells]
    least = [max(max(cell, default=0) for cell in column) for column in cells]
    excess, slack = sum(natural) + PADDING * len(natural) - width, sum(natural) - sum(least)
    kept = 1 - min(1, excess / slack) if excess > 0 and slack else 1
    return [
        (most, False) if kept == 1 or most - low < 4 else (low + max(kept * (most - low), 3), True)
        for most, low in zip(natural, least)
    ]


def _widths(cell: str) -> list[float]:
    """Of each word and formula."""
    return [
        size
        for kind, run in spans(cell)
        for size in ([ems(atoms(run))] if kind == "math" else [0.5 * columns(word) + 0.3 for word in run.split()])
    ]
