"""Where no closed form is found: the estimating equations, and what is proved of their solutions."""

from __future__ import annotations

import sympy
from sympy import Expr

from ....algebra.concavity import is_a_shape, is_smooth
from ....algebra.rewriting import size
from ....algebra.roots import cleared, polynomials, roots
from ....derivation import Result
from ....formula import tree as t
from ....formula.tree import Formula
from .calculus import MAX_SHOWN, show_roots, to_polynomial
from .data import GivenNumbers
from .narrator import Narrator
from .program import Program
from .shape import core_of, show_single_peak
from .stages import ClearedScore, slope


def solve_numerically(narrator: Narrator, program: Program, data: GivenNumbers | None) -> dict[Expr, Result]:
    core = core_of(program)
    with narrator.within(program):
        equations = _equations(narrator, program) if _has_equations(program) else _problem(narrator, program)
        single = show_single_peak(narrator, program, core)
    results = {x: Result("numeric", equations[x], maximum="global" if single else "unproved") for x in program.unknowns}
    if data and all(data.fixes(e, program.unknowns) for e in (core.height, *(g for g, _ in program.limits))):
        from .solution import solve_for_data

        narrator.part("numerical")
        results = solve_for_data(narrator, program, core, single, data, results)
    elif _has_equations(program):
        narrator.say("needs_data", ends=any(not sign.nonzero for _, sign in program.limits), single=single)
    narrator.page.paragraph()
    return results


def _has_equations(program: Program) -> bool:
    """Whether the score can be zero at all."""
    if any(map(program.is_discrete, program.unknowns)) or not is_smooth(program.height, program.unknowns):
        return False
    if is_a_shape(program.height, program.unknowns):
        return False
    signs = ({program.inside.sign(term).strict for term in slope(program.terms, x)} for x in program.unknowns)
    return not any(found in ({1}, {-1}) for found in signs)


def _problem(narrator: Narrator, program: Program) -> dict[Expr, Formula]:
    narrator.part("first-order")
    integer = any(map(program.is_discrete, program.unknowns))
    if is_a_shape(program.height, program.unknowns):
        narrator.say("no_derivative")
    else:
        narrator.say("no_equations", integer=integer, kinks=not is_smooth(program.height, program.unknowns))
    narrator.page.given(problem := narrator.problem(core_of(program)))
    return dict.fromkeys(program.unknowns, problem)


def _equations(narrator: Narrator, program: Program) -> dict[Expr, Formula]:
    page, scores = narrator.page, {x: slope(program.terms, x) for x in program.unknowns}
    narrator.part("score")
    for x, score in scores.items():
        narrator.say("differentiate", x=narrator.name(x), several=False)
        page.show(t.equal(narrator.derivative(x), narrator.sum(score)))
    if any(term.has(sympy.polygamma) for score in scores.values() for term in score):
        narrator.say("digamma")
    narrator.part("estimating")
    equations = {x: t.equal(narrator.sum(score), 0) for x, score in scores.items()}
    narrator.say("first_order", count=len(scores))
    page.given(*equations.values())
    (x, score), *others = scores.items()
    equation = None if others else _as_polynomial(program, x, sympy.Add(*score))
    if equation:
        equations[x] = to_polynomial(narrator, x, score, equation, equations[x], collect=False)
    if equation and len(equation.coefficients) == 3 and equation.scale.u == x:
        narrator.say("quadratic_where_real", u=narrator.name(x))
        show_roots(narrator, equation, roots(equation.coefficients))
        narrator.say("compare_later")
    else:
        narrator.say("no_closed_form", count=len(scores), degree=len(equation.coefficients) - 1 if equation else 0)
    return {**equations}


def _as_polynomial(program: Program, x: Expr, score: Expr) -> ClearedScore | None:
    if not score.is_rational_function(x) or score.has(sympy.Sum) or size(score) > MAX_SHOWN:
        return None
    product = cleared(score, program.inside, x)
    found = polynomials([product.numerator], x, program.inside)
    return found and ClearedScore(product, found[0], found[1][0])
