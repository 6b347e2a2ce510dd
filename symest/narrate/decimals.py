"""What is computed from measurements is shown in decimals, as they were."""

from __future__ import annotations

from dataclasses import replace

from ..derivation import Block, Paragraph, Phrase, Section, Sentence, Step, Table
from ..formula import tree as t
from ..formula.tree import Formula, Relation


def in_decimals(section: Section) -> Section:
    """`x̄ = 36/35 ≈ 1.029` becomes `x̄ ≈ 1.029`: such a fraction says nothing of a measurement."""
    return replace(section, blocks=tuple(map(_block, section.blocks)))


def _block(block: Block) -> Block:
    match block:
        case Paragraph(sentences):
            return Paragraph(tuple(map(_sentence, sentences)))
        case Step(reason, formulas):
            return replace(block, reason=tuple(map(_sentence, reason)), formulas=tuple(map(_formula, formulas)))
    return Table(block.header, tuple(tuple(map(_phrase, row)) for row in block.rows))


def _sentence(said: Sentence) -> Sentence:
    return Sentence(said.key, {name: _phrase(slot) for name, slot in said.slots.items()})


def _phrase(phrase: Phrase) -> Phrase:
    if isinstance(phrase, tuple):
        return tuple(map(_phrase, phrase))
    if isinstance(phrase, Sentence):
        return _sentence(phrase)
    return _formula(phrase) if isinstance(phrase, Formula) else phrase


def _formula(formula: Formula) -> Formula:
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
