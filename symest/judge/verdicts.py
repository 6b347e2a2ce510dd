"""From trials at many points, and an exact reduction, to a verdict."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import islice

from ..formula import tree as t
from ..formula import values as v
from ..formula.context import Context
from ..formula.tree import Formula, Relation
from ..formula.values import Undefined, Unevaluable
from .claims import Claim, Comparison, Consequence, Maximiser, Rescaling, Verdict
from .points import Endless, Point, conditions, points, setting
from .proof import proves
from .trials import Failure, paired, trial

ATTEMPTS = 240
MAX_UNDEFINED = 30
WORK = 25_000  # nodes evaluated, past which the least number of points is enough
LEAST = 3
CONFIRMING_DIGITS = 100
VAST = 1e50


def judge(claim: Claim, context: Context, quick: bool = False) -> Verdict:
    """`quick` tries a few points only: it neither proves, nor looks for a counter-example in small numbers."""
    try:
        return _recalled(claim, _prepared(claim, context), quick)
    except Undefined as error:
        return Verdict("unchecked", str(error))
    except (OverflowError, RecursionError):
        return Verdict("unchecked", "it is too large to evaluate")


def _formulas(claim: Claim) -> list[Formula]:
    match claim:
        case Comparison(left, _, right):
            return [left, right]
        case Rescaling(before, after, factor, right_factor):
            return [before, after, factor, *filter(None, [right_factor])]
        case Consequence(premise, conclusion):
            return [premise, conclusion]
        case Maximiser(objective, at):
            return [objective, *at, *at.values()]


def _prepared(claim: Claim, context: Context) -> Context:
    """Frees the names that the claim varies, and makes `S = 0` a definition, since chance seldom meets it."""
    match claim:
        case Consequence(unknown=unknown):
            context = context.free(unknown.text)
        case Maximiser(at=names) | Comparison(varying=names) if names:
            context = context.free(*(name.text for name in names))
    for assumption in context.assumptions:
        match assumption:
            case Relation((t.Name(text) as name, body), ("=",)) if text not in context.dependencies(body):
                if text not in context.values and name not in context.definitions:
                    context = context.define(name, body)
    return context


def _recalled(claim: Claim, context: Context, quick: bool) -> Verdict:
    """The cases of an argument repeat its claims. Where all that bears on one is the same, so is its verdict."""
    formulas = _formulas(claim)
    required = conditions(formulas, context)
    if context.values or isinstance(claim, Maximiser):  # data must not be kept alive
        return _judge(claim, context, required, quick)
    earlier = _earlier(claim, quick, *required)
    if earlier and (own := setting([*formulas, *required], context)):
        for other, verdict in [*earlier]:  # another thread may add to it
            if setting([*formulas, *required], other) == own:
                return verdict
    earlier.append((context, verdict := _judge(claim, context, required, quick)))
    return verdict


@lru_cache(maxsize=128)
def _earlier(*question: object) -> deque[tuple[Context, Verdict]]:
    return deque(maxlen=2)


def _judge(claim: Claim, context: Context, required: list[Relation], quick: bool) -> Verdict:
    unequal = isinstance(claim, Maximiser) or isinstance(claim, Comparison) and claim.sign[0] in "<>!"
    in_pieces = not unequal and _is_piecewise(claim)
    wanted = 16 if unequal else 32 if in_pieces else 8
    wanted = LEAST if quick or isinstance(claim, Consequence) else wanted
    agreed, undefined, work, reason = 0, 0, 0.0, "no point was found that meets the assumptions"
    for point in points(context, required, "mixed" if unequal or in_pieces else "generic", ATTEMPTS):
        budget = point.evaluator.budget
        try:
            failure = _confirmed(claim, point, required)
        except Unevaluable:
            raise
        except Undefined as error:
            undefined, reason, work = undefined + 1, str(error), work + budget - point.evaluator.budget
            if not point.drawn or undefined > MAX_UNDEFINED * (agreed + 1) or work > 10 * WORK:
                break
            if undefined == 1 and isinstance(claim, Comparison) and _never_has_value(claim.left, context):
                break
            continue
        if failure:
            return _wrong(point, failure) if quick else _simplest(claim, context, required, _wrong(point, failure))
        agreed, work = agreed + 1, work + budget - point.evaluator.budget
        if not point.drawn:
            return Verdict("proved" if _is_exact(claim, point) or not quick and proves(claim, context) else "sampled")
        if agreed == 2 and not quick and proves(claim, context):
            return Verdict("proved")
        if agreed >= wanted or agreed >= LEAST and work > WORK:
            break
    return Verdict("sampled") if agreed >= min(LEAST, 2) else Verdict("unchecked", reason)


def _never_has_value(formula: Formula, context: Context) -> bool:
    """Whether it is arithmetic on a number that does not exist, such as log 0."""
    if isinstance(formula, t.Add | t.Neg | t.Mul | t.Div | t.Pow | t.Group | t.Call):
        if context.dependencies(formula):
            return any(_never_has_value(part, context) for part in formula.children())
        try:
            Point(context, 0).value(formula)
        except Undefined:
            return True
    return False


def _is_piecewise(claim: Claim) -> bool:
    """Two formulas may agree on the piece that a few points happen to fall in, as where an indicator is 0."""
    nodes = (node for formula in _formulas(claim) for node in formula.walk() if type(node) in (t.Cases, t.Call))
    return any(not isinstance(node, t.Call) or node.function in ("indicator", "min", "max") for node in nodes)


def _is_exact(claim: Claim, point: Point) -> bool:
    """Whether a claim about numbers alone was decided in rational arithmetic."""
    if not isinstance(claim, Comparison) or claim.sign == "in" or point.evaluator.error or point.evaluator.rounded:
        return False
    return all(type(x) is Fraction for x in v.flattened([point.value(claim.left), point.value(claim.right)]))


def _confirmed(claim: Claim, point: Point, required: list[Relation]) -> Failure | None:
    """A failure counts only if the same gap is seen again with more digits; rounding error would shrink."""
    failure = trial(claim, point, required)
    if failure and point.style == "wide" and _has_vast_terms(claim, point.afresh()):
        raise Undefined("the two sides could not be computed accurately")
    if failure is None or all(type(x) is Fraction for x in v.flattened(failure.sides)):
        return failure
    with v.precision.mp.workdps(CONFIRMING_DIGITS):
        again = trial(claim, point.afresh(), required)
    if again is None:
        return None
    before, after = _gap(failure), _gap(again)
    if point.style == "wide" and 0 < after < 1 / VAST:  # as log Φ(40) is rounded to 0
        raise Undefined("the two sides could not be computed accurately")
    if after == before or abs(after - before) <= before / 100:
        return failure
    if after < before * 1e-8:
        return None
    raise Undefined("the two sides could not be computed accurately")


def _has_vast_terms(claim: Claim, point: Point) -> bool:
    """They may cancel in all the digits that we have, as in x - √(x² - 1)."""
    sums = (node for formula in _formulas(claim) for node in point.context.unfolded(formula) if isinstance(node, t.Add))
    for term in dict.fromkeys(term for node in sums for term in node.terms):
        with suppress(Undefined):
            if type(value := point.value(term)) is not Fraction and v.is_scalar(value) and VAST < abs(value) < math.inf:
                return True
    return False


def _gap(failure: Failure) -> v.Value:
    return max(abs(v.real(x) - v.real(y)) if x != y else 0 for x, y in paired(*failure.sides))


def _wrong(point: Point, failure: Failure) -> Verdict:
    return Verdict("wrong", counterexample=_numbers(point.drawn), sides=failure.sides, moved=_numbers(failure.moved))


def _numbers(drawn: Mapping[str, v.Value]) -> dict[str, v.Value]:
    """An endless sequence is given by the members that were used. An arbitrary function cannot be written down."""
    members = {
        t.Name(name).labelled(",".join(map(str, at))).text: member
        for name, value in drawn.items()
        if isinstance(value, Endless)
        for at, member in sorted(value.members.items())
    }
    return members | {name: value for name, value in drawn.items() if not callable(value)}


def _simplest(claim: Claim, context: Context, required: list[Relation], found: Verdict) -> Verdict:
    """The same verdict at the smallest of some points that a person can work by hand."""
    if not found.counterexample:
        return found
    failures = list(islice(_simple_failures(claim, context, required), 3))
    return min(failures, key=lambda verdict: len(repr(verdict.counterexample)), default=found)


def _simple_failures(claim: Claim, context: Context, required: list[Relation]) -> Iterator[Verdict]:
    work = 0.0
    for point in points(context, required, "simple", 40):
        budget = point.evaluator.budget
        with suppress(Undefined):
            if failure := _confirmed(claim, point, required):
                yield _wrong(point, failure)
        if (work := work + budget - point.evaluator.budget) > WORK:
            return


def typical_sign(formula: Formula, context: Context) -> int:
    """1 or -1 if the formula has that sign at several random points, else 0. It is a guess, to choose how to write."""
    seen = set()
    general = replace(context, values={})  # so that data do not change the look of a formula
    for point in islice(points(general, conditions([formula], general), "mixed", 40), 12):
        with suppress(Undefined):
            seen.add(v.compare(v.scalar(point.value(formula)), Fraction(0)))
        if {1, -1} <= seen:
            return 0
    return sum(seen)
