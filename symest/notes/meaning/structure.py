"""What the words call a matrix: symmetric, diagonal, idempotent, square, or with orthonormal columns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tree import Name
from ..names import letter
from ..reading import cues
from ..reading.document import Line
from .shapes import key

Structure = frozenset[str]
GENERAL = "general"
_ORTHOGONAL = r"orthogonal(?! (proj|col|comp|des))"
_WORDS = {
    "symmetric": r"(?<![-\w])(symmetric|definite\b|covariance|precision)|orthogonal proj|(?<!비)대칭",
    "diagonal": r"(?<![-\w])(?<!block )diagonal\b(?! (e|bl|ter))|대각 ?행렬",
    "idempotent": r"idempotent|orthogonal proj|멱등",
    "orthonormal": rf"{_ORTHOGONAL}|orthonormal(?! rows)|직교 ?행렬",
    "square": rf"\bsquare\b(?! root)|{_ORTHOGONAL}",
    GENERAL: r"\b(general|arbitrary)\b",
}
_ADJECTIVES = re.compile(
    r"(?<![-\w])(?<!block )((symmetric|(\w+-)?definite|diagonal|idempotent|ortho\w+|square|covariance|precision|general"
    r"|arbitrary|projections?),? )+(?!(and|but|of|to|so|then|where|with|while|since)\b)(\w+ )?$"
)
_DIAGONALISED = re.compile(r"(?i)SVD|singular value dec|eigen.?(value )?dec|spectral (dec|theorem)|[값잇] ?분해")
_THIN = re.compile(r"\b(thin\b|truncat|compact|reduced|economy|rank|approx)")


class Structures:
    def __init__(self, lines: list[Line], starting: Sequence[Variable] = ()) -> None:
        self.starting = {x.name.text + "[]" * len(x.length) for x in starting if x.shape and x.structure}
        self.stated: dict[str, list[tuple[Line, Structure]]] = defaultdict(list)
        for line in (line for line in lines if not line.is_case):
            for found, said in _stated(line):
                self.stated[found].append((line, said))

    def of(self, found: str, line: Line) -> Structure:
        """All that was said since it was last called general; or else what is said right after the line."""
        stated = self.stated.get(found, [])
        before = [said for other, said in stated if other.position <= line.position]
        after = [said for other, said in stated if other.inline and other.position < line.position + 5]
        known = frozenset(["symmetric"] * (found in self.starting))
        for said in before or after[:1]:
            known = said if GENERAL in said else known - {GENERAL} | said
        return known


def _stated(line: Line) -> Iterator[tuple[str, Structure]]:
    subject = line.members[0].formula
    named = _ADJECTIVES.search(" ".join(line.prose.split()) + " ")
    words = f"{named[0] if named else ''} {cues.predicated(line.description) * (not cues.takes_a_part(line.sentence))}"
    called = frozenset(name for name, pattern in _WORDS.items() if re.search(pattern, words))
    projects = "projection" in words and not re.search("oblique|random", line.prose + words)
    for found in filter(None, map(key, getattr(subject, "items", [subject]) if subject else ())):
        said = called | {"symmetric", "idempotent"} if projects and letter(Name(found)) in "HMP" else called
        is_design = letter(Name(found)) == "X" and "square" not in words  # only its columns are orthogonal
        yield from [(found, said - {"square"} if is_design else said)] * bool(said)
    words = f"{line.prose[-200:]} {line.sentence} {line.after} {line.members[-1].sign}"
    for product in line.formulas if _DIAGONALISED.search(words) else ():
        match product:
            case t.Mul((Name(u), Name(d), t.Transpose(Name(v)))):
                yield from ((u, frozenset(["orthonormal"])), (d, frozenset(["diagonal"])))
                yield v, frozenset(["orthonormal", *["square"] * (not _THIN.search(words))])
