"""The probabilities and covariances that follow from those to which the page gives values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, permutations, product
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.tree import Formula, Name
from ...formula.values import Undefined
from ..costs import cost
from ..names import COMPLEMENT, contains, degree, free, is_numeric, letters
from ..reading import cues
from .definitions import Definition, Meaning

if TYPE_CHECKING:
    from .scope import Scope

GIVEN = "the values that the page gives"
MAX_EVENTS = 5
Weights = list[Fraction]  # one for each cell of the table of all the events


def meanings(scope: Scope, node: Formula) -> Iterator[Meaning]:
    if isinstance(node, t.Apply) and node.function == Name("P"):
        found = _chance(scope, node)
    else:
        found = _covariance(scope, node) if isinstance(node, t.Moment) and node.operator != "E" else None
    yield from [Meaning(found, cost("convention"), basis=GIVEN)] if found else []


def _chance(scope: Scope, asked: t.Apply) -> Formula | None:
    """P(A | B) = c says that P(A, B) - cP(B) = 0, which is linear in the cells. One that repeats others is left out."""
    stated = _stated_chances(scope)
    events = list(dict.fromkeys(_event(part)[0] for call in (asked, *stated) for part in call.arguments + call.given))
    if not stated or asked in stated or len(events) > MAX_EVENTS:
        return None
    cells = [set(zip(events, truths)) for truths in product((True, False), repeat=len(events))]
    laws: list[Weights] = []

    def both(call: t.Apply) -> list[Weights]:
        conditions = ({*map(_event, parts)} for parts in (call.arguments + call.given, call.given))
        return [_reduced([Fraction(condition <= cell) for cell in cells], laws) for condition in conditions]

    for call, value in stated.items():
        if _ratio(*(pair := both(call))) is None and any(law := [x - value * y for x, y in zip(*pair)]):
            laws.append(law)
    found = _ratio(*both(asked))
    return t.number(found) if found is not None and 0 < found < 1 else None


def _stated_chances(scope: Scope) -> dict[t.Apply, Fraction]:
    """Since the last line that gave one of them a second value, with which another problem may have begun."""
    found: dict[t.Apply, Fraction] = {}
    for one in scope.page.glossary.entries.get("P", []):
        if one.line.position < scope.line.position and isinstance(one.head, t.Apply) and (value := _value(one)):
            is_same = abs(found.setdefault(one.head, value) - value) < value / 100
            found = found if is_same else {one.head: value}
    return {head: value for head, value in found.items() if _is_given(scope, head)}


def _value(definition: Definition) -> Fraction | None:
    body = definition.member.readings[0]
    with suppress(Undefined):
        if is_numeric(body) and isinstance(value := evaluate(body, Context()), Fraction):
            return value
    return None


def _is_given(scope: Scope, term: Formula) -> bool:
    """As a number, which the words since then have not set aside."""
    lines = (m.line for m in scope.defined(term) if m.is_value and m.line and m.source and m.source.head == term)
    return any(not cues.starts_over(scope.page.words_since(line, scope.line)) for line in islice(lines, 1))


def _event(part: Formula) -> tuple[Formula, bool]:
    is_denied = isinstance(part, t.Apply) and part.function == COMPLEMENT
    return (part.children()[1], False) if is_denied else (part, True)


def _reduced(weights: Weights, laws: Sequence[Weights]) -> Weights:
    for law in laws:
        share = next(x / y for x, y in zip(weights, law) if y)
        weights = [x - share * y for x, y in zip(weights, law)]
    return weights


def _ratio(top: Weights, bottom: Weights) -> Fraction | None:
    """If it is the same in every table that meets the laws."""
    share = next((x / y for x, y in zip(top, bottom) if y), None)
    return share if share is not None and all(x == share * y for x, y in zip(top, bottom)) else None


def _covariance(scope: Scope, node: t.Moment) -> Formula | None:
    """By the mean of the product, or by bilinearity, where the page gives what that takes."""
    first, last = node.arguments[0], node.arguments[-1]
    variates = [x for x in letters(first, last) if x.text in scope.symbols.random or x.text in "XYZ"]
    is_linear = all(degree(x, free(*variates)) == 1 for x in (first, last)) and not contains(node, t.Index)
    if node.given or not is_linear or scope.symbols.evidence.shows_arrays([node]):
        return None
    if _is_given(scope, mixed := t.Moment("E", (first**2 if first == last else t.Mul((first, last)),))):
        return mixed - t.Moment("E", (first,)) * t.Moment("E", (last,))
    stated = ((x, y) for x, y in permutations(variates, 2) if _is_given(scope, t.Moment("Cov", (x, y))))
    moments = {pair: t.Moment("Cov", given) for given in stated for pair in (given, given[::-1])}
    if not moments or node in moments.values() or len(moments) < len(variates) * (len(variates) - 1):
        return None
    zeros = dict.fromkeys(variates, t.number(0))

    def slope(side: Formula, x: Name) -> Formula:
        return t.substitute(side, zeros | {x: t.number(1)}) - t.substitute(side, zeros)

    pairs = product(variates, variates)
    return t.add(*(slope(first, x) * slope(last, y) * moments.get((x, y), t.Moment("Var", (x,))) for x, y in pairs))
