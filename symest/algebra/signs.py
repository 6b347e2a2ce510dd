"""The sign of an expression, proved from ranges and assumptions, wherever the expression has a value."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import field, replace
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from typing import Any
from weakref import WeakKeyDictionary

import sympy

from ..formula.context import Context, Variable
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Relation
from ..formula.values import Unevaluable
from ..frozen import unique
from .polynomials import Polynomial
from .positivity import Prover, Sign
from .rewriting import MAX_POWER, expanded, factored, nodes, size

__all__ = ["Facts", "Sign", "differences", "facts_of", "holds", "sides", "sign"]

RELATIONS = {">": Sign.POSITIVE, ">=": Sign.NONNEGATIVE, "=": Sign.ZERO, "!=": Sign.NONZERO}
RELATIONS |= {"<": Sign.NEGATIVE, "<=": Sign.NONPOSITIVE}
MAX_VARIABLES = 40
MAX_REWRITTEN = 60  # symbols in a sum that is factored or squared to find its sign

SignCondition = tuple[Any, Sign]


def sign(expression: Any, context: Context) -> Sign:
    """Of a formula or a SymPy expression. A name that is declared is known by its range, not by its definition."""
    try:
        return facts_of(context).sign(_in_declared_names(expression, context))
    except Unevaluable:
        return Sign.ANY


def sides(context: Context) -> Callable[[Any], int | None]:
    """The sign as integrals and series ask for it: 1, -1 or 0 where that is proved."""

    def side(expression: Any) -> int | None:
        known = sign(expression, context)
        return 1 if known.positive else -1 if known.negative else 0 if known.zero else None

    return side


def holds(relation: Relation, context: Context) -> bool | None:
    """True or False if that is proved for every point of the context, and otherwise None."""
    links = [(sign(left - right, context), RELATIONS.get(kind)) for left, kind, right in relation.links()]
    if any(wanted and not found & wanted for found, wanted in links):
        return False
    return all(wanted and found in wanted for found, wanted in links) or None


def differences(relation: Relation, context: Context) -> Iterator[SignCondition]:
    """Each link that SymPy can express, as a difference and its sign."""
    for left, kind, right in relation.links():
        if kind in RELATIONS:
            with suppress(Unevaluable):
                difference = _in_declared_names(left, context) - _in_declared_names(right, context)
                if not difference.has(sympy.oo, -sympy.oo):
                    yield (-difference, -RELATIONS[kind]) if kind[0] == "<" else (difference, RELATIONS[kind])


_FACTS: WeakKeyDictionary[Context, Facts] = WeakKeyDictionary()


def facts_of(context: Context) -> Facts:
    if context not in _FACTS:
        known: list[SignCondition] = []
        members: dict[str, list[SignCondition]] = {}
        arrays = {text for text, variable in context.variables.items() if variable.shape}
        for text, variable in context.variables.items():
            if (bounds := variable.bounds) and variable.role != "index":
                target = members.setdefault(text, []) if variable.length or variable.shape else known
                target.extend(_bounds(variable) if not variable.limits else differences(bounds, context))
        for relation in context.assumptions:
            if not context.dependencies(relation) & arrays:
                known.extend(differences(relation, context))
        _FACTS[context] = Facts(tuple(known), members)
    return _FACTS[context]


@lru_cache(maxsize=256)
def _bounds(variable: Variable) -> tuple[SignCondition, ...]:
    """Of a range whose ends are numbers, which says the same in every context."""
    assert variable.bounds
    return tuple(differences(variable.bounds, Context().declare(variable)))


def _in_declared_names(expression: Any, context: Context) -> Any:
    if not isinstance(expression, Formula):
        return expression
    definitions = context.free(*context.variables)
    return to_sympy(expression, definitions, expand=bool(definitions.definitions))


@lru_cache(maxsize=1024)
def _as_fraction(e: Any) -> tuple[Any, Any]:
    """One case after another starts from the same facts."""
    above, below = e.as_numer_denom()
    return above, below


@lru_cache(maxsize=1024)
def _is_polynomial(e: Any) -> bool:
    return bool(e.is_polynomial())


@lru_cache(maxsize=1024)
def _together(total: Any) -> tuple[Any, Any]:
    """A sum's numerator and least common denominator. Where only symbols divide, that is seen at a glance."""
    powers = [node for node in nodes(total) if node.is_Pow and not (node.exp.is_Integer and node.exp.p > 0)]
    factors = [factor for term in total.args for factor in sympy.Mul.make_args(term) if factor in powers]
    if len(factors) < len(powers) or not all(power.base.is_Symbol and power.exp.is_Integer for power in powers):
        return _as_fraction(sympy.together(total))
    orders = {power.base: -power.exp for power in sorted(powers, key=lambda power: -power.exp.p)}
    below = sympy.Mul(*(base**order for base, order in orders.items()))
    if below is sympy.S.One:
        return _as_fraction(total)
    return sympy.Add(*(term * below for term in total.args)), below


@lru_cache(maxsize=1024)
def _whole_part(e: Any) -> Any:
    """An integer that is at least e, such as 1 - S for 1 - S - a; or 0, where the terms show none."""
    whole, rest = sympy.sift(sympy.Add.make_args(e), lambda term: bool(term.is_integer), binary=True)
    return sympy.Add(*whole) if whole and all(term.is_nonpositive for term in rest) else sympy.S.Zero


class _TooLarge(Exception):
    pass


@unique
class Facts:
    """Expressions of known sign. `members` has those that hold of each member of a sequence, in its bare name."""

    known: tuple[SignCondition, ...] = ()
    members: Mapping[str, list[SignCondition]] = field(default_factory=dict)

    def assume(self, *facts: SignCondition) -> Facts:
        return replace(self, known=self.known + facts) if facts else self

    def sign(self, expression: Any) -> Sign:
        return self._reasoner.sign(expression)

    @cached_property
    def _reasoner(self) -> _Reasoner:
        return _Reasoner(self)


class _Reasoner:
    """Whatever is not a sum, a product or a whole power is a variable to the prover, with lemmas of its own."""

    def __init__(self, facts: Facts) -> None:
        self.facts = facts
        self.stated: dict[Any, Sign] = {}
        self.variables: dict[Any, Polynomial] = {}
        self.found: dict[Any, Sign] = {}
        for fact in facts.known:
            self.state(*fact)

    @cached_property
    def prover(self) -> Prover:
        """Half of all reasoners are asked only what the facts show on their face, and never need one."""
        self.prover = prover = Prover()  # which is asked questions while it learns
        found, self.found, self.stated = self.found, {}, {}
        for fact in sorted(self.facts.known, key=lambda fact: not _is_polynomial(fact[0])):
            self.learn(*fact)
        prover.settle()
        self.found = found
        return prover

    def state(self, expression: Any, known: Sign) -> None:
        self.stated[expression] = self.stated.get(expression, Sign.ANY) & known
        self.stated[-expression] = -self.stated[expression]

    def learn(self, expression: Any, known: Sign) -> None:
        if known is Sign.ANY:
            return
        self.state(expression, known)
        above, below = _as_fraction(expression)
        if below is not sympy.S.One:
            known *= self.sign(below) & Sign.NONZERO
        with suppress(_TooLarge):
            self.prover.learn(self.polynomial(above), known)
            if known.strict and (whole := _whole_part(known.strict * above)).free_symbols:
                self.prover.learn(self.polynomial(whole - 1), Sign.NONNEGATIVE)

    def sign(self, e: Any) -> Sign:
        if e.is_Rational:
            return Sign.of(e.p)
        if e not in self.found:
            self.found[e] = possible = self.stated.get(e, Sign.ANY)
            for argument in (self.by_form, self.by_polynomial, self.by_factors, self.by_squaring):
                if possible.strict or possible.zero:
                    break
                self.found[e] = possible = possible & argument(e) or possible
        return self.found[e]

    def by_form(self, e: Any) -> Sign:
        if e.is_number and e.has(sympy.zoo, sympy.nan):  # SymPy cannot evaluate a function there
            return Sign.ANY
        if e.is_number and not e.free_symbols and (value := e.evalf(30)).is_extended_real and value.is_comparable:
            return Sign.POSITIVE if value > 0 else Sign.NEGATIVE if value < 0 else Sign.ANY
        if e.is_Add or e.is_Mul:
            return reduce(operator.add if e.is_Add else operator.mul, map(self.sign, e.args))
        if e.is_Pow:
            return self.of_power(self.sign(e.base), e.exp)
        if isinstance(e, sympy.Sum):
            filled = all(self.sign(high - low).nonnegative for _, low, high in e.limits)
            terms = self.sign(e.function)
            return terms + terms if filled else terms + terms | Sign.ZERO
        if isinstance(e, sympy.Piecewise):
            return reduce(operator.or_, (self.sign(value) for value, _ in e.args))
        if isinstance(e, sympy.Max | sympy.Min):
            pick = max if isinstance(e, sympy.Max) else min
            signs = map(self.sign, e.args)
            return reduce(lambda s, t: Sign.of(*(pick(a, b) for a in s.examples() for b in t.examples())), signs)
        return self.of_function(e)

    def of_power(self, base: Sign, exponent: Any) -> Sign:
        if exponent.is_odd:
            result = base
        elif exponent.is_even or base.nonnegative or exponent.is_Rational:
            result = base * base & Sign.NONNEGATIVE | (Sign.POSITIVE if not exponent.is_Rational else Sign(0))
        else:
            return Sign.ANY
        return result & Sign.NONZERO or result if exponent.is_negative else result

    def of_function(self, e: Any) -> Sign:
        if isinstance(e, sympy.exp):
            return Sign.POSITIVE
        if isinstance(e, sympy.log):
            return self.sign(e.args[0] - 1)
        if isinstance(e, sympy.sign | sympy.sinh | sympy.tanh | sympy.atan | sympy.erf):
            return self.sign(e.args[0])
        if isinstance(e, sympy.Abs):
            return self.of_power(self.sign(e.args[0]), sympy.Integer(2))
        if isinstance(e, sympy.gamma | sympy.beta) and all(self.sign(x).positive for x in e.args):
            return Sign.POSITIVE
        if isinstance(e, sympy.polygamma) and e.args[0].is_positive and self.sign(e.args[1]).positive:
            return Sign.POSITIVE if e.args[0].is_odd else Sign.NEGATIVE
        ruled_out = {-1: e.is_nonnegative, 0: e.is_nonzero, 1: e.is_nonpositive}
        return Sign.of(*(example for example, impossible in ruled_out.items() if not impossible))

    def by_polynomial(self, e: Any) -> Sign:
        if e.is_Pow or e.is_Mul and not any(fact.is_Mul for fact, _ in self.facts.known):
            return Sign.ANY
        above, below = _together(e) if e.is_Add else _as_fraction(e)
        try:
            return self.prover.sign(self.polynomial(above)) * (self.sign(below) & Sign.NONZERO or Sign.ANY)
        except _TooLarge:
            return Sign.ANY

    def by_factors(self, e: Any) -> Sign:
        if not e.is_Add or size(e) > MAX_REWRITTEN or all(term.as_coeff_Mul()[1].is_Atom for term in e.args):
            return Sign.ANY
        product = factored(e)
        return Sign.ANY if product.is_Add else self.by_form(product)

    def by_squaring(self, e: Any) -> Sign:
        """a + b√d has the sign of the larger of its two parts."""
        if not e.is_Add or size(e) > MAX_REWRITTEN:
            return Sign.ANY
        for radical in (p for p in sympy.ordered(e.atoms(sympy.Pow)) if p.exp == sympy.S.Half):
            line = e.xreplace({radical: (root := sympy.Dummy())})
            a, b = line.xreplace({root: sympy.S.Zero}), line.diff(root)
            if not b.has(root) and not line.has(sympy.Sum):
                first, second = self.sign(a), self.sign(b * radical)
                larger = self.sign(expanded(a * a - b * b * radical.base))
                outcomes = {1: first, -1: second, 0: first & second | Sign.ZERO}
                return reduce(operator.or_, (outcomes[example] for example in larger.examples()))
        return Sign.ANY

    def polynomial(self, e: Any) -> Polynomial:
        if e.is_Symbol and e in self.variables:
            return self.variables[e]
        if e.is_Rational:
            return Polynomial.constant(e.p if e.q == 1 else Fraction(e.p, e.q))
        if e.is_Add or e.is_Mul:
            return reduce(operator.add if e.is_Add else operator.mul, map(self.polynomial, e.args))
        base, exponent = e.as_base_exp()
        power, rest = exponent.as_coeff_Mul(rational=True)
        if 1 < power.p <= MAX_POWER and (rest == 1 or self.sign(base).positive):
            return self.polynomial(base ** (rest / power.q)) ** power.p
        if e not in self.variables:
            if (k := len(self.variables)) == MAX_VARIABLES:
                raise _TooLarge
            self.variables[e] = Polynomial.variable(k)
            self.prover.add_variable(k, Sign.ANY)  # which stands while its own sign is worked out
            self.prover.add_variable(k, self.by_form(e))
            for lemma in list(self.lemmas(e)):
                self.learn(*lemma)
        return self.variables[e]

    def lemmas(self, e: Any) -> Iterator[SignCondition]:
        if e.is_number and e.is_real:
            low = sympy.Rational(math.floor(e * 10**12), 10**12)
            yield from ((e - low, Sign.NONNEGATIVE), (low + sympy.Rational(1, 10**12) - e, Sign.POSITIVE))
        elif e.is_Indexed:
            for bound, known in self.facts.members.get(e.base.name, ()):
                yield bound.xreplace({s: e for s in bound.free_symbols if s.name == e.base.name}), known
        elif isinstance(e, sympy.exp):
            # The tangents at 0 of exp(x) and of exp(-x) lie below them.
            x = e.args[0]
            yield e - 1, self.sign(x)
            yield from ((gap, self.sign(x**2)) for gap in (e - 1 - x, 1 - (1 - x) * e))
        elif isinstance(e, sympy.log):
            x = e.args[0]
            yield from ((gap, self.sign((x - 1) ** 2)) for gap in (x - 1 - e, x * e - x + 1))
            others = [other for other in self.variables if isinstance(other, sympy.log) and other != e]
            yield from ((e - other, self.sign(x - other.args[0])) for other in others)
        elif isinstance(e, sympy.floor | sympy.ceiling):
            gap = (e - e.args[0]) * (1 if isinstance(e, sympy.ceiling) else -1)
            yield from ((gap, Sign.NONNEGATIVE), (1 - gap, Sign.POSITIVE))
        elif isinstance(e, sympy.Abs):
            yield from ((e + x, Sign.NONNEGATIVE) for x in (e.args[0], -e.args[0]))
        elif isinstance(e, sympy.Max | sympy.Min):
            yield from ((e - x if isinstance(e, sympy.Max) else x - e, Sign.NONNEGATIVE) for x in e.args)
        elif isinstance(e, sympy.polygamma) and self.sign(x := e.args[1]).positive:
            if e.args[0] == 0:
                yield sympy.log(x) - e, Sign.POSITIVE
            elif e.args[0] == 1:
                yield x * e - 1, Sign.POSITIVE
            for other in [o for o in self.variables if isinstance(o, sympy.polygamma) and o.args[0] == e.args[0]]:
                if other != e and self.sign(other.args[1]).positive:  # ψ rises, ψ′ falls, and so on in turn
                    yield e - other, self.sign((x - other.args[1]) * (-1) ** e.args[0])
        elif e.is_Pow and self.sign(e.base).positive:
            yield e - 1, self.sign(e.base - 1) * self.sign(e.exp)
