"""Where no closed form is found: the estimating equations, and what is proved of their solutions."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.concavity import is_smooth
from ...algebra.rewriting import size
from ...algebra.roots import cleared, polynomials, roots
from ...derivation import Result
from ...formula import tree as t
from ...formula.tree import Formula
from .calculus import MAX_SHOWN, show_roots, to_polynomial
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
    if any(term.has(sympy.polygamma) for score in scores.values() for term in score):
        script.say("digamma")
    script.part("estimating")
    equations = {x: t.equal(script.sum(score), 0) for x, score in scores.items()}
    script.say("first_order", count=len(scores))
    page.given(*equations.values())
    (x, score), *others = scores.items()
    equation = None if others else _as_polynomial(land, x, sympy.Add(*score))
    if equation:
        equations[x] = to_polynomial(script, x, score, equation, equations[x], collect=False)
    if equation and len(equation.coefficients) == 3 and equation.scale.u == x:
        script.say("quadratic_where_real", u=script.name(x))
        show_roots(script, equation, roots(equation.coefficients))
        script.say("compare_later")
    else:
        script.say("no_closed_form", count=len(scores), degree=len(equation.coefficients) - 1 if equation else 0)
    return {**equations}


def _as_polynomial(land: Landscape, x: Any, score: Any) -> Equation | None:
    if not score.is_rational_function(x) or score.has(sympy.Sum) or size(score) > MAX_SHOWN:
        return None
    product = cleared(score, land.inside, x)
    found = polynomials([product.numerator], x, land.inside)
    return found and Equation(product, found[0], found[1][0])
