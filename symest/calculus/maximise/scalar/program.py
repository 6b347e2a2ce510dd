"""The function that is still to be maximised, and the region over which it is."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from ....algebra.rewriting import differentiated, expanded, merged, powers, scaled, shortest, size, split, substituted
from ....algebra.roots import opened
from ....algebra.signs import Facts, Sign, SignCondition
from ....frozen import unique

MAX_UNNAMED = 3  # symbols in a coefficient that is still written out


class Abbreviation(sympy.Symbol):  # type: ignore[misc]
    """A letter for a longer expression in the statistics, such as a residual sum of squares."""

    meaning: Expr

    def __new__(cls, name: str, meaning: Expr) -> Abbreviation:
        letter: Abbreviation = sympy.Symbol.__xnew__(cls, name, real=True)
        letter.meaning = meaning
        return letter

    def _hashable_content(self) -> tuple[Any, ...]:
        return *super()._hashable_content(), self.meaning


def unabridged(expression: Expr) -> Expr:
    return expression.xreplace({letter: unabridged(letter.meaning) for letter in expression.atoms(Abbreviation)})


@unique
class Program:
    """The sum of `terms`, in SymPy.

    `limits` are what the unknowns must satisfy, and `facts` what is known of everything else. An unknown may be among
    the `integers`, or take only its `choices`. `medians` names the median for each sum of absolute deviations.
    `letters` are free to abbreviate with, and `spares` to name a new unknown. `with_data` puts the given values into
    an expression, and `edges` are the substitutions that mark out a degenerate case. With `numeric`, the roots of a
    polynomial may be approximate. `certify` puts a stage before the kernel.
    """

    terms: tuple[Expr, ...]
    unknowns: tuple[Expr, ...]
    limits: tuple[SignCondition, ...]
    facts: Facts
    integers: frozenset[Expr] = frozenset()
    choices: Mapping[Expr, tuple[Expr, ...]] = field(default_factory=dict)
    medians: Mapping[Expr, Expr] = field(default_factory=dict)
    letters: tuple[str, ...] = ()
    spares: tuple[str, ...] = ()
    with_data: Callable[[Expr], Expr] = lambda expression: expression
    certify: Callable[[Program, Any], object] = lambda posed, stage: None
    edges: tuple[Mapping[Expr, Expr], ...] = ()
    numeric: bool = False

    @cached_property
    def height(self) -> Expr:
        return sympy.Add(*self.terms)

    def varies(self, expression: Expr) -> bool:
        return bool(expression.has(*self.unknowns))

    def is_discrete(self, x: Expr) -> bool:
        return x in self.integers or x in self.choices

    def apart_from(self, *ignored: Expr) -> Facts:
        """The facts strictly inside the other limits. By continuity, the edge adds nothing to a supremum."""
        return self.facts.assume(*((g, sign & Sign.NONZERO or sign) for g, sign in self.limits if g not in ignored))

    @cached_property
    def inside(self) -> Facts:
        return self.apart_from()

    def edge_sign(self, expression: Expr, closed: Collection[Expr] | None = None) -> Sign:
        """Up to the edge of the region, or only where the limits in `closed` are met.

        Elsewhere an unknown that is never negative is taken for positive.
        """
        plain = {x: sympy.Symbol(x.name, real=True) for x in self.unknowns}
        limits = [(g, sign if closed is None or g in closed else sign & Sign.NONZERO) for g, sign in self.limits]
        return self.facts.assume(*((g.xreplace(plain), sign) for g, sign in limits)).sign(expression.xreplace(plain))

    def end(self, x: Expr, side: int) -> Expr:
        """The number that bounds x from below (-1) or from above (1), exactly."""
        slopes = [(g, differentiated(g, x)) for g, sign in self.limits if sign.nonnegative and g.free_symbols == {x}]
        ends = [-g.xreplace({x: sympy.S.Zero}) / b for g, b in slopes if not b.free_symbols and side * b < 0]
        return (min if side > 0 else max)(ends, default=side * sympy.oo)

    def assuming(self, *facts: SignCondition) -> Program:
        return replace(self, facts=self.facts.assume(*facts)) if facts else self

    def without(self, x: Expr, value: Expr, limits: tuple[SignCondition, ...]) -> Program:
        """The profile: x at this value, and the other unknowns within these limits."""
        rest = replace(self, unknowns=tuple(other for other in self.unknowns if other != x), limits=limits)
        if not rest.unknowns:
            return replace(rest, terms=())
        if value.has(sympy.Sum):  # which must not program inside another sum
            rest = replace(rest, terms=merged(opened(term, x) for term in self.terms))
        return rest.at({x: value})._abridged()

    def at(self, values: Mapping[Expr, Expr]) -> Program:
        """With these values put into the terms, like terms gathered, and the constant terms left out."""
        terms = []
        for term in self.terms:
            changed = term.xreplace(values)
            terms += [term] if changed == term else self._tidied(changed)
        alike: dict[Expr, Expr] = {}
        for term in merged(terms):
            coefficient, part = split(term, *self.unknowns)
            if part.is_Add and (bare := part.as_coeff_Add()[1]) in self.unknowns:
                part = bare
            alike[part] = shortest(alike[part] + coefficient) if part in alike else coefficient
        return replace(self, terms=tuple(scaled(c, part) for part, c in alike.items() if c != 0 and self.varies(part)))

    def _tidied(self, term: Expr) -> list[Expr]:
        """The logarithm of a product is split, so that each factor is differentiated by itself."""
        for logarithm in sympy.ordered(sympy.Mul.make_args(term)):
            if isinstance(logarithm, sympy.log) and self.varies(logarithm) and (parts := self._logs(logarithm.args[0])):
                return [scaled(term / logarithm, part) for part in parts]
        return [shortest(term)]

    def _logs(self, argument: Expr) -> list[Expr]:
        base, power = argument.as_base_exp()
        if not self.inside.sign(base).nonnegative:
            return []
        constant, parts = sympy.S.One, []
        for factor, exponent in powers(shortest(base, base)):
            if not (sign := (self.inside.sign(factor) & Sign.NONZERO).strict):
                return []
            if self.varies(factor):
                parts.append(power * exponent * sympy.log(sign * factor))
            else:
                constant *= (sign * factor) ** exponent
        return [*parts, power * sympy.log(constant)]

    def _abridged(self) -> Program:
        """With a letter for the one long coefficient, if there is just one."""
        factors = {factor for term in self.terms for factor in sympy.Mul.make_args(term) if not self.varies(factor)}
        long = [f for f in factors if isinstance(f, sympy.Sum) or f.is_Add and size(f) > MAX_UNNAMED]
        if len(long) != 1 or not self.letters or len(self.unknowns) > 1 or long[0].has(sympy.log):
            return self
        content, meaning = long[0].primitive()
        known, (lead, *_) = self.facts.sign(meaning), sorted(sympy.Add.make_args(meaning), key=size)
        if known.nonpositive or not known.nonnegative and lead.could_extract_minus_sign():
            content, meaning = -content, -meaning
        bare, others = sympy.sift(sympy.Add.make_args(meaning), lambda term: term.is_Symbol, binary=True)
        letter = Abbreviation(self.letters[0], sympy.Add(*bare, shortest(sympy.Add(*others))))
        terms = tuple(term.xreplace({long[0]: content * letter}) for term in self.terms)
        facts = self.facts.assume((letter, self.facts.sign(meaning)))
        return replace(self, terms=terms, facts=facts, letters=self.letters[1:])

    def there(self, expression: Expr) -> Expr:
        for values in self.edges:
            expression = substituted(expression, values)
        return expression

    def in_case(self, *facts: SignCondition) -> Program:
        """Given values that do not fall in the case settle nothing in it."""
        met = all(Facts().sign(self.with_data(unabridged(g))) in sign for g, sign in facts)
        program = self if met else replace(self, with_data=lambda expression: expression)
        for g, sign in facts:
            program = program._on_edge(program.there(g)) if sign.zero else program.assuming((program.there(g), sign))
        return program

    def _on_edge(self, g: Expr) -> Program:
        """Where the expression g, which holds no unknown, is zero."""
        values = vanishing(g, self.facts)
        known = [(fact.xreplace(values), sign) for fact, sign in (*self.facts.known, (g, Sign.ZERO))]
        limits = tuple((limit.xreplace(values), sign) for limit, sign in self.limits)
        facts = replace(self.facts, known=tuple(fact for fact in known if not fact[0].is_number))
        edge = replace(self, facts=facts, limits=limits, edges=(*self.edges, values)).at(values)
        for fact, sign in facts.known if values else ():
            # S_xx = 0 leaves -S_xy² ≥ 0 of the Cauchy–Schwarz inequality.
            squared, power = (-fact).as_base_exp()
            if sign.nonnegative and squared.is_Symbol and power.is_even:
                return edge._on_edge(squared)
        return edge


def vanishing(g: Expr, facts: Facts) -> dict[Expr, Expr]:
    """A substitution that makes g zero, if there is one: for a real name rather than a count, and a size last."""
    if not g.is_Add:
        return {g: sympy.S.Zero}
    g = expanded(g)
    for symbol in sorted(g.free_symbols, key=lambda s: (not s.is_integer, not s.is_positive, s.name), reverse=True):
        if not (slope := differentiated(g, symbol)).has(symbol) and facts.sign(slope).nonzero and not g.has(sympy.Sum):
            return {symbol: shortest(-g.xreplace({symbol: sympy.S.Zero}) / slope)}
    return {}
