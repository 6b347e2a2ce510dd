"""Where no closed form is found: the estimating equations, and what is proved of their solutions."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.concavity import is_smooth
from ...algebra.rewriting import size
from ...algebra.roots import cleared, polynomials
from ...derivation import Result
from ...formula import tree as t
from ...formula.tree import Formula
from .calculus import MAX_SHOWN, to_polynomial
from .data import Data
from .landscape import Landscape
from .script import Script
from .shape import core_of, show_single_peak
from .stages import Equation, slope


def solve_numerically(script: Script, land: Landscape, data: Data | None) -> dict[Any, Result]:
    core = core_of(land)
    with script.within(land):
        equations = _equations(script, land) if _has_equations(land) else _problem(script, land)
        single = show_single_peak(script, land, core)
    results = {x: Result("numeric", equations[x], maximum="global" if single else "unproved") for x in land.unknowns}
    if data and all(data.fixes(e, land.unknowns) for e in (core.height, *(g for g, _ in land.limits))):
        from .solution import solve_for_data

        script.part("numerical")
        results = solve_for_data(script, land, core, single, data, results)
    elif _has_equations(land):
        script.say("needs_data", ends=any(not sign.nonzero for _, sign in land.limits), single=single)
    script.page.paragraph()
    return results


def _has_equations(land: Landscape) -> bool:
    """Whether the score can be zero at all."""
    if any(map(land.is_discrete, land.unknowns)) or not is_smooth(land.height, land.unknowns):
        return False
    signs = ({land.inside.sign(term).strict for term in slope(land.terms, x)} for x in land.unknowns)
    return not any(found in ({1}, {-1}) for found in signs)


def _problem(script: Script, land: Landscape) -> dict[Any, Formula]:
    script.part("first-order")
    integer = any(map(land.is_discrete, land.unknowns))
    script.say("no_equations", integer=integer, kinks=not is_smooth(land.height, land.unknowns))
    script.page.given(problem := script.problem(core_of(land)))
    return dict.fromkeys(land.unknowns, problem)


def _equations(script: Script, land: Landscape) -> dict[Any, Formula]:
    page, scores = script.page, {x: slope(land.terms, x) for x in land.unknowns}
    script.part("score")
    for x, score in scores.items():
        script.say("differentiate", x=script.name(x), several=False)
        page.show(t.equal(script.derivative(x), script.sum(score)))
    script.part("estimating")
    equations = {x: t.equal(script.sum(score), 0) for x, score in scores.items()}
    script.say("first_order", count=len(scores))
    page.given(*equations.values())
    (x, score), *others = scores.items()
    total, degree = sympy.Add(*score), 0
    if not others and total.is_rational_function(x) and not total.has(sympy.Sum) and size(total) < MAX_SHOWN:
        product = cleared(total, land.inside, x)
        if found := polynomials([product.numerator], x, land.inside):
            equation = Equation(product, found[0], found[1][0])
            equations[x] = to_polynomial(script, x, score, equation, equations[x], collect=False)
            degree = len(equation.coefficients) - 1
    script.say("no_closed_form", count=len(scores), degree=degree)
    return {**equations}
