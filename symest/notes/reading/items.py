"""What is on the page, before it has a meaning: rows of letters with their scripts, brackets and fractions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

Row = tuple["Item", ...]


@dataclass(frozen=True, eq=False)
class Item:
    """`kind` is number, letter, word, mark, sign, text, group, frac, binom, sqrt, table or bad.

    A group's `text` is its two brackets, or nothing for braces. A sign keeps what is written over it in `sup`.
    """

    kind: str
    text: str
    start: int = 0
    end: int = 0
    parts: tuple[Row, ...] = ()
    sub: Row | None = None
    sup: Row | None = None
    primes: int = 0
    accents: tuple[str, ...] = ()
    bold: bool = False

    @property
    def plain(self) -> bool:
        return self.sub is None and self.sup is None and not self.primes

    @property
    def symbol(self) -> bool:
        return self.kind in ("letter", "word")

    def marks(self, *texts: str) -> bool:
        return self.kind == "mark" and self.text in texts


def rows_in(row: Row) -> Iterator[Row]:
    """This row and every row inside it."""
    yield row
    for item in row:
        for inner in (*item.parts, item.sub, item.sup):
            if inner:
                yield from rows_in(inner)


def split(row: Row, *marks: str) -> list[Row]:
    cuts = [-1, *(k for k, item in enumerate(row) if item.marks(*marks)), len(row)]
    return [row[a + 1 : b] for a, b in zip(cuts, cuts[1:])]


def spelling(row: Row | None) -> str:
    """A short plain spelling, by which labels are told apart."""
    return "".join(map(_spelt, row or ()))


def _spelt(item: Item) -> str:
    inside = ",".join(map(spelling, item.parts))
    body = inside if item.kind == "group" and not item.text else f"({inside})" if item.parts else item.text
    scripts = "".join(mark + spelling(script) for mark, script in (("_", item.sub), ("^", item.sup)) if script)
    return "".join(item.accents).replace("rm", "") + body + scripts + "'" * item.primes
