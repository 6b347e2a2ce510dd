"""What the model gives in decimals is shown in decimals, and so is what is computed from measurements."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from math import prod

from ..derivation import Block, Paragraph, Phrase, Section, Sentence, Step, Table
from ..formula import tree as t
from ..formula.numerals import numeral, places
from ..formula.tidy import ONE, tidy
from ..formula.tree import Formula, Relation
from ..frozen import frozen


@frozen
class Decimals:
    """The data are `measured` if they are not whole numbers. `typed` are the decimals of the null hypothesis."""

    measured: bool = False
    typed: Collection[Fraction] = ()

    def applied(self, section: Section) -> Section:
        if not (self.measured or self.typed):
            return section
        return replace(section, blocks=tuple(map(self._block, section.blocks)))

    def _block(self, block: Block) -> Block:
        match block:
            case Paragraph(sentences):
                return Paragraph(tuple(map(self._sentence, sentences)))
            case Step(reason, formulas):
                return replace(
                    block, reason=tuple(map(self._sentence, reason)), formulas=tuple(map(self._formula, formulas))
                )
        return Table(block.header, tuple(tuple(map(self._phrase, row)) for row in block.rows))

    def _sentence(self, said: Sentence) -> Sentence:
        return Sentence(said.key, {name: self._phrase(slot) for name, slot in said.slots.items()})

    def _phrase(self, phrase: Phrase) -> Phrase:
        if isinstance(phrase, tuple):
            return tuple(map(self._phrase, phrase))
        if isinstance(phrase, Sentence):
            return self._sentence(phrase)
        return self._formula(phrase) if isinstance(phrase, Formula) else phrase

    def _formula(self, formula: Formula) -> Formula:
        return self._as_typed(_without_fraction(formula) if self.measured else formula)

    def _as_typed(self, formula: Formula) -> Formula:
        """1.2 N for 6N/5, and (S - 1.2 N)²/S for (5S - 6N)²/(25 S)."""
        if not self.typed:
            return formula
        formula = formula.map(self._as_typed)
        if not isinstance(formula, t.Div) or not t.free_names(formula):
            return formula
        (above, top), (below, bottom) = _coefficient(formula.numerator), _coefficient(formula.denominator)
        scales, factors = zip(*map(self._rescaled, top.factors if isinstance(top, t.Mul) else (top,)))
        divisor = below / (above * prod(scales)) if above else None
        if divisor and places(divisor) is not None and (prod(scales) != 1 or divisor in self.typed):
            return tidy(t.mul(*factors) / _times(divisor, bottom))
        if below in {each.denominator for each in self.typed} and bottom == ONE and above != 1:
            return _times(above / below, top)
        return formula

    def _rescaled(self, factor: Formula) -> tuple[Fraction, Formula]:
        """25 and (S - 1.2 N)², for (5S - 6N)²."""
        match factor:
            case t.Pow(t.Add((first, t.Neg(second))), t.Number(2)):
                (a, x), (b, y) = _coefficient(first), _coefficient(second)
                if a and b / a in self.typed:
                    return a**2, (x - _times(b / a, y)) ** 2
                if b and a / b in self.typed:
                    return b**2, (_times(a / b, x) - y) ** 2
        return Fraction(1), factor


def _coefficient(product: Formula) -> tuple[Fraction, Formula]:
    match product:
        case t.Number(value):
            return value, ONE
        case t.Mul((t.Number(value), *rest)):
            return value, t.mul(*rest)
    return Fraction(1), product


def _times(coefficient: Fraction, factor: Formula) -> Formula:
    return tidy(numeral(coefficient, decimals=True) * factor)


def _without_fraction(formula: Formula) -> Formula:
    """`x̄ = 36/35 ≈ 1.029` becomes `x̄ ≈ 1.029`: such a fraction says nothing of a measurement."""
    if not (isinstance(formula, Relation) and _is_decimal(formula.sides[-1]) and _is_fraction(formula.sides[-2])):
        return formula
    *sides, _, last = formula.sides
    if not sides:
        return last
    signs = formula.signs
    return Relation((*sides, last), (*signs[:-2], signs[-1])) if signs[-2] == "=" else formula


def _is_decimal(side: Formula) -> bool:
    return not t.free_names(side) and any(isinstance(node, t.Number) and node.decimals for node in side.walk())


def _is_fraction(side: Formula) -> bool:
    """Or an array of fractions."""
    plain = all(isinstance(node, t.Div | t.Neg | t.Number | t.Array) for node in side.walk())
    return plain and any(isinstance(node, t.Div) for node in side.walk()) and not _is_decimal(side)
