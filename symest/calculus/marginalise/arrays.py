"""A probability vector, a covariance or a sequence is integrated out by the constant of its standard law."""

from __future__ import annotations

import sympy

from ...algebra.matrices.expression import SCALAR
from ...algebra.scalars import DEFINITE, has_arrays
from ...density import Law
from ...density.logarithm import logarithm
from ...density.terms import terms_of, written
from ...formula import tree as t
from ...formula.context import Context, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...formula.values import Unevaluable
from ...frozen import frozen
from ...kernel.arrays import divided, given_the_rest
from ...kernel.densities import summed
from ...kernel.facts import Undecided
from ...kernel.posteriors import exponent_of, is_free, reweighted
from ...rules import NoMatch, rule
from ..condition import condition
from ..maximise.sums import Sums
from ..naming import name_arguments
from ..workings import Workings
from . import quotient
from .integration import Weight

Terms = dict[sympy.Expr, sympy.Expr]


@frozen
class StandardBlock:
    """`law` is that of one unknown in the weight `before`, and `after` is the integral over it."""

    law: Law
    before: Weight
    after: Weight


def by_law(workings: Workings, weight: Weight, name: Name, label: str) -> StandardBlock:
    """Says which law it is, and names its arguments."""
    page = workings.page
    try:
        density = given_the_rest(page.context, weight, name)
        law = condition(page, density, name)
    except Undecided as error:
        if error.reason.key.startswith("page."):
            raise
        raise NoMatch from None
    if law.claim.law.family == "pmf":
        raise NoMatch
    law = name_arguments(page, law, label)
    left = _constants(workings, law) if page.context.variables[name.text].structure else quotient(page, density, law)
    formula = t.mul(t.call("exp", left), *exponent_of(weight.claim.formula)[1])
    return StandardBlock(law, weight, divided(page.context, weight, law, formula))


@rule
def _constants(workings: Workings, law: Law) -> Formula:
    """The terms in the unknown are the same in the weight and in its law, so the others are all that differ."""
    under = law.claim
    below = summed(logarithm(under.formula, workings.page.context), under.spans)
    above, below = (
        written(x for x in terms_of(each) if not x.holds(under.name)) for each in (under.density.formula, below)
    )
    return written(terms_of(tidy(above - t.Group(below))))


def in_numbers(workings: Workings, weight: Weight, label: str) -> Weight:
    """As a product of powers and exponentials of the numbers that remain. All else gets a name."""
    page, names, (log, others) = workings.page, tuple(weight.claim.ranges), exponent_of(weight.claim.formula)
    terms = (sums := Sums(workings, names)).terms_of(_laid_open(log, names, page.context))
    fixed = written(term for term in terms if is_free(term.body, names, page.context))
    varying = sums.named(written(term for term in terms if not is_free(term.body, names, page.context)))
    if has_arrays(varying, page.context):
        raise NoMatch
    sums.introduce()
    if len(list(terms_of(fixed))) > 1 or has_arrays(fixed, page.context):
        constant = page.fresh("c", "c_0", "c_1", "kappa")
        page.declare(Variable(constant))
        page.say("arrays.constant", constant=constant)
        page.define(constant, fixed)
        workings.quantities.append(fixed := constant)
    powers, exponent = _collected(workings, varying, names)
    if len(names) == 1:
        _name_arguments(workings, powers, exponent, page.sympy(names[0]), label)
    factors = (page.write(base) ** page.write(power) for base, power in powers.items())
    decay = t.call("exp", page.write(sympy.Add(*(coefficient * shape for shape, coefficient in exponent.items()))))
    return reweighted(page.context, weight, tidy(t.mul(t.call("exp", fixed), *factors, decay, *others)))


def _laid_open(formula: Formula, names: tuple[Name, ...], context: Context) -> Formula:
    """With our abbreviations written out wherever they hide one of the names."""
    if isinstance(formula, Name | t.Index):
        if is_free(formula, names, context) or not (meaning := context.meaning(formula)):
            return formula
        body = t.substitute(meaning[0], {Name(text): each for text, each in meaning[1].items()})
        return t.Group(_laid_open(body, names, context))
    opened = formula.map(lambda part: _laid_open(part, names, context))
    is_log = isinstance(opened, t.Call) and opened.function == "log" and opened != formula
    return t.Group(logarithm(opened.children()[0], context)) if is_log else opened


@rule
def _collected(workings: Workings, log: Formula, names: tuple[Name, ...]) -> tuple[Terms, Terms]:
    """The power of each base, since exp(a log θ) is θ^a; and the coefficient of each term of the exponent."""
    page, powers, exponent = workings.page, Terms(), Terms()
    try:
        terms, symbols = sympy.Add.make_args(page.sympy(log)), [page.sympy(name) for name in names]
    except Unevaluable:
        raise NoMatch from None
    for term in terms:
        coefficient, shape = term.as_independent(*symbols, as_Add=False)
        table, key = (powers, shape.args[0]) if isinstance(shape, sympy.log) else (exponent, shape)
        table[key] = table.get(key, 0) + coefficient
    return powers, exponent


def _name_arguments(workings: Workings, powers: Terms, exponent: Terms, x: sympy.Expr, label: str) -> None:
    """Of a Gamma kernel in x or in 1/x, if they are sums that are proved positive."""
    page, side = workings.page, {x: 1, 1 / x: -1}.get(next(iter(exponent), None))
    if not side or len(exponent) > 1 or set(powers) != {x}:
        return
    arguments = {"a": sympy.expand(side * (powers[x] + 1)), "b": -exponent[x**side]}
    if not all(each.is_Add and page.scalars().sign(each).positive for each in arguments.values()):
        return
    a, b = (
        workings.define(
            SCALAR,
            page.write(each),
            *(Name(letter).labelled(label or "post").text for letter in letters),
            structure=DEFINITE,
        )
        for letters, each in zip((("a", "alpha"), ("b", "beta")), arguments.values())
    )
    page.say("arrays.arguments", name=page.write(x))
    workings.display(a, b)
    powers[x], exponent[x**side] = side * page.sympy(a) - 1, -page.sympy(b)
