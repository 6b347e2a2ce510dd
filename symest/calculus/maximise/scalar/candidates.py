"""The highest of finitely many candidates."""

from __future__ import annotations

from typing import Any

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE, limit
from ....algebra.rewriting import shortest
from ....algebra.roots import cleared
from ....algebra.signs import Facts, Sign
from .conditions import Conditions
from .intervals import Interval
from .program import Program
from .stages import Candidate, Candidates, Stage

DIGITS = 30  # heights that agree to so many digits are tied


def compared(
    x: Any, span: Interval, conditions: Conditions, candidates: list[Candidate], **details: Any
) -> Stage | None:
    if not candidates or any(candidate.height is None for candidate in candidates):
        return None
    values = (conditions.program.with_data(part) for each in candidates for part in (each.point, each.height))
    if any(each.is_number and each.is_extended_real is False for each in values):  # a root that these data lack
        return None
    winners: list[Candidate] = []
    for candidate in candidates:
        margins = [_margin(candidate, other, conditions.program) for other in winners]
        if not any(_beats(other, candidate, -margin) for other, margin in zip(winners, margins)):
            winners = [w for w, margin in zip(winners, margins) if not _beats(candidate, w, margin)] + [candidate]
    attained = [winner for winner in winners if not winner.side]
    for approached in (winner for winner in winners if winner.side and attained):
        if len(attained) > 1 or not conditions.require(attained[0].height - approached.height, Sign.NONNEGATIVE):
            return None
    program, winners = conditions.program, attained or winners
    tied = len(attained) > 1 and all(_margin(winners[0], other, program).zero for other in winners[1:])
    best = None if not attained else attained[0].point if tied else _highest(attained, program)
    if best is not None and len(winners) > 1 and program.varies(best):
        return None
    return Candidates(
        program, x, span, tuple(conditions.assumed), best, tuple(candidates), tuple(winners), tied, **details
    )


def among(x: Any, points: list[Any], span: Interval, conditions: Conditions, **details: Any) -> Stage | None:
    """Compares the function at these points. Where it has no value, as at a probability of 0, its limit stands in."""
    program = conditions.program
    candidates = []
    for point in dict.fromkeys(points):
        height = program.height.xreplace({x: point})
        if by_limit := program.with_data(height).has(sympy.zoo, sympy.nan, *INFINITE):
            side = -1 if point == span.high.value else 1
            height = limit(program.with_data(program.height), x, program.with_data(point), side, program.inside)
        candidates.append(Candidate(point, height, by_limit=by_limit))
    return compared(x, span, conditions, candidates, **details)


def _margin(first: Candidate, second: Candidate, program: Program) -> Sign:
    if first.height == second.height:
        return Sign.ZERO
    if first.height in INFINITE or second.height in INFINITE:
        return Sign.POSITIVE if first.height == sympy.oo or second.height == -sympy.oo else Sign.NEGATIVE
    a, b = (program.with_data(candidate.height) for candidate in (first, second))
    if not (a - b).free_symbols:
        a, b = a.evalf(2 * DIGITS), b.evalf(2 * DIGITS)
        return Sign.ZERO if abs(a - b) <= (abs(a) + abs(b)) / 10**DIGITS else Sign.of(1 if a > b else -1)
    return program.inside.sign(a - b)


def _beats(first: Candidate, second: Candidate, margin: Sign) -> bool:
    """A value that is attained beats an equal one that is only approached."""
    return margin.positive or margin.nonnegative and bool(second.side) and not first.side


def _highest(candidates: list[Candidate], program: Program) -> Expr:
    cases = []
    for k, candidate in enumerate(candidates[:-1]):
        first, *others = (lead(candidate, other, program.facts) for other in candidates[k + 1 :])
        taken = sympy.Add(*(-term for term in sympy.Add.make_args(first) if term.could_extract_minus_sign()))
        sides = (sympy.Min(first, *others, evaluate=False), 0) if others else (first + taken, taken)
        cases.append((candidate.point, sympy.Ge(*sides, evaluate=False)))
    return sympy.Piecewise(*cases, (candidates[-1].point, True), evaluate=False) if cases else candidates[0].point


def lead(first: Candidate, second: Candidate, facts: Facts) -> Expr:
    """Something short with the sign of the difference in height."""
    factors = cleared(first.height - second.height, facts)
    return shortest(sympy.Mul(factors.numerator, *(pole**power for pole, power in factors.poles.items())))
