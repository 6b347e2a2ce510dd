"""Taylor expansions, with a remainder such as O(h²) or with `≈`: what is small, and to which order the sides agree."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..meaning.page import ZERO
from ..meaning.unfolding import terms
from ..names import SAMPLE_SIZES, contains, degree, free, letters, parts, remainders, trails_off
from ..reading import cues
from .step import Step
from .trial import Expansion, Near, Question

MAX_ORDER = 6
_FACTOR, _BOUNDED = Name("#remainder"), (Name("O"), Name("cal:O"))


def expansions(step: Step, asked: Question) -> Iterator[Question]:
    """Between numbers, `≈` says how near the sides are. Between formulas it may say that they start alike."""
    if contains(asked.left + asked.right, t.Moment, t.Integral, t.Limit, t.Optimum, t.Listing, t.Cases):
        return
    told = dict(_centres(step))
    for one in _with_remainder(asked) if remainders(asked.left, asked.right) else _without_remainder(step, asked):
        if one.expansion and all(told.get(x, centre) == centre for x, centre in one.expansion.near):
            yield one


def _centres(step: Step) -> Iterator[tuple[Formula, Formula]]:
    """From "about x = 1" or "as x → ∞", in the sentence that leads up to it."""
    for line in step.page.lines[: step.line.position][-1:] if not cues.ends_sentence(step.line.prose) else ():
        yield from ((x, centre) for x, sign, centre in line.links() if sign in ("=", "to") and cues.nears(line.prose))


def _without_remainder(step: Step, asked: Question) -> Iterator[Question]:
    left = next((meaning.body for meaning in step.scope.meanings(asked.left)), asked.left)
    words = f"{step.line.section.title} {step.said} {step.line.after}"
    is_said = cues.mentions("expansion", words) and not cues.mentions("large", words)
    if trails_off(asked.right):
        asked, is_said = replace(asked, right=_before_the_rest(asked.right)), not cues.mentions("large", words)
    for near in _neighbourhoods(asked.right):
        small = free(*(x for x, _ in near))
        if 0 < (order := degree(asked.right, small)) < min(degree(left, small), MAX_ORDER + 1):
            is_meant = is_said or any(centre != ZERO for _, centre in near) or contains(asked.left, t.Apply)
            yield _expanded(asked, near, max(int(order), cues.order(step.said)), "series" if is_meant else "truncated")


def _expanded(asked: Question, near: Near, order: int, row: str) -> Question:
    where = t.Listing(tuple(t.chain(x, "to", centre) for x, centre in near), "")
    return replace(asked.under(row, where), sense="near", expansion=Expansion(near, order))


def _neighbourhoods(polynomial: Formula) -> list[Near]:
    """Each letter near the a of its `x - a`, or else near 0: one at a time, and all together."""
    small = [x for x in letters(polynomial) if 0 < degree(polynomial, {x.text}) < math.inf and x not in SAMPLE_SIZES]
    small = [x for x in small if x in terms(polynomial)]
    centres: dict[Name, Formula] = {}
    for total in parts(t.Add, polynomial):
        match total.terms:
            case (Name() as x, t.Neg(centre)) if x in small and free(centre).isdisjoint(free(x, *centres)):
                centres.setdefault(x, centre)
            case (Name() as x, t.Number() as opposite) if x in small and total is not polynomial:
                centres.setdefault(x, t.Neg(opposite))
    centred = [(x, centre) for x, centre in centres.items() if x not in letters(*centres.values())]
    plain = [(x, ZERO) for x in small]
    return [near for near in dict.fromkeys([*zip(centred), tuple(centred), *zip(plain), tuple(plain)]) if near][:6]


def _with_remainder(asked: Question) -> Iterator[Question]:
    """Each O(g) on the left is any multiple of g. The one that the right ends in says how far the rest must agree."""
    last = getattr(asked.right, "terms", [asked.right])[-1]
    if remainders(asked.right) != [last]:
        return
    multiples: dict[Formula, Formula] = {}
    for k, call in enumerate(remainders(asked.left)):
        if call.function not in _BOUNDED and (call != last or call not in getattr(asked.left, "terms", ())):
            return
        multiples[call] = _FACTOR.labelled(str(k)) * call.arguments[0] if call.function in _BOUNDED else ZERO
    bare = replace(asked, left=t.substitute(asked.left, multiples), right=_before_the_rest(asked.right))
    for x, centre, power in _vanishing(last):
        yield _expanded(bare, ((x, centre),), power - (last.function in _BOUNDED), "series")


def _before_the_rest(side: Formula) -> Formula:
    known = getattr(side, "terms", ())[:-1]
    return t.Add(known) if known[1:] else next(iter(known), ZERO)


def _vanishing(remainder: t.Apply) -> list[tuple[Name, Formula, int]]:
    """Where the g of O(g) vanishes, and as which power. A count only grows."""
    if remainder.function not in (*_BOUNDED, Name("o")) or remainder.children()[2:]:
        return []
    found: list[tuple[Name, Formula, float]] = []
    match gauge := _unsigned(remainder.arguments[0]):
        case t.Pow(Name() as x, t.Neg(power)):
            found = [(x, t.INFINITY, degree(x**power, {x.text}))]
        case t.Div(t.Number(), bottom):
            found = [(x, t.INFINITY, degree(bottom, {x.text})) for x in letters(bottom) if not contains(bottom, t.Add)]
        case t.Pow(t.Add((Name() as x, t.Neg(centre)))) | t.Add((Name() as x, t.Neg(centre))):
            found = [(x, centre, degree(gauge, {x.text}))] * (x.text not in free(centre))
        case _ if not contains(gauge, t.Add):
            found = [(x, ZERO, degree(gauge, {x.text})) for x in letters(gauge) if x not in SAMPLE_SIZES]
    return [(x, centre, int(power)) for x, centre, power in found if 0 < power <= MAX_ORDER][:1]


def _unsigned(gauge: Formula) -> Formula:
    """O(‖h‖²) is O(h²)."""
    is_size = isinstance(gauge, t.Call) and gauge.function in ("abs", "norm")
    return _unsigned(gauge.children()[0]) if is_size else gauge.map(_unsigned)
