"""Plain text for a terminal."""

from __future__ import annotations

from ..formula.atoms import source
from ..formula.breaking import Margin, broken
from ..formula.unicode import columns, unicode
from .document import Step, Table
from .spans import written

_INDENT = "    "
_TIE = "\u00a0"


def text(prose: str) -> str:
    return written(prose, text=str, math=unicode, code=str)


def wrapped(prose: str, width: int) -> str:
    """A short formula is kept on one line."""

    def tied(latex: str) -> str:
        formula = unicode(latex)
        return formula.replace(" ", _TIE) if columns(formula) < width / 2 else formula

    first, *words = written(prose, text=str, math=tied, code=str).split(" ")
    lines = [first]
    for word in words:
        if columns(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return "\n".join(lines).replace(_TIE, " ")


def underlined(line: str, rule: str) -> str:
    return f"{line}\n{rule * columns(line)}"


def listing(model: str) -> str:
    return "\n".join(_INDENT + line for line in model.splitlines())


def display(step: Step, width: int) -> str:
    lines = broken(
        step.formulas, Margin(width - 2 * len(_INDENT), lambda row: columns(unicode(source(row)))), step.stop
    )
    lefts = [f"{unicode(line.left)} " if line.left else "" for line in lines]
    indent = len(_INDENT) + max(map(columns, lefts))
    return "\n".join(
        " " * (indent - columns(left)) + left + "  " * line.right.count(r"\quad ") + unicode(line.right)
        for left, line in zip(lefts, lines)
    )


def table(block: Table, width: int) -> str:
    """In columns if they fit, and otherwise one cell to a line."""
    header, *rows = [[text(cell) for cell in row] for row in (block.header, *block.rows)]
    sizes = [max(map(columns, column)) for column in zip(header, *rows)]
    if len(_INDENT) + sum(sizes) + 3 * (len(sizes) - 1) > width:
        return "\n\n".join("\n".join(f"{_INDENT}{head}: {cell}" for head, cell in zip(header, row)) for row in rows)
    return "\n".join(
        (_INDENT + "   ".join(cell + " " * (size - columns(cell)) for cell, size in zip(row, sizes))).rstrip()
        for row in (header, ["─" * size for size in sizes], *rows)
    )


FILTERS = {function.__name__: function for function in (text, wrapped, underlined, listing, display, table)}
