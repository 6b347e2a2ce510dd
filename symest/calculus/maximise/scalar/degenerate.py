"""What particular data can do to a numerical problem: take an unknown out of it, or be fitted exactly."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

import sympy
from sympy import Expr

from ....algebra.rewriting import expanded
from ....algebra.signs import Facts, SignCondition
from ....derivation import Sentence, sentence
from ....formula import tree as t
from ....formula.numerals import numeral
from ....formula.values import exact, real
from ....kernel.facts import Undecided
from .data import MAX_SPELLED, GivenNumbers
from .findings import Point
from .narrator import Narrator
from .program import Program

NUDGE = Fraction(1, 10**7)  # relative; far more than the error of a search
MAX_DENOMINATOR = 10**6


def without_idle(program: Program, spelled: Callable[[], Program], data: GivenNumbers) -> Program:
    """Without the unknowns that these data take out of the function, and leave a range of their own."""
    totals = program.height.atoms(sympy.Sum)
    few = all(high - low < MAX_SPELLED for total in totals for _, low, high in total.limits)
    height = spelled().height if few and any(map(partial(_has_constant_column, data), totals)) else program.height
    idle = [x for x in program.unknowns if not height.has(x) and not program.is_discrete(x)]
    if not idle or len(idle) == len(program.unknowns):
        return program
    limits = dict.fromkeys(limit for each in program.limits for limit in _on_each_row(each, data))
    own = [(g, sign) for g, sign in limits if g.has(*idle)]
    free = replace(program, limits=tuple(own))
    if not all(len(g.free_symbols) == 1 and g.diff(*g.free_symbols).is_number for g, _ in own):
        return program
    if not all(free.end(x, -1) < free.end(x, 1) for x in idle):
        return program
    unknowns = tuple(x for x in program.unknowns if x not in idle)
    rest = tuple(limit for limit in limits if limit not in own)
    return replace(
        program,
        terms=program.terms if not program.height.has(*idle) else spelled().terms,
        unknowns=unknowns,
        limits=rest,
    )


def _has_constant_column(data: GivenNumbers, total: Expr) -> bool:
    """Only such a column can switch a term off in every row. A chain may leave out the first row or the last."""
    columns = (data.context.values[member.base.name] for member in total.atoms(sympy.Indexed))
    return any(len(set(column[1:-1])) <= 1 for column in columns)


def _on_each_row(limit: SignCondition, data: GivenNumbers) -> list[SignCondition]:
    g, sign = limit
    if not (members := list(sympy.ordered(g.atoms(sympy.Indexed)))):
        return [limit]
    (index,) = members[0].indices[0].free_symbols
    lags = [int(index - member.indices[0]) for member in members]
    columns = [data.context.values[member.base.name] for member in members]
    rows = dict.fromkeys(zip(*(column[max(lags) - lag : len(column) - lag] for column, lag in zip(columns, lags))))
    if len(rows) > MAX_SPELLED:
        return [limit]
    found = (expanded(g.xreplace(dict(zip(members, map(sympy.Rational, row))))) for row in rows)
    return [(each, sign) for each in found if each.free_symbols or Facts().sign(each) not in sign]


def exact_fit(narrator: Narrator, program: Program, data: GivenNumbers, peak: Point) -> Sentence | None:
    """Why there is no maximum, if the function has a term -c log g, and g vanishes at what was taken for a peak.

    A search leaves g at its rounding error. It is zero only if it is so exactly, at a short fraction nearby.
    """
    names = [x.name for x in program.unknowns]
    short = [exact(value).limit_denominator(MAX_DENOMINATOR) for value in peak]
    for term in program.terms:
        weight, logarithm = term.as_independent(*program.unknowns, as_Add=False)
        if not isinstance(logarithm, sympy.log) or not data.sign(weight, program.facts).negative:
            continue
        if not _seems_zero(g := logarithm.args[0], data, dict(zip(names, map(exact, peak)))):
            continue
        at = dict(zip(names, short))
        if (
            data.value(g, at) != 0
            or data.value(program.height - term, at) is None
            or not _is_allowed(program, data, at)
        ):
            raise Undecided(sentence("maximise.seems_exact_fit", f=narrator.noun))
        point = tuple(
            t.equal(narrator.name(x), numeral(value, decimals=True)) for x, value in zip(program.unknowns, short)
        )
        return sentence("maximise.exact_fit", point=point, misfit=narrator.write(g), level=narrator.level)
    return None


def _seems_zero(g: Expr, data: GivenNumbers, at: dict[str, Fraction]) -> bool:
    """Whether it is far larger in size a little way off, to both sides. It may cross zero at an edge of the range."""
    here = data.value(g, at)
    for name, x in at.items() if here is not None else ():
        sides = (data.value(g, at | {name: x + side * NUDGE * (abs(x) or 1)}) for side in (-1, 1))
        if min((abs(real(side)) for side in sides if side is not None), default=0) > 100 * abs(real(here)):
            return True
    return False


def _is_allowed(program: Program, data: GivenNumbers, at: dict[str, Fraction]) -> bool:
    return all((margin := data.least(g, at)) is not None and margin >= 0 for g, _ in program.limits)
