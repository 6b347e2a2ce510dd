"""The highest of finitely many candidates."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE, limit
from ...algebra.rewriting import shortest
from ...algebra.roots import cleared
from ...algebra.signs import Facts, Sign
from .conditions import Conditions
from .intervals import Interval
from .landscape import Landscape
from .stages import Candidate, Rivals, Stage

DIGITS = 30  # heights that agree to so many digits are tied


def rivals(x: Any, span: Interval, conditions: Conditions, candidates: list[Candidate], **details: Any) -> Stage | None:
    if not candidates or any(candidate.height is None for candidate in candidates):
        return None
    winners: list[Candidate] = []
    for candidate in candidates:
        margins = [_margin(candidate, other, conditions.land) for other in winners]
        if not any(_beats(other, candidate, -margin) for other, margin in zip(winners, margins)):
            winners = [w for w, margin in zip(winners, margins) if not _beats(candidate, w, margin)] + [candidate]
    attained = [winner for winner in winners if not winner.side]
    for approached in (winner for winner in winners if winner.side and attained):
        if len(attained) > 1 or not conditions.require(attained[0].height - approached.height, Sign.NONNEGATIVE):
            return None
    land, winners = conditions.land, attained or winners
    tied = len(attained) > 1 and all(_margin(winners[0], other, land).zero for other in winners[1:])
    best = None if not attained else attained[0].point if tied else _highest(attained, land)
    if best is not None and len(winners) > 1 and land.varies(best):
        return None
    return Rivals(land, x, span, tuple(conditions.assumed), best, tuple(candidates), tuple(winners), tied, **details)


def among(x: Any, points: list[Any], span: Interval, conditions: Conditions, **details: Any) -> Stage | None:
    """Compares the function at these points. Where it has no value, as at a probability of 0, its limit stands in."""
    land = conditions.land
    candidates = []
    for point in dict.fromkeys(points):
        height = land.height.xreplace({x: point})
        if by_limit := land.with_data(height).has(sympy.zoo, sympy.nan, *INFINITE):
            side = -1 if point == span.high.value else 1
            height = limit(land.with_data(land.height), x, land.with_data(point), side, land.inside)
        candidates.append(Candidate(point, height, by_limit=by_limit))
    return rivals(x, span, conditions, candidates, **details)


def _margin(first: Candidate, second: Candidate, land: Landscape) -> Sign:
    if first.height == second.height:
        return Sign.ZERO
    if first.height in INFINITE or second.height in INFINITE:
        return Sign.POSITIVE if first.height == sympy.oo or second.height == -sympy.oo else Sign.NEGATIVE
    a, b = (land.with_data(candidate.height) for candidate in (first, second))
    if not (a - b).free_symbols:
        a, b = a.evalf(2 * DIGITS), b.evalf(2 * DIGITS)
        return Sign.ZERO if abs(a - b) <= (abs(a) + abs(b)) / 10**DIGITS else Sign.of(1 if a > b else -1)
    return land.inside.sign(a - b)


def _beats(first: Candidate, second: Candidate, margin: Sign) -> bool:
    """A value that is attained beats an equal one that is only approached."""
    return margin.positive or margin.nonnegative and bool(second.side) and not first.side


def _highest(candidates: list[Candidate], land: Landscape) -> Any:
    cases = []
    for k, candidate in enumerate(candidates[:-1]):
        first, *others = (lead(candidate, other, land.facts) for other in candidates[k + 1 :])
        taken = sympy.Add(*(-term for term in sympy.Add.make_args(first) if term.could_extract_minus_sign()))
        sides = (sympy.Min(first, *others, evaluate=False), 0) if others else (first + taken, taken)
        cases.append((candidate.point, sympy.Ge(*sides, evaluate=False)))
    return sympy.Piecewise(*cases, (candidates[-1].point, True), evaluate=False) if cases else candidates[0].point


def lead(first: Candidate, second: Candidate, facts: Facts) -> Any:
    """Something short with the sign of the difference in height."""
    factors = cleared(first.height - second.height, facts)
    return shortest(sympy.Mul(factors.numerator, *(pole**power for pole, power in factors.poles.items())))
