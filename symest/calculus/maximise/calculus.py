"""The steps from the score to the second-order condition."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy

from ...algebra.asymptotes import INFINITE
from ...algebra.rewriting import factored, gathered, merged, scaled, shortest, size, split
from ...algebra.roots import Cleared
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
    script.say("first_order", count=1)
    current = t.equal(script.sum(stage.score), 0)
    script.page.given(current)
    return to_polynomial(script, stage.x, stage.score, equation, current)


def to_polynomial(
    script: Script, x: Any, score: tuple[Any, ...], equation: Equation, current: Relation, collect: bool = True
) -> Relation:
    """Without `collect`, the powers are collected only if that does not lengthen the equation."""
    page, product = script.page, equation.product
    multiplier = scaled(product.multiplier, *(pole**power for pole, power in product.poles.items()))
    terms = merged(_times(term, multiplier, x) for term in score)
    if multiplier != 1:
        factor = script.write(multiplier)
        if sympy.numer(multiplier) == 1:
            script.say("divide", factor=script.write(1 / multiplier))
        else:
            script.say("multiply", factor=factor, positive=not product.poles)
        page.rescale(current, current := _zero(script, terms), factor)
    summed = any(total.has(x) for term in terms for total in term.atoms(sympy.Sum))
    if len(terms) > 1 or summed:
        collected = _collected(equation, product, terms)
        longest = 3 * MAX_SHOWN if collect else sum(map(size, terms))
        brackets = any(bracket.has(x) for term in terms for bracket in term.atoms(sympy.Add))
        worthwhile = summed or brackets or sum(term.has(x) for term in terms) > sum(c.has(x) for c in collected)
        if worthwhile and set(collected) != set(terms) and sum(map(size, collected)) <= longest:
            script.say("collect", u=script.write(equation.scale.u), summed=summed, brackets=brackets)
            page.rescale(current, current := _zero(script, collected))
    return current


def _zero(script: Script, terms: Iterable[Any]) -> Relation:
    """The sum set to zero, opening with a term that is added."""
    written = [script.write(term) for term in terms]
    if len(written) == 2 and isinstance(written[0], t.Neg) and not isinstance(written[1], t.Neg):
        written.reverse()
    return t.equal(t.add(*written), 0)


def _times(term: Any, multiplier: Any, x: Any) -> Any:
    """The product, with common factors cancelled and the other brackets left as they are."""
    plain = scaled(term, multiplier)
    constant, varying = split(plain, x)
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
        script.say("quadratic", u=u)
        show_roots(script, stage.equation, stage.roots)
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


def show_roots(script: Script, equation: Equation, zeros: Iterable[Any]) -> None:
    u, written = script.write(equation.scale.u), [script.write(zero) for zero in zeros]
    coefficients = list(enumerate(map(script.plainly, equation.coefficients)))
    values = (t.add(*(c * t.Group(root) ** power if power else c for power, c in coefficients)) for root in written)
    script.page.conclude([t.equal(u, root) for root in written], *(Comparison(v, "=", t.number(0)) for v in values))


def _place(script: Script, u: Formula, point: Any) -> Any:
    if point in INFINITE:
        return sentence("maximise.far", u=u, end=script.write(point))
    return sentence("maximise.at", point=t.equal(u, script.write(point)))


def _say_inside(script: Script, stage: Peak) -> None:
    best, bounds = script.write(stage.best), script.range(stage.span).interior()
    if stage.best.free_symbols and (relation := bounds.relation(best)):
        script.page.checked(relation)
        script.say("inside", span=bounds.relation(script.name(stage.x)), because=script.relations(stage.conditions))


def second_order(script: Script, stage: Peak) -> None:
    """Concavity if the second derivative shows it, and otherwise the change of sign of the first."""
    terms = slope(stage.score, stage.x)
    total = sympy.Add(*terms)
    if size(total) < 2 * MAX_SHOWN and stage.land.inside.sign(total).negative:
        _concave(script, stage, terms)
        return
    if not stage.clipped and size(total) < MAX_SHOWN and len(stage.roots) == 1:
        _locally(script, stage, terms)
    _sign_change(script, stage)


def _concave(script: Script, stage: Peak, terms: tuple[Any, ...]) -> None:
    x, signs = script.name(stage.x), [stage.land.inside.sign(term) for term in terms]
    plain = all(sign.nonpositive for sign in signs)
    product = [] if plain else [script.write(shortest(factored(sympy.Add(*terms))))]
    relation = t.equal(script.derivative(stage.x, 2), script.sum(terms), *product)
    script.say("second", integer=False)
    script.page.show(Relation((*relation.sides, t.number(0)), (*relation.signs, "<")))
    because = _positive_coefficients(script, stage, terms) if plain else ()
    if plain and not all(sign.negative for sign in signs):
        script.say("terms_not_positive", because=because)
    elif plain and (len(terms) > 1 or because):
        script.say("terms_negative", count=len(terms), because=because)
    span = script.range(stage.span).interior().relation(x)
    script.say("concave", x=x, span=span, clipped=bool(stage.clipped), alone=len(script.over) == 1)


def _positive_coefficients(script: Script, stage: Stage, terms: tuple[Any, ...]) -> tuple[Relation, ...]:
    """The factors of the terms that the data decide, with their signs. That a sample size is positive goes unsaid."""
    found = []
    for factor in (factor for term in terms for factor in sympy.Mul.make_args(split(term, *stage.land.unknowns)[0])):
        if factor.free_symbols and not factor.is_positive and (sign := stage.land.inside.sign(factor)).strict:
            found.append(script.page.checked(t.chain(script.write(sign.strict * factor), ">", 0)))
    return tuple(dict.fromkeys(found))


def _locally(script: Script, stage: Peak, terms: tuple[Any, ...]) -> None:
    there = shortest(factored(sympy.Add(*terms).xreplace({stage.x: stage.best})), *terms)
    plain = size(there) < MAX_SHOWN // 3 and all(power.exp.is_number for power in there.atoms(sympy.Pow))
    if plain and stage.land.inside.sign(there).negative:
        second = script.derivative(stage.x, 2)
        script.say("second", integer=False)
        script.page.show(t.equal(second, script.sum(terms)))
        script.say("second_there")
        at = t.At(second, script.name(stage.x), script.write(stage.best))
        script.page.show(t.chain(at, "=", script.write(there), "<", 0))
        script.say("only_local")


def _sign_change(script: Script, stage: Peak) -> None:
    product, u = stage.equation.product, stage.equation.scale.u
    if len(stage.roots) == 1:
        line = stage.equation.coefficients[1]
        factor = script.write(gathered(shortest(-product.constant * line / product.multiplier, *stage.score)))
        signed = t.mul(factor, t.Group(t.add(script.write(stage.roots[0]), -script.write(u))))
    else:
        signed = script.sum(_collected(stage.equation, product, ())) / script.write(product.multiplier)
    script.say("sign_change", quadratic=len(stage.roots) > 1)
    script.page.show(t.equal(script.derivative(stage.x), signed))
    script.say("rises_then_falls", x=script.name(stage.x), clipped=bool(stage.clipped), alone=len(script.over) == 1)
