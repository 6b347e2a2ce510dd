"""Means and variances that a page takes as known: those of a named law, μ and σ², and those of independent terms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..names import is_random, name_of
from . import densities
from .definitions import Meaning

if TYPE_CHECKING:
    from .scope import Scope

_MU, _SIGMA, _VALUE = Name("mu"), Name("sigma"), Name("x'")


def meanings(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    if node.given or len(node.arguments) > 1 or scope.evidence.shows_arrays(node.arguments):
        return
    yield from _by_law(scope, node)
    if scope.line.section.topic_says("independent") and (apart := _by_independence(node)):
        yield Meaning(apart, basis="independence")
    yield from _by_letters(scope, node)


def _by_law(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    """E g(X) is the integral, or the sum, of g against the density."""
    subject = node.arguments[0]
    drawn = {part for part in subject.walk() if isinstance(part, Name) and any(scope.laws(part, exactly=True))}
    if len(drawn) != 1:
        return
    law = next(scope.laws(name := drawn.pop(), exactly=True))
    uses: set[Formula] = {part for part in subject.walk() if isinstance(part, t.Index) and part.base == name}
    uses = uses or {name}
    if law.given or len(uses) > 1 or any(isinstance(part, t.BINDERS + (t.Moment,)) for part in subject.walk()):
        return
    body = t.substitute(subject, {uses.pop(): _VALUE})
    if any(is_random(part) for part in body.walk() if isinstance(part, Name)):
        return
    family = densities.family(law.family)
    for mean in densities.averages(law.family, _VALUE):
        moment = mean(body) if node.operator == "E" else mean(body**2) - mean(body) ** 2
        yield Meaning(moment, basis=f"the {family} density", doubtful=family not in densities.SETTLED)


def _by_letters(scope: Scope, node: t.Moment) -> Iterator[Meaning]:
    subject, letters = node.arguments[0], scope.line.section.usage.values
    squared = node.operator == "E" and isinstance(subject, t.Pow) and subject.exponent == t.number(2)
    subject = subject.base if squared and isinstance(subject, t.Pow) else subject
    name = name_of(subject) if isinstance(subject, Name | t.Index) else None
    if name is None or name.text.removeprefix("bar:").removesuffix("_n") not in ("X", "Y", "x", "y"):
        return
    variance = _SIGMA**2 / scope.sizes("i")[0] if name.text.startswith("bar:") else _SIGMA**2
    moment = variance if node.operator == "Var" else variance + _MU**2 if squared else _MU
    if {_MU.text, _SIGMA.text} & t.free_names(moment) <= letters:
        yield Meaning(moment, basis="μ and σ² as the mean and the variance", guessed=True)


def _by_independence(node: t.Moment) -> Formula | None:
    def of(part: Formula) -> Formula:
        return replace(node, arguments=(part,))

    match node.operator, node.arguments[0]:
        case "Var", t.Add(terms) if _are_apart(terms):
            return t.add(*map(of, terms))
        case "E", t.Mul(factors) if _are_apart(factors):
            return t.mul(*map(of, factors))
        case "Var", t.Fold("sum") as total:
            return replace(total, body=of(total.body))
        case "Var", t.Mul((*scale, t.Fold() as total)) if not any(map(_random_in, scale)):
            return t.mul(*scale) ** 2 * of(total)
        case "Var", t.Div(t.Fold() as total, scale) if not _random_in(scale):
            return of(total) / scale**2
        case "Var", Name(text) if text.startswith("bar:") and text.isascii() and "_" not in text:
            index, size = Name("i'"), Name("n")
            return t.Fold("sum", of(Name(text[4:])[index]), index, t.number(1), size) / size**2
    return None


def _random_in(formula: Formula) -> set[Formula]:
    if isinstance(formula, Name | t.Index):
        return {formula} if (name := name_of(formula)) and is_random(name) else set()
    return set().union(*map(_random_in, formula.children()))


def _are_apart(parts: tuple[Formula, ...]) -> bool:
    """Whether there are several random letters, none an estimate, and no two parts share one."""
    found = [letter for part in parts for letter in _random_in(part)]
    return len(set(found)) == len(found) > 1 and not any("hat:" in str(t.free_names(letter)) for letter in found)
