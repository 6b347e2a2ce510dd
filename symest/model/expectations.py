"""Probabilities, expectations and quantiles of a distribution, worked out from its density.

Where the integral or the sum has no closed form, it stands as it is: the judge can evaluate that too.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import sympy
from sympy import Expr

from ..algebra.integrals import Total, integrate, series
from ..algebra.inverses import undone
from ..algebra.signs import sides
from ..errors import ModelError, Place
from ..formula.context import Context, Range, Variable
from ..formula.from_sympy import Style, from_sympy
from ..formula.tidy import tidy
from ..formula.to_sympy import symbol, to_sympy
from ..formula.tree import (
    INFINITY,
    Add,
    Apply,
    Call,
    Cases,
    Div,
    Fold,
    Formula,
    Index,
    Integral,
    Name,
    Neg,
    Pow,
    Relation,
    add,
    call,
    chain,
    free_names,
    mul,
    number,
    substitute,
)
from ..formula.values import Undefined
from ..judge import judge, typical_sign
from ..judge.claims import Comparison
from ..rules import NoMatch
from .arithmetic import fill, settle
from .constants import constant
from .draft import everywhere
from .inequalities import Link, around_inner_product, decide, intersect, is_empty, links, sign_of, whole
from .problem import Distribution
from .spelling import spell

ZERO, ONE = number(0), number(1)
MAX_TERMS = 6  # of a sum that is written out
_PHI, _PHI_INVERSE = sympy.Function("#Phi"), sympy.Function("#Phi_inverse")


class _Scalars:
    """SymPy's view of a law: x_n, θ[c_n], w'x_n and f(x_n) are plain symbols with the signs that they have."""

    def __init__(self, context: Context) -> None:
        self.outer, self.context = context, context
        self.names: dict[Formula, Name] = {}

    def _plain(self, node: Formula) -> Formula | None:
        if parts := around_inner_product(node, self.outer):
            return mul(everywhere(self._plain)(parts[0]), self._name(parts[1]), everywhere(self._plain)(parts[2]))
        return self._name(node) if isinstance(node, Index | Apply | Fold | Integral) else None

    def _name(self, node: Formula) -> Name:
        if node not in self.names:
            self.names[node] = name = Name(f"#{len(self.names)}")
            own = self.outer.variables.get(spell(node.base)) if isinstance(node, Index) else None
            found = sign_of(node, self.outer)
            range = Range(ZERO, low_closed=not found.positive) if found.nonnegative else Range()
            self.context = self.context.declare(
                Variable(name, own.range if own else range, own.role if own else "known")
            )
        return self.names[node]

    def __call__(self, formula: Formula) -> Expr:
        plain = everywhere(self._plain)(formula)
        return to_sympy(plain, self.context)

    def assume(self, *relations: Relation | None) -> None:
        plain = [relation.map(everywhere(self._plain)) for relation in relations if relation]
        self.context = self.context.assume(*(tie for tie in plain if "in" not in tie.signs))

    def sign(self, expression: Expr) -> int | None:
        return sides(self.context)(expression)

    def written(self, expression: Expr) -> Formula:
        """With Φ for the error function."""
        if expression.has(sympy.erf, sympy.erfc):
            expression = expression.replace(sympy.erfc, lambda z: 1 - sympy.erf(z))
            expression = expression.replace(sympy.erf, lambda z: 2 * _PHI(sympy.sqrt(2) * z) - 1)
            expression = sympy.collect(sympy.expand_mul(expression, deep=False), expression.atoms(_PHI), sympy.factor)
        formula = from_sympy(expression, Style(self.context, lambda part: typical_sign(part, self.context)))

        def called(node: Formula) -> Formula | None:
            if isinstance(node, Apply) and (text := spell(node.function)).startswith("#"):
                return Call(text[1:], tuple(map(everywhere(called), node.arguments)))
            return None

        formula = everywhere(_upright)(everywhere(called)(formula))
        return substitute(formula, {name: node for node, name in self.names.items()})


def _upright(node: Formula) -> Formula | None:
    """Φ(z) for 1 - Φ(-z), and Φ((b - μ)/σ) for Φ(-(μ - b)/σ)."""
    match node:
        case Add((one, Neg(Call("Phi", (Neg(z),))))) if one == ONE:
            return call("Phi", z)
        case Call("Phi", (Neg(Div(Add((first, Neg(second))), scale)),)):
            return call("Phi", (second - first) / scale)
    return None


def slope(law: Distribution, context: Context, place: Place) -> Formula:
    """The density of a law that is given by its distribution function."""
    scalars = _Scalars(context.narrow(_letter(law), law.support[0]))
    function, x = law.arguments["cdf"], law.variates[0]
    if not any(isinstance(node, Cases | Relation) for node in function.walk()):
        with suppress(Undefined, NotImplementedError):
            return scalars.written(sympy.factor_terms(scalars(function).diff(scalars(x))))
    raise ModelError("write the distribution function as one smooth formula, and its support after it", place)


def _letter(law: Distribution) -> Name:
    return next(node for node in law.variates[0].walk() if isinstance(node, Name))


def _dummy(law: Distribution, context: Context) -> Name:
    taken = {*context.variables, *free_names(law.density or ONE)}
    letters = ("k", "j", "m") if law.discrete else ("u", "s", "t")
    return Name(next(text for text in (*letters, *(f"u_{k}" for k in range(len(taken) + 1))) if text not in taken))


def probability(law: Distribution, event: Range, context: Context) -> Formula:
    """That the variate falls in the range, whose ends may be any formulas."""
    (x,), (support,) = law.variates, law.support
    assert law.density
    if law.components:
        return tidy(add(*(weight * probability(part, event, context) for weight, part in law.components)))
    event = whole(event, context) if law.discrete and not law.table and not support.values else event
    if law.table:
        return _total([_if_within(p, value, event, context) for value, p in law.table])
    if event.values or support.values:
        listed, other = (event, support) if event.values else (support, event)
        heights = [(substitute(law.density, {x: value}), value) for value in listed.values if law.discrete]
        return _total([_if_within(_simplest(p, context), value, other, context) for p, value in heights])
    kept = intersect(support, event, context)
    if is_empty(kept, context):
        return ZERO
    if (kept.low, kept.high) == (support.low, support.high):
        return ONE
    found = _mass(law, kept, context)
    ordered = Link(kept.low, "<=", kept.high) if kept.low and kept.high else None
    return Cases(((found, ordered.relation), (ZERO, None))) if ordered and not decide(ordered, context) else found


def _total(terms: list[Formula]) -> Formula:
    return tidy(settle(add(*terms)))


def _simplest(formula: Formula, context: Context) -> Formula:
    scalars = _Scalars(context)
    with suppress(Undefined, NotImplementedError):
        expression = scalars(formula)
        return scalars.written(min(expression, sympy.factor(expression), key=sympy.count_ops))
    return formula


def _if_within(height: Formula, value: Formula, range: Range, context: Context) -> Formula:
    if range.integer and (constant(value) or 0) % 1:
        return ZERO
    if not (relation := range.relation(value)):
        return height
    if range.values:
        verdicts = [decide(Link(value, "=", other), context) for other in range.values]
        verdict = True if any(verdicts) else None if None in verdicts else False
    else:
        verdicts = [decide(link, context) for link in links(relation)]
        verdict = False if False in verdicts else None if None in verdicts else True
    return height if verdict else ZERO if verdict is False else Cases(((height, relation), (ZERO, None)))


def _mass(law: Distribution, kept: Range, context: Context) -> Formula:
    """Of a part of the support."""
    (x,), (support,) = law.variates, law.support
    if law.family == "cdf":
        low = ZERO if kept.low == support.low else substitute(law.arguments["cdf"], {x: kept.low or ZERO})
        high = ONE if kept.high == support.high else substitute(law.arguments["cdf"], {x: kept.high or ZERO})
        return tidy(high - low)
    if law.discrete and kept.low and support.low and kept.high == support.high:
        below = replace(support, high=settle(kept.low - 1), high_closed=True)
        tail = _closed(law, ONE, kept, context)
        if tail is None or _is_short(below) and not isinstance(tail, Pow):  # a power, as (1 - p)^6, is shorter still
            return 1 - _mass(law, below, context)
    return _closed(law, ONE, kept, context) or _unevaluated(law, ONE, kept, context)


def _is_short(range: Range) -> bool:
    ends = range.low is not None and range.high is not None
    return ends and bool(
        decide(Link(settle(add(*range.formulas[1:]) - range.formulas[0]), "<", number(MAX_TERMS)), Context())
    )


def _integrated(law: Distribution, body: Formula, range: Range, scalars: _Scalars) -> Total:
    assert law.density
    u = _dummy(law, scalars.context)
    scalars.context = scalars.context.declare(Variable(u, Range(integer=law.discrete)))
    scalars.assume(*scalars.outer.assumptions)
    if range.low and range.high:
        scalars.assume(chain(range.low, "<=", range.high))
    term = scalars(substitute(body * law.density, {law.variates[0]: u}))
    if any(u.text in free_names(node) for node in scalars.names):
        raise Undefined("the variate is inside a function that is not known")
    k, low, high = symbol(u, scalars.context), scalars(range.low or -INFINITY), scalars(range.high or INFINITY)
    if law.discrete and _is_short(range):
        return Total("finite", sympy.Add(*(term.subs(k, low + step) for step in _steps(high - low))))
    return (series if law.discrete else integrate)(term, k, low, high, scalars.sign)


def _steps(last: Expr) -> range:
    return range(int(last) + 1)


def _closed(law: Distribution, body: Formula, range: Range, context: Context) -> Formula | None:
    """The total of body × density over the range; `INFINITY` if it diverges. It may hold only under a condition."""
    scalars = _Scalars(context)
    with suppress(Undefined, NotImplementedError):
        total = _integrated(law, body, range, scalars)
        if total.status == "divergent":
            return INFINITY
        if total.status == "finite" and not total.reduced.has(sympy.nan, sympy.zoo, sympy.I):
            if total.conditions and body == ONE:  # a probability always exists, so the formula must always hold
                return None
            found = scalars.written(total.reduced)
            for condition in total.conditions:
                found = Cases(((found, chain(scalars.written(condition), ">", 0)),))
            return found
    return None


def _unevaluated(law: Distribution, body: Formula, range: Range, context: Context) -> Formula:
    assert law.density
    u, low, high = _dummy(law, context), range.low or -INFINITY, range.high or INFINITY
    term = tidy(substitute(body * law.density, {law.variates[0]: u}))
    return Fold("sum", term, u, low, high) if law.discrete else Integral(term, u, low, high)


def expectation(law: Distribution, body: Formula, context: Context) -> Formula:
    """Of a formula in the variate; `INFINITY` where it provably does not exist."""
    (x,), (support,) = law.variates, law.support
    assert law.density
    if law.components:
        parts = [(weight, expectation(part, body, context)) for weight, part in law.components]
        return INFINITY if INFINITY in dict(parts).values() else tidy(add(*(weight * part for weight, part in parts)))
    if law.table or support.values:
        rows = law.table or [(value, substitute(law.density, {x: value})) for value in support.values]
        return _simplest(add(*(p * substitute(body, {x: value}) for value, p in rows)), context)
    return _closed(law, body, support, context) or _unevaluated(law, body, support, context)


def variance(law: Distribution, body: Formula, context: Context) -> Formula:
    second, first = (expectation(law, part, context) for part in (body**2, body))
    if INFINITY in (first, second):
        return INFINITY
    conditions = []
    while isinstance(second, Cases) and len(second.cases) == 1:
        second, condition = second.cases[0]
        conditions.append(condition)
    while conditions and isinstance(first, Cases) and len(first.cases) == 1:
        first = first.cases[0][0]  # where the second moment exists, so does the first
    found = _simplest(second - first**2, context)
    for condition in conditions:
        found = Cases(((found, condition),))
    return found


def quantile(law: Distribution, share: Formula, context: Context) -> Formula | None:
    """Of a continuous law, where the distribution function can be undone one operation at a time."""
    q, level = Name("#q"), Name("#level")
    context = context.declare(Variable(q, law.support[0].interior(), "observed"), Variable(level, Range(ZERO, ONE)))
    scalars = _Scalars(context)
    with suppress(Undefined, NotImplementedError, NoMatch):
        function = probability(law, Range(high=q), context)
        unknown = everywhere(lambda n: Apply(Name("#Phi"), n.arguments) if n == call("Phi", *n.children()) else None)
        if any(q.text in free_names(node) for node in function.walk() if isinstance(node, Integral | Cases)):
            return None
        left = to_sympy(unknown(everywhere(scalars._plain)(function)), scalars.context)
        inverses = {"atan": sympy.tan, "#Phi": _PHI_INVERSE}
        found = scalars.written(undone(left, symbol(q, context), symbol(level, scalars.context), inverses))
        if judge(Comparison(substitute(function, {q: found}), "=", level), context).holds:
            return fill(found, {level: share})
    return None
