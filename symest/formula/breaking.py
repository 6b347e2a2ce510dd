"""Breaks a display that is wider than the page, where a compositor would.

First between formulas, then before relation signs, between terms, between factors, and last inside brackets.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from ..frozen import frozen
from . import atoms as kinds
from .atoms import Atom, Row, atoms, source

_SCRIPT = 0.8  # digits and letters at script size are wider than their nominal 70%
_WIDTHS = {
    **dict.fromkeys(kinds.RELATIONS, 1.34),
    **dict.fromkeys([*kinds.SIGNS, r"\times"], 1.23),
    **dict.fromkeys([r"\dots", r"\cdots", r"\ldots"], 1.35),
    **{name: 0.5 * len(name) - 0.2 for name in kinds.NAMED},
    **{r"\sum": 1.62, r"\prod": 1.45, r"\int": 1.17, r"\cdot": 0.73, r"\mid": 0.84, r"\quad": 1, r"\qquad": 2},
    **{",": 0.45, ".": 0.28, "!": 0.28, "'": 0.28, "\\ ": 0.33, "m": 0.88, "w": 0.75, r"\infty": 1, r"\nabla": 0.84},
}
_TALL = re.compile(r"\\(?:frac|binom|sum|prod|int|begin)")
_LIMITS_BELOW = (r"\sum", r"\prod", r"\max", r"\min", r"\lim", r"\sup", r"\mathop")


def ems(row: Row) -> float:
    """The width in Computer Modern, erring a little on the wide side."""
    return sum(map(_ems, row))


def _ems(atom: Atom) -> float:
    scripts = _SCRIPT * max(ems(atom.below), ems(atom.above)) if atom.scripts else 0
    return max(_nucleus(atom), scripts) if atom.head in _LIMITS_BELOW else _nucleus(atom) + scripts


def _nucleus(atom: Atom) -> float:
    head = atom.head
    if atom.environment:
        rows = atom.cells()
        widths = [max(ems(row[k]) for row in rows if k < len(row)) for k in range(max(map(len, rows)))]
        return sum(widths) + len(widths) + 0.8
    if head.startswith(r"\big"):
        return 0.9 if head.startswith(r"\bigg") else 0.5
    if not atom.arguments:
        return _WIDTHS.get(head, 0.5 if head.isdigit() else 0.86 if head.lstrip("\\")[:1].isupper() else 0.57)
    inside = max(map(ems, atom.arguments))
    if atom.bracketed:
        return inside + (1.75 if atom.stretched else 0.78)
    if head == r"\text":
        return sum(0.5 if character.isascii() else 1 for character in source(atom.arguments[0]))
    if head in (r"\mathbf", r"\boldsymbol"):
        return 1.12 * inside
    return inside + (0.24 if head in kinds.FRACTIONS else {r"\sqrt": 1, r"\binom": 1.5}.get(head, 0))


@frozen
class Line:
    """The lines of a display align where `left` meets `right`."""

    left: str
    right: str


@frozen
class Margin:
    """`width` is in the unit that `measure` gives."""

    width: float
    measure: Callable[[Row], float] = ems

    def size(self, latex: str) -> float:
        return self.measure(atoms(latex))

    def holds(self, lines: Sequence[Line]) -> bool:
        return max(self.size(x.left) for x in lines) + max(self.size(x.right) for x in lines) <= self.width


def broken(formulas: Sequence[str], margin: Margin, stop: str = "") -> list[Line]:
    """The formulas side by side if they fit. A wide matrix, which cannot be broken, may still pass the margin."""
    whole = r", \qquad ".join(formulas) + stop
    if margin.size(whole) <= margin.width:
        return [Line("", whole)]
    ends = [","] * (len(formulas) - 1) + [stop]
    chains = [_cut(atoms(formula + end), _at_relation) for formula, end in zip(formulas, ends)]
    indent = max(margin.measure(chain[0]) for chain in chains if len(chain) > 1 or chain is chains[0])
    sides = [margin.measure(side) for chain in chains for side in chain[1:]]
    if all(len(chain) > 1 for chain in chains) and (indent <= margin.width / 4 or indent + max(sides) <= margin.width):
        return [
            Line("" if k else source(chain[0]).strip(), line)
            for chain in chains
            for k, line in enumerate(_sides(chain[1:], margin.width - indent, margin))
        ]
    return [Line("", line) for chain in chains for line in _flush_left(chain, margin)]


def _flush_left(chain: list[Row], margin: Margin) -> list[str]:
    """With a long left side, the other sides stand under it."""
    whole = tuple(atom for side in chain for atom in side)
    if margin.measure(whole) <= margin.width:
        return [source(whole).strip()]
    first = _wrapped(chain[0], margin.width, margin)
    rest = _sides(chain[1:], margin.width - margin.size(r"x \quad"), margin)
    if len(rest) == 1 and len(first) > 1 and margin.size(f"{first[-1]} {rest[0]}") <= margin.width:
        return [*first[:-1], f"{first[-1]} {rest[0]}"]
    return [*first, *(rf"\quad {line}" for line in rest)]


def _sides(sides: list[Row], room: float, margin: Margin) -> list[str]:
    """A line for each side, but for a short one, such as a final number."""
    lines: list[str] = []
    for side in sides:
        if lines and margin.measure(side) < room / 5 and margin.size(f"{lines[-1]} {source(side)}") <= room:
            lines[-1] += f" {source(side).strip()}"
        else:
            lines += _wrapped(side, room, margin)
    return lines


def _wrapped(row: Row, room: float, margin: Margin) -> list[str]:
    if margin.measure(row) <= room:
        return [source(row).strip()]
    (_, first), *rest = _pieces(row, room - margin.size(r"\quad \times \biggl( \biggr)"), margin)
    lines = [first]
    for lead, piece in rest:
        if margin.size(lines[-1] + piece) <= room:
            lines[-1] += piece
        else:
            lines.append(rf"\quad {lead}{piece}")
    return [line.strip() for line in lines]


def _pieces(row: Row, room: float, margin: Margin) -> list[tuple[str, str]]:
    """The row in parts that each fit, with the sign that a part needs when it starts a line."""
    if margin.measure(row) <= room:
        return [("", source(row))]
    for cuts in (_after_comma, _at_term, _at_operator, _at_factor):
        if len(parts := _cut(row, cuts)) > 1:
            pieces = []
            for part in parts:
                (_, first), *rest = _pieces(part, room, margin)
                times = cuts in (_at_operator, _at_factor) and part is not parts[0] and part[0].head not in kinds.TIMES
                pieces += [(r"\times " if times else "", first), *rest]
            return pieces
    at = max(range(len(row)), key=lambda k: margin.measure(row[k : k + 1]))
    before, widest, after = source(row[:at]), row[at], source(row[at + 1 :])
    if widest.head in kinds.FRACTIONS:
        pieces = _quotient(widest.arguments[0], widest.arguments[1], room, margin)
        argument = at > 0 and row[at - 1].head in kinds.NAMED  # of a logarithm, which had no brackets
        return _between(before, _between(r"\biggl[ ", pieces, r"\biggr] ") if argument else pieces, after)
    if widest.bracketed and "." not in (widest.head, widest.closing):
        inner = _enclosed(widest.head, widest.arguments[0], widest.closing, room - margin.size(before), margin)
        return _between(before, inner, widest.scripts + after)
    return [("", source(row))]


def _quotient(above: Row, below: Row, room: float, margin: Margin) -> list[tuple[str, str]]:
    """A fraction as a product, which can be broken."""
    if margin.measure(below) <= room - margin.size(r"\frac{1}{}"):
        first, rest = [("", rf"\frac{{1}}{{{source(below)}}} ")], _enclosed("(", above, ")", room, margin)
    else:
        first = _enclosed("(", above, ")", room, margin)
        rest = _between("", _enclosed("(", below, ")", room, margin), "^{-1} ")
    return [*first, (r"\times ", rest[0][1]), *rest[1:]]


def _enclosed(opening: str, row: Row, closing: str, room: float, margin: Margin) -> list[tuple[str, str]]:
    """Brackets of a fixed size, since `\\left` and `\\right` cannot stand on different lines."""
    size = r"\bigg" if _TALL.search(source(row)) else r"\big"
    return _between(f"{size}l{opening} ", _pieces(row, room, margin), f" {size}r{closing} ")


def _between(before: str, pieces: list[tuple[str, str]], after: str) -> list[tuple[str, str]]:
    pieces = [(pieces[0][0], before + pieces[0][1]), *pieces[1:]]
    return [*pieces[:-1], (pieces[-1][0], pieces[-1][1] + after)]


def _cut(row: Row, cuts: Callable[[Atom, Atom], bool]) -> list[Row]:
    starts = [0, *(k for k in range(1, len(row)) if cuts(row[k - 1], row[k])), len(row)]
    return [row[start:end] for start, end in zip(starts, starts[1:])]


def _at_relation(before: Atom, after: Atom) -> bool:
    return after.head in kinds.RELATIONS


def _after_comma(before: Atom, after: Atom) -> bool:
    return before.head == ","


def _at_term(before: Atom, after: Atom) -> bool:
    return after.head in kinds.SIGNS and before.head not in (*kinds.RELATIONS, *kinds.SIGNS, *kinds.TIMES)


def _at_operator(before: Atom, after: Atom) -> bool:
    """A sum or a product goes to the next line whole, if it fits there."""
    return after.head in kinds.LARGE and _at_factor(before, after)


def _at_factor(before: Atom, after: Atom) -> bool:
    """Never between an operator, a derivative or a function's name and what it acts on."""
    operator = before.head in kinds.FRACTIONS and before.arguments[0][0].head in ("d", r"\partial")
    complete = before.bracketed or (before.head in (*kinds.FRACTIONS, r"\sqrt") and not operator)
    complete = complete or (bool(before.above) and before.head not in (*kinds.LARGE, r"\nabla"))
    return after.head in kinds.TIMES or complete and after.head not in (*kinds.SPACES, "!", "/", ",", ".")
