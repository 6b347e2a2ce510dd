"""Our own LaTeX as a typesetter sees it: a row of atoms, each with its arguments and scripts.

Terminal text and line breaking work on this, and so take their brackets and their order from the one printer.
"""

from __future__ import annotations

import re

from ..frozen import frozen

Row = tuple["Atom", ...]

FRACTIONS = frozenset({r"\frac", r"\dfrac", r"\tfrac"})
WORDS = frozenset({r"\text", r"\mathrm", r"\operatorname"})
FONTS = frozenset({r"\mathbf", r"\boldsymbol", r"\mathcal", r"\mathbb", r"\mathsf", r"\mathit"})
ACCENTS = {
    **{r"\hat": "\u0302", r"\widehat": "\u0302", r"\bar": "\u0304", r"\overline": "\u0304"},
    **{r"\tilde": "\u0303", r"\widetilde": "\u0303", r"\check": "\u030c", r"\dot": "\u0307"},
}
RELATIONS = {
    **{"=": "=", "<": "<", ">": ">", r"\le": "≤", r"\leq": "≤", r"\ge": "≥", r"\geq": "≥", r"\ne": "≠", r"\neq": "≠"},
    **{r"\approx": "≈", r"\propto": "∝", r"\sim": "~", r"\in": "∈", r"\notin": "∉", r"\to": "→", r"\succ": "≻"},
}
SIGNS = {"+": "+", "-": "−", r"\pm": "±"}
TIMES = {r"\cdot": "·", r"\times": "×"}
LARGE = {r"\sum": "∑", r"\prod": "∏", r"\int": "∫"}
NAMED = frozenset(
    re.findall(r"\S+", r"\log \ln \exp \sin \cos \tan \arctan \sinh \cosh \tanh \det \max \min \sup \lim \mathop")
)
SPACES = frozenset({"\\ ", r"\,", r"\;", r"\quad", r"\qquad"})
OPENING = {"(": "(", "[": "[", r"\lbrace": "{", r"\lvert": "|", r"\lVert": "‖", r"\lfloor": "⌊", r"\lceil": "⌈"}
CLOSING = {")": ")", "]": "]", r"\rbrace": "}", r"\rvert": "|", r"\rVert": "‖", r"\rfloor": "⌋", r"\rceil": "⌉"}

_ARITY = dict.fromkeys([*WORDS, *FONTS, *ACCENTS, r"\sqrt", r"\mathop"], 1) | dict.fromkeys([*FRACTIONS, r"\binom"], 2)
# A bracket of a fixed size is one token, and pairs with nothing: its partner may be on another line.
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|(?:\\bigg?[lr])?(?:\\[A-Za-z]+|\\.|\S)")
_ENDS = (*CLOSING, "}", r"\right")


@frozen
class Atom:
    """`head` is a character or a command. Brackets, braces and environments hold one argument, and have a `closing`.

    `source` is the LaTeX of the whole atom with the space after it, and `scripts` is its tail from `_` or `^` on.
    """

    head: str
    arguments: tuple[Row, ...] = ()
    closing: str = ""
    stretched: bool = False
    below: Row = ()
    above: Row = ()
    source: str = ""
    scripts: str = ""

    @property
    def bracketed(self) -> bool:
        return bool(self.closing) and self.head != "{" and not self.environment

    @property
    def environment(self) -> str:
        return self.head[7:-1] if self.head.startswith(r"\begin") else ""

    def cells(self) -> list[list[Row]]:
        """Of a matrix or of cases, by rows."""
        return [split(row, "&") for row in split(self.arguments[0], "\\\\")]


def atoms(latex: str) -> Row:
    reader = _Reader(latex)
    row = reader.row()
    while reader.next:  # a bracket that closes nothing
        row += (reader.atom(), *reader.row())
    return row


def source(row: Row) -> str:
    return "".join(atom.source for atom in row)


def split(row: Row, separator: str) -> list[Row]:
    cuts = [-1, *(k for k, atom in enumerate(row) if atom.head == separator), len(row)]
    return [row[start + 1 : end] for start, end in zip(cuts, cuts[1:])]


class _Reader:
    def __init__(self, latex: str) -> None:
        self.latex = latex
        self.tokens = [(len(latex), ""), *reversed([(found.start(), found[0]) for found in _TOKEN.finditer(latex)])]
        self.position, self.next = self.tokens.pop()

    def take(self) -> str:
        if taken := self.next:
            self.position, self.next = self.tokens.pop()
        return taken

    def row(self) -> Row:
        row = []
        while self.next and self.next not in _ENDS and not self.next.startswith(r"\end"):
            row.append(self.atom())
        return tuple(row)

    def atom(self) -> Atom:
        start, nucleus = self.position, self.nucleus()
        if self.next == r"\limits":
            self.take()
        if self.next not in ("_", "^"):
            return Atom(*nucleus, (), (), self.latex[start : self.position])
        middle = self.position
        scripts: dict[str, Row] = {"_": (), "^": ()}
        while self.next in scripts:
            mark = self.take()
            scripts[mark] = self.argument()
        whole, tail = self.latex[start : self.position], self.latex[middle : self.position]
        return Atom(*nucleus, scripts["_"], scripts["^"], whole, tail)

    def nucleus(self) -> tuple[str, tuple[Row, ...], str, bool]:
        """The head, the arguments, the closing, and whether it is stretched."""
        head = self.take()
        if head == r"\left":
            return self.take(), (self.row(),), self.take() and self.take(), True
        if head in OPENING or head == "{" or head.startswith(r"\begin"):
            return head, (self.row(),), self.take(), False
        return head, tuple(self.argument() for _ in range(_ARITY[head])) if head in _ARITY else (), "", False

    def argument(self) -> Row:
        start, nucleus = self.position, self.nucleus()
        if nucleus[0] == "{":
            return nucleus[1][0]
        return (Atom(*nucleus, (), (), self.latex[start : self.position]),)
