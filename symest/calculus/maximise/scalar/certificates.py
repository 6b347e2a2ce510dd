"""Each stage goes before the kernel as soon as it is found, whether or not it will be taken up or told."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import sympy

from ....algebra.concavity import is_smooth
from ....formula import tree as t
from ....formula.context import REALS, Range, Variable
from ....formula.tree import Formula, Name
from ....kernel.facts import Fact, Refuted, Undecided
from ....kernel.slopes import (
    allowed_values,
    always_moving,
    differentiated,
    first_derivative_test,
    heights_at,
    level,
    never_exceeded,
    none_allowed,
    without_bound,
)
from .narrator import SIGNS, Narrator
from .program import Program
from .stages import Candidates, Empty, Flat, Monotone, SinglePeak, Stage, Threshold


def certified(narrator: Narrator, posed: Program, stage: Stage) -> list[Fact[Any]]:
    """The function and the limits are those that were `posed`, and not the stage's own account of them."""
    page, facts = narrator.page, list[Fact[Any]]()
    new = [Variable(Name(u.name), role="parameter") for u in posed.unknowns if u.name not in page.context.variables]
    # Where the judge finds no sample in a case, perhaps there is none.
    with page.scope(page.context.declare(*new)), narrator.within(stage.program), suppress(Undecided):
        facts.extend(_facts(narrator, posed, stage))
    return facts


def _facts(narrator: Narrator, posed: Program, stage: Stage) -> Iterator[Fact[Any]]:
    """That the highest of several candidates is the maximum is judged where they are compared."""
    context, x, plainly = narrator.page.context, Name(stage.x.name), narrator.plainly
    if isinstance(stage, Empty) and not posed.is_discrete(stage.x):
        yield none_allowed(context, x)
    if isinstance(stage, Empty) or stage.x in posed.choices:
        return
    limits = [(g, sign) for g, sign in posed.limits if g.has(stage.x) and not g.has(sympy.Indexed)]
    written = [t.chain(plainly(g), SIGNS[sign], 0) for g, sign in limits if sign.nonnegative]
    low, high = (plainly(end.value) if end.finite else None for end in (stage.span.low, stage.span.high))
    range = Range(low, high, stage.span.low.closed, stage.span.high.closed)
    is_whole = stage.x in posed.integers  # then its ends are rounded inwards
    yield (allowed := allowed_values(context, x, [] if is_whole else written, REALS if is_whole else range))
    function = plainly(sympy.Add(*(term for term in posed.terms if term.has(stage.x))))
    yield (slope := differentiated(context, function, x, _derivative(narrator, stage, function)))
    if isinstance(stage, Flat):
        yield level(context, slope)
    elif isinstance(stage, Monotone) and (stage.best is None or is_whole):
        yield always_moving(context, slope, allowed, stage.direction)
    elif isinstance(stage, Monotone | SinglePeak | Threshold):
        yield first_derivative_test(context, slope, allowed, plainly(stage.best))
    if isinstance(stage, Candidates):
        if not set(stage.winners) <= set(stage.candidates):
            raise Refuted("the highest candidate is none of them")
        reached = [c for c in stage.candidates if not (c.side or c.by_limit or c.height.is_infinite)]
        yield heights_at(context, plainly(posed.height), x, [(plainly(c.point), plainly(c.height)) for c in reached])
    if isinstance(stage, Monotone | Candidates) and stage.best is None:
        approached = stage.approached
        if approached.height == sympy.oo:
            yield without_bound(context, slope, plainly(approached.point), approached.side)
        elif approached.height is not None:
            yield never_exceeded(context, plainly(posed.height), plainly(approached.height))


def _derivative(narrator: Narrator, stage: Stage, function: Formula) -> Formula:
    """In the form from which its sign was read. Where there are kinks, the judge works it out by itself."""
    if not is_smooth(stage.program.height, [stage.x]):
        return t.Derivative(function, (Name(stage.x.name),))
    if not (equation := stage.equation if isinstance(stage, SinglePeak | Candidates) else None):
        return narrator.plainly(sympy.Add(*stage.score))
    product = equation.product
    below = (product.multiplier, *(pole**power for pole, power in product.poles.items()))
    above = (product.constant, equation.polynomial)
    top, bottom = (t.mul(*(t.Group(narrator.plainly(part)) for part in parts)) for parts in (above, below))
    return top / bottom
