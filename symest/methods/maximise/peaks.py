"""What a search in floating point establishes."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy
import sympy

from ...algebra.concavity import is_affine
from ...derivation import sentence
from ...formula import tree as t
from ...formula.values import Column, Value, real
from ..page import Undecided
from .data import Data
from .landscape import Landscape
from .numerical import Found
from .script import Script
from .search import noise, search
from .surface import Surface

MAX_PROGRAMME = 5000  # rows


@numpy.errstate(all="ignore")
def approximately(script: Script, land: Landscape, data: Data, concave: bool) -> Found:
    members = sympy.Tuple(land.height, *(g for g, _ in land.limits)).atoms(sympy.Indexed)
    columns = {name: _column(data.context.values[name]) for name in sorted({member.base.name for member in members})}
    surface = Surface(land, {name: column.floats for name, column in columns.items()})
    if found := _least_deviations(surface):
        return found
    outcome = search(surface, concave)
    if outcome.escape and concave and (direction := _endless_ascent(land, columns, outcome.escape)):
        names, steps = (
            t.Listing(items) if len(items) > 1 else items[0]
            for items in (tuple(map(script.name, land.unknowns)), tuple(map(t.number, direction)))
        )
        return Found(
            none=sentence(
                "maximise.endless_ascent", level=sentence(f"maximise.{script.objective.kind}"), x=names, direction=steps
            )
        )
    if outcome.escape or not outcome.peaks:
        raise Undecided(sentence("maximise.no_peak", f=script.noun))
    peaks, top = outcome.peaks, surface.height(outcome.peaks[0]) - noise(surface, outcome.peaks[0])
    if (
        len(land.unknowns) == 1
        and concave
        and len(level := [k for k in surface.kinks() if surface.height(k[None]) >= top])
    ):
        ends = [numpy.array([end]) for end in dict.fromkeys([min(level), max(level)])]
        return Found(tuple(map(_values, ends)), "concave_search", len(ends), interval=True)
    if surface.whole.any():
        moves = numpy.eye(len(land.unknowns))[surface.whole]
        peaks[1:1] = [peaks[0] + move for move in (*moves, *-moves) if surface.height(peaks[0] + move) >= top]
    method = (
        "concave_search"
        if concave and surface.smooth or concave and len(land.unknowns) == 1
        else "search"
        if surface.smooth
        else "rough_search"
    )
    return Found(tuple(map(_values, peaks)), method, sum(surface.height(peak) >= top for peak in peaks))


def _column(values: Any) -> Column:
    return values if isinstance(values, Column) else Column.of(values)


def _values(point: Any) -> tuple[Value, ...]:
    """A value such as 0.3, where a search stops at an end or a kink, is taken for the decimal that it prints as."""
    decimals = [Fraction(repr(float(value))) for value in point]
    return tuple(value if value.denominator < 10**9 else real(value) for value in decimals)


def _least_deviations(surface: Surface) -> Found | None:
    """Minimising Σ|y_n - a_n·θ| is a linear programme. Each unknown is then pushed both ways among its solutions."""
    land, total = surface.land, -surface.land.height
    if not isinstance(total, sympy.Sum) or not isinstance(total.function, sympy.Abs) or surface.whole.any():
        return None
    residual, size = total.function.args[0], len(land.unknowns)
    box = all(len(g.free_symbols) == 1 and sign.nonnegative and not sign.nonzero for g, sign in land.limits)
    if size == 1 or not box or not is_affine(residual, land.unknowns) or surface.rows > MAX_PROGRAMME:
        return None
    from scipy import optimize, sparse

    zero = numpy.zeros(size)
    offset, *moved = (surface.on_rows(residual, dict(zip(land.unknowns, at))) for at in (zero, *numpy.eye(size)))
    slack = sparse.identity(len(offset))
    equations = {"A_eq": sparse.hstack([numpy.array(moved).T - offset[:, None], slack, -slack]), "b_eq": -offset}
    equations["bounds"] = [*zip(surface.low, surface.high), *[(0, None)] * (2 * len(offset))]
    cost = numpy.concatenate([zero, numpy.ones(2 * len(offset))])
    best = optimize.linprog(cost, **equations)
    if not best.success:
        return None
    pushes = [side * numpy.eye(size, len(cost))[k] for k in range(size) for side in (1, -1)]
    ends = [optimize.linprog(push, A_ub=[cost], b_ub=[best.fun], **equations) for push in pushes]
    if not all(end.success for end in ends):
        return None
    corners = dict.fromkeys(tuple(float(f"{value:.11g}") for value in end.x[:size].round(12)) for end in ends)
    return Found(tuple(map(_values, corners)), "programme", len(corners), interval=True)


def _endless_ascent(land: Landscape, columns: dict[str, Column], escape: tuple[Any, Any]) -> list[Fraction] | None:
    """A direction in which a concave function never stops rising, guessed from a climb and then proved exactly.

    A concave function whose slope at infinity is not negative rises all the way, unless it is constant along the line.
    It is not constant if its slope at the other infinity is negative.
    """
    if land.limits:
        return None
    for guess in (escape[1] - escape[0], escape[1]):
        for coarseness in (10, 1000, 10**6) if abs(guess).max() > 0 else ():
            direction = [Fraction(share).limit_denominator(coarseness) for share in guess / abs(guess).max()]
            forwards, backwards = (
                _growth(land.height, dict(zip(land.unknowns, d)), columns, 0)
                for d in (direction, [-s for s in direction])
            )
            if forwards is not None and backwards is not None and forwards >= 0 > backwards:
                return direction
    return None


def _growth(e: Any, direction: dict[Any, Fraction], columns: dict[str, Column], row: int) -> Fraction | None:
    """The limit of e(sθ)/s as s grows, for sums of linear terms and logarithms of sums of exponentials."""

    def parts(terms: Any, rows: Any = (row,)) -> list[Any]:
        return [_growth(term, direction, columns, k) for term in terms for k in rows]

    def fixed(factor: Any) -> Fraction | None:
        members = {
            m: columns[m.base.name][row - 1 + int(m.indices[0].as_coeff_Add()[0])] for m in factor.atoms(sympy.Indexed)
        }
        value = factor.xreplace({member: sympy.Rational(v.numerator, v.denominator) for member, v in members.items()})
        return Fraction(value.p, value.q) if value.is_Rational else None

    if not e.has(*direction) or e in direction:
        return direction.get(e, Fraction(0))
    if e.is_Mul:
        constant, varying = e.as_independent(*direction, as_Add=False)
        factors = [None] if varying.is_Mul else [fixed(constant), *parts([varying])]
        return None if None in factors else factors[0] * factors[1]  # type: ignore[operator]
    whole, fold = (e.args[0], max) if isinstance(e, sympy.log) else (e, sum)
    rows = range(whole.limits[0][1], whole.limits[0][2] + 1) if isinstance(whole, sympy.Sum) else (row,)
    terms = sympy.Add.make_args(whole.function if isinstance(whole, sympy.Sum) else whole)
    if fold is max and not all(term == 1 or isinstance(term, sympy.exp) for term in terms) or terms == (e,):
        return None
    found = parts([sympy.S.Zero if term == 1 else term.args[0] for term in terms] if fold is max else terms, rows)
    return None if None in found else fold(found)
