"""A correction in the author's own text: what they wrote, with the one edit made."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from ...formula import tree as t
from ...formula.tree import Formula
from ..reading.document import Line, Member
from ..reading.layout import tidied
from ..reading.reader import read, readings
from ..reading.syntax import parse
from ..reading.tokens import Unreadable
from ..wording import is_written, typeset

_EXPONENT = r"\^\s*(?:\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|\\[a-zA-Z]+\{[^{}]*\}|\\[a-zA-Z]+|\([^()]*\)|-?\d+|[^\s{])"


def corrected(line: Line, member: Member, written: Formula, mended: Formula) -> str:
    """Empty unless the new text reads back as the mended formula."""
    side, usage, macros = member.side, line.section.usage, line.statement.macros
    found = (pair for pair in read(side.items, usage, member.variable) if pair[0] == written)
    with suppress(Unreadable, StopIteration):
        tree, reader = next(found)
        source = _Source(side.passage.tex, reader.spans, side.passage.plain)
        first, last = side.items[0].start, side.items[-1].end
        for start, end, new in source.splices(tree, mended):
            text = tidied(source.tex[first:start] + new + source.tex[end:last])
            with suppress(Unreadable):
                row = parse(macros.expand(text, side.passage.plain)) if macros else ()
                if _flat(mended) in map(_flat, readings(row, usage, member.variable)[:2]):
                    return text
    return ""


def _flat(formula: Formula) -> Formula:
    """The same for formulas that differ only in where a product's brackets and its sign stand."""
    formula = formula.map(_flat)
    match formula:
        case t.Neg(t.Neg(body)):
            return body
        case t.Mul(factors):
            return t.mul(*factors)
        case t.Add(terms):
            return t.add(*terms)
    return formula


class _Source:
    def __init__(self, tex: str, spans: list[tuple[Formula, int, int]], plain: bool) -> None:
        self.tex, self.plain = tex, plain
        self.places: dict[int, list[tuple[int, int]]] = {}
        self.texts: dict[Formula, str] = {}
        for formula, start, end in spans:
            self.places.setdefault(id(formula), []).append((start, end))
            self.texts.setdefault(formula, tex[start:end])

    def splices(self, old: Formula, new: Formula) -> Iterator[tuple[int, int, str]]:
        """Ways to write the change, the smallest first."""
        places = self.places.get(id(old), [])
        pairs = [pair for pair in zip(old.children(), new.children()) if pair[0] != pair[1]]
        if type(old) is type(new) and len(old.children()) == len(new.children()) and len(pairs) == 1:
            yield from self.splices(*pairs[0])
        for start, end in places[:: -1 if old in new.children() else 1]:
            text = self.tex[start:end]
            if new == t.Neg(old) and (plus := re.search(r"\+(?=[\s&\\]*$)", self.tex[:start])):
                yield plus.start(), plus.end(), "-"
            if old == t.Neg(new) and text.startswith("-"):
                yield from ((start, start + 1, sign) for sign in ("", "+"))
            if isinstance(old, t.Pow | t.Transpose) and new == old.children()[0]:
                yield from ((start + power.start(), start + power.end(), "") for power in re.finditer(_EXPONENT, text))
            if "\0" not in (spelt := self.spelt(new)):
                is_argument = re.search(r"([_^}]|frac.?|sqrt)\s*$", self.tex[:start]) is not None  # braces do not print
                forms = spelt, f" {spelt} ", *[f"{{{spelt}}}"] * (is_argument or not isinstance(new, t.Add))
                yield from ((start, end, form) for form in (*forms, f"({spelt})"))

    def spelt(self, node: Formula, enclosed: bool = False) -> str:
        """In the author's own text, as far as its parts were written."""
        if enclosed and isinstance(node, t.Add | t.Neg):
            return f"({self.spelt(node)})"
        if node in self.texts:
            return self.texts[node]
        match node:
            case t.Neg(body):
                return f"-{self.spelt(body, True)}"
            case t.Add(terms):
                return re.sub(r"\+ -\s*", "- ", " + ".join(map(self.spelt, terms)))
            case t.Mul(factors):
                return (" * " if self.plain else " ").join(self.spelt(factor, True) for factor in factors)
            case t.Div(top, bottom):
                return ("(%s)/(%s)" if self.plain else r"\frac{%s}{%s}") % (self.spelt(top), self.spelt(bottom))
            case t.Pow(base, exponent):
                inner = "%s" if isinstance(base, t.Name | t.Index | t.Apply | t.Moment) else "(%s)"
                raised = "^%s" if len(self.spelt(exponent)) == 1 else "^(%s)" if self.plain else "^{%s}"
                return (inner + raised) % (self.spelt(base), self.spelt(exponent))
            case t.Call("log" | "exp" as function, (inside,)):
                return "\\" * (not self.plain) + f"{function}({self.spelt(inside)})"
            case t.Name(text) if self.plain and text.isalpha():
                return text
        is_safe = all(is_written(name) for name in t.free_names(node)) and not self.plain or isinstance(node, t.Number)
        return typeset(node) if is_safe else "\0"
