"""The steps from the score to the second-order condition."""

from __future__ import annotations

from collections.abc import Iterable

import sympy
from sympy import Expr

from ....algebra.asymptotes import INFINITE
from ....algebra.rewriting import differentiated, factored, gathered, merged, scaled, shortest, size, split
from ....algebra.roots import Cleared
from ....derivation import Sentence, sentence
from ....formula import tree as t
from ....formula.tree import Formula, Relation
from ....judge.claims import Comparison
from .narrator import Narrator
from .stages import ClearedScore, SinglePeak, Stage, slope

MAX_SHOWN = 60  # symbols in a form that is shown only to help the reader


def differentiate(narrator: Narrator, stage: Stage, sign: str = "") -> None:
    """With `sign`, the score is compared with zero, by way of its factors if its terms differ in sign."""
    x, program = stage.x, stage.program
    terms = [term for term in program.terms if term.has(x)]
    narrator.say("differentiate", x=narrator.name(x), several=len(terms) > 1)
    logged = (log.args[0] for term in terms for log in sympy.ordered(term.atoms(sympy.log)))
    inner = [argument for argument in logged if differentiated(argument, x) == -1]
    if len(inner) == 1 and not inner[0].has(sympy.Indexed) and len(terms) > 1:
        narrator.say("chain_rule", inner=narrator.write(inner[0]))
    sides = [narrator.derivative(x), narrator.sum(stage.score)]
    if sign and len({program.inside.sign(term) for term in stage.score}) > 1:
        sides.append(narrator.write(factored(sympy.Add(*stage.score))))
    relation = t.equal(*sides)
    narrator.page.show(Relation((*relation.sides, t.number(0)), (*relation.signs, sign)) if sign else relation)


def set_to_zero(narrator: Narrator, stage: Stage, equation: ClearedScore) -> Relation:
    """From `score = 0` to a polynomial equation, which is returned."""
    narrator.say("first_order", count=1)
    current = t.equal(narrator.sum(stage.score), 0)
    narrator.page.given(current)
    return to_polynomial(narrator, stage.x, stage.score, equation, current)


def to_polynomial(
    narrator: Narrator,
    x: Expr,
    score: tuple[Expr, ...],
    equation: ClearedScore,
    current: Relation,
    collect: bool = True,
) -> Relation:
    """Without `collect`, the powers are collected only if that does not lengthen the equation."""
    page, product = narrator.page, equation.product
    multiplier = scaled(product.multiplier, *(pole**power for pole, power in product.poles.items()))
    terms = merged(_times(term, multiplier, x) for term in score)
    if multiplier != 1:
        factor = narrator.write(multiplier)
        if sympy.numer(multiplier) == 1:
            narrator.say("divide", factor=narrator.write(1 / multiplier))
        else:
            narrator.say("multiply", factor=factor, positive=not product.poles)
        page.rescale(current, current := _zero(narrator, terms), factor)
    summed = any(total.has(x) for term in terms for total in term.atoms(sympy.Sum))
    if len(terms) > 1 or summed:
        collected = _collected(equation, product, terms)
        longest = 3 * MAX_SHOWN if collect else sum(map(size, terms))
        brackets = any(bracket.has(x) for term in terms for bracket in term.atoms(sympy.Add))
        worthwhile = summed or brackets or sum(term.has(x) for term in terms) > sum(c.has(x) for c in collected)
        if worthwhile and set(collected) != set(terms) and sum(map(size, collected)) <= longest:
            narrator.say("collect", u=narrator.write(equation.scale.u), summed=summed, brackets=brackets)
            page.rescale(current, current := _zero(narrator, collected))
    return current


def _zero(narrator: Narrator, terms: Iterable[Expr]) -> Relation:
    """The sum set to zero, opening with a term that is added."""
    written = [narrator.write(term) for term in terms]
    if len(written) == 2 and isinstance(written[0], t.Neg) and not isinstance(written[1], t.Neg):
        written.reverse()
    return t.equal(t.add(*written), 0)


def _times(term: Expr, multiplier: Expr, x: Expr) -> Expr:
    """The product, with common factors cancelled and the other brackets left as they are."""
    plain = scaled(term, multiplier)
    constant, varying = split(plain, x)
    return scaled(constant, factored(varying)) if sympy.denom(plain) != 1 or varying.has(sympy.exp) else plain


def _collected(equation: ClearedScore, product: Cleared, terms: tuple[Expr, ...]) -> list[Expr]:
    """A line as `a - b u`, and a higher polynomial from its highest power down."""
    u, parts = equation.scale.u, []
    for power, coefficient in enumerate(equation.coefficients):
        if coefficient != 0:
            parts.append(scaled(shortest(product.constant * coefficient, *terms), u**power))
    return parts if len(equation.coefficients) == 2 else parts[::-1]


def solve(narrator: Narrator, stage: SinglePeak, equation: Relation) -> None:
    page, x, scale = narrator.page, narrator.name(stage.x), stage.equation.scale
    u, root = narrator.write(scale.u), narrator.write(stage.roots[0])
    if len(stage.roots) == 1:
        narrator.say("solve", u=u)
        if scale.u == stage.x and not stage.clipped:
            _say_inside(narrator, stage)
        slope_ = narrator.write(1 / (stage.equation.product.constant * stage.equation.coefficients[1]))
        page.rescale(equation, t.equal(u, root), slope_)
    else:
        narrator.say("quadratic", u=u)
        show_roots(narrator, stage.equation, stage.roots)
        places = [_place(narrator, u, bracket) for bracket in stage.brackets]
        narrator.say("one_root", low=places[0], high=places[1], rising=scale.direction < 0)
        between = [
            side for bracket in stage.brackets for side in [None if bracket in INFINITE else narrator.write(bracket)]
        ]
        claims = [Comparison(a, "<", b) for a, b in ((between[0], root), (root, between[1])) if a and b]
        page.conclude([t.equal(u, root)], *claims)
    if scale.u != stage.x and not stage.clipped:
        narrator.say("invert", x=x)
        _say_inside(narrator, stage)
        best = narrator.write(stage.best)
        page.conclude([t.equal(x, best)], Comparison(t.substitute(u, {x: best}), "=", root))


def show_roots(narrator: Narrator, equation: ClearedScore, zeros: Iterable[Expr]) -> None:
    u, written = narrator.write(equation.scale.u), [narrator.write(zero) for zero in zeros]
    coefficients = list(enumerate(map(narrator.plainly, equation.coefficients)))
    values = (t.add(*(c * t.Group(root) ** power if power else c for power, c in coefficients)) for root in written)
    narrator.page.conclude([t.equal(u, root) for root in written], *(Comparison(v, "=", t.number(0)) for v in values))


def _place(narrator: Narrator, u: Formula, point: Expr) -> Sentence:
    if point in INFINITE:
        return sentence("maximise.far", u=u, end=narrator.write(point))
    return sentence("maximise.at", point=t.equal(u, narrator.write(point)))


def _say_inside(narrator: Narrator, stage: SinglePeak) -> None:
    best, bounds = narrator.write(stage.best), narrator.range(stage.span).interior()
    if stage.best.free_symbols and (relation := bounds.relation(best)):
        narrator.page.checked(relation)
        narrator.say(
            "inside", span=bounds.relation(narrator.name(stage.x)), because=narrator.relations(stage.conditions)
        )


def second_order(narrator: Narrator, stage: SinglePeak) -> None:
    """Concavity if the second derivative shows it, and otherwise the change of sign of the first."""
    terms = slope(stage.score, stage.x)
    total = sympy.Add(*terms)
    if size(total) < 2 * MAX_SHOWN and stage.program.inside.sign(total).negative:
        _concave(narrator, stage, terms)
        return
    narrator.confirm(stage.score, stage.x, terms)
    if not stage.clipped and size(total) < MAX_SHOWN and len(stage.roots) == 1:
        _locally(narrator, stage, terms)
    _sign_change(narrator, stage)


def _concave(narrator: Narrator, stage: SinglePeak, terms: tuple[Expr, ...]) -> None:
    x, signs = narrator.name(stage.x), [stage.program.inside.sign(term) for term in terms]
    plain = all(sign.nonpositive for sign in signs)
    product = [] if plain else [narrator.write(shortest(factored(sympy.Add(*terms))))]
    relation = t.equal(narrator.derivative(stage.x, 2), narrator.sum(terms), *product)
    narrator.say("second", integer=False)
    narrator.page.show(Relation((*relation.sides, t.number(0)), (*relation.signs, "<")))
    because = _positive_coefficients(narrator, stage, terms) if plain else ()
    if plain and not all(sign.negative for sign in signs):
        narrator.say("terms_not_positive", because=because)
    elif plain and (len(terms) > 1 or because):
        narrator.say("terms_negative", count=len(terms), because=because)
    span = narrator.range(stage.span).interior().relation(x)
    narrator.say("concave", x=x, span=span, clipped=bool(stage.clipped), alone=len(narrator.over) == 1)


def _positive_coefficients(narrator: Narrator, stage: Stage, terms: tuple[Expr, ...]) -> tuple[Relation, ...]:
    """The factors of the terms that the data decide, with their signs. That a sample size is positive goes unsaid."""
    found = []
    for factor in (factor for term in terms for factor in sympy.Mul.make_args(split(term, *stage.program.unknowns)[0])):
        if factor.free_symbols and not factor.is_positive and (sign := stage.program.inside.sign(factor)).strict:
            found.append(narrator.page.checked(t.chain(narrator.write(sign.strict * factor), ">", 0)))
    return tuple(dict.fromkeys(found))


def _locally(narrator: Narrator, stage: SinglePeak, terms: tuple[Expr, ...]) -> None:
    there = shortest(factored(sympy.Add(*terms).xreplace({stage.x: stage.best})), *terms)
    plain = size(there) < MAX_SHOWN // 3 and all(power.exp.is_number for power in there.atoms(sympy.Pow))
    if plain and stage.program.inside.sign(there).negative:
        second, formula, value = narrator.derivative(stage.x, 2), narrator.sum(terms), narrator.write(there)
        with narrator.page.routine():
            narrator.say("second", integer=False)
            narrator.page.show(t.equal(second, formula))
        narrator.say("second_there")
        at = narrator.name(stage.x), narrator.write(stage.best)
        claims = Comparison(t.At(formula, *at), "=", value), Comparison(value, "<", t.number(0))
        narrator.page.conclude([t.chain(t.At(second, *at), "=", value, "<", 0)], *claims)
        narrator.say("only_local")


def _sign_change(narrator: Narrator, stage: SinglePeak) -> None:
    product, u = stage.equation.product, stage.equation.scale.u
    if len(stage.roots) == 1:
        line = stage.equation.coefficients[1]
        factor = narrator.write(gathered(shortest(-product.constant * line / product.multiplier, *stage.score)))
        signed = t.mul(factor, t.Group(t.add(narrator.write(stage.roots[0]), -narrator.write(u))))
    else:
        signed = narrator.sum(_collected(stage.equation, product, ())) / narrator.write(product.multiplier)
    narrator.say("sign_change", quadratic=len(stage.roots) > 1)
    narrator.page.show(t.equal(narrator.derivative(stage.x), signed))
    narrator.say(
        "rises_then_falls", x=narrator.name(stage.x), clipped=bool(stage.clipped), alone=len(narrator.over) == 1
    )
