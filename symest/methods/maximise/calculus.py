"""The steps from the score to the second-order condition."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE
from ...algebra.rewriting import factored, gathered, merged, scaled, shortest, size
from ...algebra.roots import Cleared, opened
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Relation
from ...judge.claims import Comparison
from .script import Script
from .stages import Equation, Peak, Stage, slope

MAX_SHOWN = 60  # symbols in a form that is shown only to help the reader


def differentiate(script: Script, stage: Stage, sign: str = "") -> None:
    """With `sign`, the score is compared with zero, by way of its factors if its terms differ in sign."""
    x, land = stage.x, stage.land
    terms = [term for term in land.terms if term.has(x)]
    script.say("differentiate", x=script.name(x), several=len(terms) > 1)
    inner = [log.args[0] for term in terms for log in sympy.ordered(term.atoms(sympy.log)) if log.args[0].diff(x) == -1]
    if len(inner) == 1 and not inner[0].has(sympy.Indexed) and len(terms) > 1:
        script.say("chain_rule", inner=script.write(inner[0]))
    sides = [script.derivative(x), script.sum(stage.score)]
    if sign and len({land.inside.sign(term) for term in stage.score}) > 1:
        sides.append(script.write(factored(sympy.Add(*stage.score))))
    relation = t.equal(*sides)
    script.page.show(Relation((*relation.sides, t.number(0)), (*relation.signs, sign)) if sign else relation)


def set_to_zero(script: Script, stage: Stage, equation: Equation) -> Relation:
    """From `score = 0` to a polynomial equation, which is returned."""
    script.say("first_order")
    current = t.equal(script.sum(stage.score), 0)
    script.page.given(current)
    return to_polynomial(script, stage.x, stage.score, equation, current)


def to_polynomial(script: Script, x: Any, score: tuple[Any, ...], equation: Equation, current: Relation) -> Relation:
    page, product = script.page, equation.product
    multiplier = scaled(product.multiplier, *(pole**power for pole, power in product.poles.items()))
    terms = merged(_times(term, multiplier, x) for term in score)
    if multiplier != 1:
        factor = script.write(multiplier)
        script.say("multiply", factor=factor, positive=not product.poles)
        page.rescale(current, current := t.equal(script.sum(terms), 0), factor)
    if len(terms) > 1 or terms[0].has(sympy.Sum) and len(sympy.Add.make_args(opened(terms[0], x))) > 1:
        collected = _collected(equation, product, terms)
        if set(collected) != set(terms) and sum(map(size, collected)) < 3 * MAX_SHOWN:
            script.say("collect", u=script.write(equation.scale.u), summed=any(term.has(sympy.Sum) for term in terms))
            page.rescale(current, current := t.equal(script.sum(collected), 0))
    return current


def _times(term: Any, multiplier: Any, x: Any) -> Any:
    """The product, with common factors cancelled and the other brackets left as they are."""
    plain = scaled(term, multiplier)
    constant, varying = plain.as_independent(x, as_Add=False)
    return scaled(constant, factored(varying)) if sympy.denom(plain) != 1 or varying.has(sympy.exp) else plain


def _collected(equation: Equation, product: Cleared, terms: tuple[Any, ...]) -> list[Any]:
    """A line as `a - b u`, and a higher polynomial from its highest power down."""
    u, parts = equation.scale.u, []
    for power, coefficient in enumerate(equation.coefficients):
        if coefficient != 0:
            parts.append(scaled(shortest(product.constant * coefficient, *terms), u**power))
    return parts if len(equation.coefficients) == 2 else parts[::-1]


def solve(script: Script, stage: Peak, equation: Relation) -> None:
    page, x, scale = script.page, script.name(stage.x), stage.equation.scale
    u, root = script.write(scale.u), script.write(stage.roots[0])
    if len(stage.roots) == 1:
        script.say("solve", u=u)
        if scale.u == stage.x and not stage.clipped:
            _say_inside(script, stage)
        slope_ = script.write(1 / (stage.equation.product.constant * stage.equation.coefficients[1]))
        page.rescale(equation, t.equal(u, root), slope_)
    else:
        both = [script.write(value) for value in stage.roots]
        script.say("quadratic", u=u)
        polynomial = [script.plainly(stage.equation.polynomial.xreplace({scale.u: value})) for value in stage.roots]
        if scale.u != stage.x:
            coefficients = list(enumerate(map(script.plainly, stage.equation.coefficients)))
            polynomial = [t.add(*(c * t.Group(value) ** power for power, c in coefficients)) for value in both]
        page.conclude([t.equal(u, value) for value in both], *(Comparison(p, "=", t.number(0)) for p in polynomial))
        places = [_place(script, u, bracket) for bracket in stage.brackets]
        script.say("one_root", low=places[0], high=places[1], rising=scale.direction < 0)
        between = [
            side for bracket in stage.brackets for side in [None if bracket in INFINITE else script.write(bracket)]
        ]
        claims = [Comparison(a, "<", b) for a, b in ((between[0], root), (root, between[1])) if a and b]
        page.conclude([t.equal(u, root)], *claims)
    if scale.u != stage.x and not stage.clipped:
        script.say("invert", x=x)
        _say_inside(script, stage)
        best = script.write(stage.best)
        page.conclude([t.equal(x, best)], Comparison(t.substitute(u, {x: best}), "=", root))


def _place(script: Script, u: Formula, point: Any) -> Any:
    if point in INFINITE:
        return sentence("maximise.far", u=u, end=script.write(point))
    return sentence("maximise.at", point=t.equal(u, script.write(point)))


def _say_inside(script: Script, stage: Peak) -> None:
    best, bounds = script.write(stage.best), script.range(stage.span).interior()
    if relation := bounds.relation(best):
        script.page.checked(relation)
        script.say("inside", span=bounds.relation(script.name(stage.x)), because=script.relations(stage.conditions))


def second_order(script: Script, stage: Peak) -> None:
    page, x, inside = script.page, script.name(stage.x), stage.land.inside
    terms = slope(stage.score, stage.x)
    total, second = sympy.Add(*terms), script.derivative(stage.x, 2)
    span = script.range(stage.span).interior().relation(x)
    if size(total) < 2 * MAX_SHOWN and inside.sign(total).negative:
        signs = [inside.sign(term) for term in terms]
        plain = all(sign.nonpositive for sign in signs)
        relation = t.equal(second, script.sum(terms), *([] if plain else [script.write(shortest(factored(total)))]))
        script.say("second")
        page.show(Relation((*relation.sides, t.number(0)), (*relation.signs, "<")))
        if plain and len(terms) > 1:
            because = _positive_coefficients(script, stage, terms)
            script.say(
                "terms_negative" if all(s.negative for s in signs) else "terms_not_positive",
                count=len(terms),
                because=because,
            )
        script.say("concave", x=x, span=span, clipped=bool(stage.clipped), alone=len(stage.land.unknowns) == 1)
        return
    if not stage.clipped and size(total) < MAX_SHOWN:
        there = shortest(factored(total.xreplace({stage.x: stage.best})), *terms)
        if size(there) < MAX_SHOWN // 3 and inside.sign(there).negative:
            script.say("second")
            page.show(t.equal(second, script.sum(terms)))
            script.say("second_there")
            page.show(t.chain(t.At(second, x, script.write(stage.best)), "=", script.write(there), "<", 0))
            script.say("only_local")
    product, u = stage.equation.product, stage.equation.scale.u
    if len(stage.roots) == 1:
        line = stage.equation.coefficients[1]
        factor = script.write(gathered(shortest(-product.constant * line / product.multiplier, *stage.score)))
        signed = t.mul(factor, t.Group(t.add(script.write(stage.roots[0]), -script.write(u))))
    else:
        signed = script.sum(_collected(stage.equation, product, ())) / script.write(product.multiplier)
    script.say("sign_change")
    page.show(t.equal(script.derivative(stage.x), signed))
    script.say("rises_then_falls", x=x, clipped=bool(stage.clipped), alone=len(stage.land.unknowns) == 1)


def _positive_coefficients(script: Script, stage: Stage, terms: tuple[Any, ...]) -> tuple[Relation, ...]:
    """The factors of the terms that the data decide, with their signs."""
    found = []
    for term in terms:
        constant = term.as_independent(stage.x, as_Add=False)[0].as_coeff_Mul()[1]
        if constant.free_symbols and (sign := stage.land.inside.sign(constant)).strict:
            found.append(script.page.checked(t.chain(script.write(sign.strict * constant), ">", 0)))
    return tuple(dict.fromkeys(found))
