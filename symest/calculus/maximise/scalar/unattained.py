"""Proofs that there is no maximum: a way out is guessed in floating point, and then followed exactly."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy
import sympy

from ....algebra.asymptotes import is_unbounded, towards
from ....algebra.concavity import is_concave
from ....algebra.rewriting import split
from ....algebra.signs import Facts, Sign
from ....derivation import Sentence, sentence
from ....formula import tree as t
from ....formula.evaluate import evaluate
from ....formula.values import Unevaluable, real
from ....kernel.facts import Undecided
from ....numerics.ascent import Ascent
from ....numerics.search import Search, plain_point
from .data import MAX_SPELLED, GivenNumbers
from .narrator import Narrator
from .program import Program
from .surface import Surface

Path = Mapping[Any, Any]  # each unknown as a function of EPSILON, which tends to 0
EPSILON = sympy.Symbol("#epsilon", positive=True)
SMALL = sympy.Rational(1, 10**12)
ON_THE_WAY = Facts(((EPSILON, Sign.POSITIVE), (SMALL - EPSILON, Sign.NONNEGATIVE)))
MAX_PROBED = 1000  # rows
FAR, NEAR = 1e4, 1e-5


def unbounded(
    narrator: Narrator, surface: Surface, spelled: Callable[[], Program], data: GivenNumbers, outcome: Search
) -> Sentence | None:
    """A path on which the function grows without bound, as when a mixture's component shrinks onto one point."""
    program = surface.program
    if surface.rows > MAX_PROBED or surface.whole.any() or any(g.has(sympy.Indexed) for g, _ in program.limits):
        return None
    paths = [(_followed(surface, outcome.escape.end), SMALL)] if outcome.escape else []
    start = outcome.peaks[0] if outcome.peaks else plain_point(surface)
    growing = False
    for path, small in (*paths, *((probe, SMALL**2) for probe in _probes(surface, start))):
        if _stays_inside(program, path) and _grows(program, data, path, small):
            if surface.rows <= MAX_SPELLED and is_unbounded(spelled().height.xreplace(path), EPSILON):
                return _along(narrator, program, path)
            growing = True
    if growing:
        raise Undecided(sentence("maximise.seems_unbounded", f=narrator.noun))
    return None


def _followed(surface: Surface, point: Any) -> Path:
    """Where a climb that ended at this point seems to have been going."""
    path, data = {}, numpy.concatenate([[numpy.inf], *surface.columns()])
    for x, value, low, high in zip(surface.unknowns, point, surface.low, surface.high):
        nearest = data[numpy.argmin(abs(data - value))]
        if abs(value) > FAR:
            path[x] = _rational(value / abs(point).max(), 1000) / EPSILON
        elif min(value - low, high - value) < NEAR:
            path[x] = _end(surface, x, -1 if value - low < NEAR else 1)
        else:
            path[x] = _rational(nearest) if abs(nearest - value) < NEAR else _rational(value, 100)
    return path


def _probes(surface: Surface, start: Any) -> Iterator[Path]:
    """Each unknown goes to each of its ends, alone or with a location put on the commonest observation."""
    plain = {x: _rational(value, 100) for x, value in zip(surface.unknowns, start)}
    commonest = [
        values[counts.argmax()] for values, counts in (numpy.unique(c, return_counts=True) for c in surface.columns())
    ]
    for x in surface.unknowns:
        for side in (side for side in (-1, 1) if surface.program.end(x, side).is_finite):
            yield (path := {**plain, x: _end(surface, x, side)})
            locations = [
                other for other in surface.unknowns if other != x and not surface.program.end(other, 1).is_finite
            ]
            yield from ({**path, other: _rational(value)} for other in locations for value in commonest)


def _end(surface: Surface, x: Any, side: int) -> Any:
    return surface.program.end(x, side) - side * EPSILON


def _rational(value: float, denominator: int = 10**12) -> Any:
    return sympy.Rational(Fraction(repr(float(value))).limit_denominator(denominator))


def _stays_inside(program: Program, path: Path) -> bool:
    return all(ON_THE_WAY.sign(g.xreplace(path)) in sign for g, sign in program.limits)


def _grows(program: Program, data: GivenNumbers, path: Path, small: Any) -> bool:
    points = [{x.name: Fraction(v.subs(EPSILON, e)) for x, v in path.items()} for e in (small, small**2)]
    before, after = (data.value(program.height, point) for point in points)
    return before is not None and after is not None and real(after) > real(before) + 1


def _along(narrator: Narrator, program: Program, path: Path) -> Sentence:
    if len(path) == 1:
        ((x, way),) = path.items()
        end = towards(way, EPSILON, sympy.S.Zero, ON_THE_WAY)
        return sentence("maximise.unbounded", **narrator.approach(program, x, end))
    epsilon = narrator.page.fresh("varepsilon", "delta", "t")
    written = {
        x: narrator.plainly(value.xreplace({EPSILON: narrator.page.sympy(epsilon)})) for x, value in path.items()
    }
    point = tuple(t.equal(narrator.name(x), value) for x, value in written.items())
    return sentence(
        "maximise.unbounded_along",
        level=narrator.level,
        point=point,
        epsilon=epsilon,
        others=narrator.has_eliminated(program),
    )


def endless_ascent(narrator: Narrator, program: Program, data: GivenNumbers, escape: Ascent) -> Sentence | None:
    """A direction in which a concave function never stops rising, as when a line separates the two classes.

    A concave function whose slope at infinity is not negative rises all the way, unless it is constant along the line.
    It is not constant if its slope at the other infinity is negative.
    """
    if program.limits or not is_concave(program.height, program.unknowns, program.inside):
        return None
    previous, last = escape.before, escape.end
    guesses = [guess / abs(guess).max() for guess in (last - previous, last) if abs(guess).max() > 0]
    for guess, coarseness in ((guess, coarseness) for coarseness in (10, 1000, 10**6) for guess in guesses):
        direction = [Fraction(share).limit_denominator(coarseness) for share in guess]
        if _rises_for_ever(narrator, program, data, direction):
            return _towards(narrator, program, direction)
    return None


def _rises_for_ever(narrator: Narrator, program: Program, data: GivenNumbers, direction: list[Fraction]) -> bool:
    def slope(side: int) -> Any:
        line = {x: side * share for x, share in zip(program.unknowns, direction)}
        return evaluate(_far_slope(narrator, program.height, line), data.context)

    try:
        return type(forwards := slope(1)) is Fraction and forwards >= 0 > slope(-1)
    except Unevaluable:
        return False


def _towards(narrator: Narrator, program: Program, direction: list[Fraction]) -> Sentence:
    if len(direction) == 1:
        return sentence("maximise.endless", **narrator.approach(program, program.unknowns[0], direction[0] * sympy.oo))
    names, steps = t.Listing(tuple(map(narrator.name, program.unknowns))), t.Listing(tuple(map(t.number, direction)))
    return sentence("maximise.endless_ascent", level=narrator.level, x=names, direction=steps)


def _far_slope(narrator: Narrator, e: Any, direction: Mapping[Any, Fraction]) -> t.Formula:
    """The limit of e(sθ)/s as s grows, for sums of linear terms and logarithms of sums of exponentials."""

    def of(part: Any) -> t.Formula:
        return _far_slope(narrator, part, direction)

    def over_rows(operator: str, term: t.Formula, total: Any) -> t.Formula:
        index, low, high = total.limits[0]
        return t.Fold(operator, term, t.Name(index.name), narrator.plainly(low), narrator.plainly(high))

    def of_logarithm(part: Any) -> t.Formula:
        if isinstance(part, sympy.Sum):
            return over_rows("max", of_logarithm(part.function), part)
        if part.is_Add:
            return t.call("max", *map(of_logarithm, part.args))
        if part == 1 or isinstance(part, sympy.exp):
            return t.number(0) if part == 1 else of(part.args[0])
        raise Unevaluable("no such form")

    constant, varying = split(e, *direction)
    if varying == 1 or e in direction:
        return t.number(direction.get(e, 0))
    if constant != 1:
        return narrator.plainly(constant) * t.Group(of(varying))
    if e.is_Add:
        return t.add(*map(of, e.args))
    if isinstance(e, sympy.Sum):
        return over_rows("sum", of(e.function), e)
    if isinstance(e, sympy.log):
        return of_logarithm(e.args[0])
    raise Unevaluable("no such form")
