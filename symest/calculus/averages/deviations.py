"""Expectations of polynomials in sums over independent observations.

Each observation is written as its mean plus a deviation. The joint cumulant of several sums is then the sum over the
sample of the joint cumulants of their terms, and the moments follow from the cumulants.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product

import sympy
from sympy import Expr

from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...narrate.page import Page
from ...rules import NoMatch
from ..sampling import Design
from .observation import Observation

LETTERS = ("varepsilon", "delta", "eta", "xi", "zeta", "omega", "kappa", "upsilon")

Order = tuple[int, ...]


@frozen
class Deviation:
    """`symbol`, such as e_n, is `quantity - mean`."""

    observation: Observation
    quantity: Expr
    mean: Expr
    letter: Name
    symbol: Expr


class Deviations:
    """Each product of deviations whose expectation has been called for has a symbol in `moments`."""

    def __init__(self, page: Page, design: Design, observations: Iterable[Observation]) -> None:
        self.page, self.design, self.observations = page, design, list(observations)
        self.found: dict[Expr, Deviation] = {}
        self.moments: dict[Expr, Expr] = {}
        self.restated: set[Formula] = set()  # the statistics that the page has written in deviations
        self.listed: set[Expr] = set()  # the products of sums whose means it has shown

    def owners(self, expression: Expr) -> list[Observation]:
        """The observations on which a term depends, directly or through deviations."""
        return [seen for seen in self.observations if seen.is_random(expression)]

    def used(self, expression: Expr) -> list[Deviation]:
        return [deviation for deviation in self.found.values() if expression.has(deviation.symbol)]

    def random_sums(self, expression: Expr) -> list[Expr]:
        return [s for s, raw in self.design.raw.items() if expression.has(s) and self.owners(raw.term)]

    def require_fixed(self, *expressions: Expr) -> None:
        """Raises `NoMatch` if one of them is random, as an extreme is."""
        if any(self.design.is_random(self.design.written(each)) for each in expressions):
            raise NoMatch

    def centred(self, expression: Expr) -> Expr:
        """An expression in raw sums, in sums of products of deviations."""
        sums = {symbol: self.design.raw[symbol] for symbol in self.random_sums(expression)}
        powers: dict[Expr, dict[Expr, Expr]] = {}
        for raw in sums.values():
            for factor in filter(self.owners, sympy.Mul.make_args(raw.term)):
                base, exponent = factor.as_base_exp()
                power, rest = exponent.as_coeff_Mul(rational=True)
                powers.setdefault(base ** (rest * sympy.sign(power)), {})[factor] = abs(power)
        rewritten: dict[Expr, Expr] = {}
        for base, factors in powers.items():
            step = sympy.gcd(list(factors.values()))  # Σ x_n² alone is a sum of the x_n², with deviations of their own
            deviation = self._deviation(base**step)
            rewritten |= {f: (deviation.mean + deviation.symbol) ** (power / step) for f, power in factors.items()}
        totals = {s: self.design.total(raw.sample, raw.term.xreplace(rewritten)) for s, raw in sums.items()}
        return expression.xreplace(totals)

    def _deviation(self, quantity: Expr) -> Deviation:
        if quantity not in self.found:
            page, (observation, *_) = self.page, self.owners(quantity)
            mean = observation.mean(quantity)
            taken = {deviation.letter.text for deviation in self.found.values()}
            letter = page.fresh(*(text for text in LETTERS if text not in taken))
            symbol = page.sympy(letter[tuple(span.index for span in observation.sample.spans)])
            self.found[quantity] = Deviation(observation, quantity, mean, letter, symbol)
            observation.meanings[symbol] = quantity - mean
        return self.found[quantity]

    def of_one(self, term: Expr) -> Expr:
        """The expectation of a product of one observation's deviations and covariates.

        It is a symbol of `moments` if it is the same for all observations.
        """
        used = self.used(term)
        weight, part = term.as_independent(*(deviation.symbol for deviation in used), as_Add=False)
        if not used or part.is_Indexed:
            return sympy.S.Zero if used else term
        symbol = self.moments.setdefault(part, sympy.Symbol(f"rm:moment_{len(self.moments)}"))
        return weight * (self.mean(part) if self.varies(part) else symbol)

    def varies(self, product: Expr) -> bool:
        """Whether its mean differs from one observation to the next."""
        observation = self.used(product)[0].observation
        return not observation.is_identical and self.mean(product).has(*observation.indices)

    def mean(self, product: Expr) -> Expr:
        return self.used(product)[0].observation.mean(product)

    def evaluated(self, expression: Expr) -> Expr:
        """With the value of each symbol of `moments`."""
        return expression.xreplace({s: self.mean(product) for product, s in self.moments.items() if expression.has(s)})

    def of_sums(self, monomial: Expr) -> Expr:
        """The expectation of a product of sums of deviations."""
        powers = {s: int(sympy.degree(monomial, s)) for s in self.random_sums(monomial)}
        sums = [self.design.raw[symbol] for symbol in powers]

        def term(order: Order) -> Expr:
            return sympy.Mul(*(raw.term**power for raw, power in zip(sums, order)))

        @cache
        def cumulant_of_one(order: Order) -> Expr:
            return self.of_one(term(order)) - _lower_terms(order, cumulant_of_one, lambda o: self.of_one(term(o)))

        @cache
        def cumulant(order: Order) -> Expr:
            observation, *others = self.owners(term(order))
            return sympy.S.Zero if others else self.design.total(observation.sample, cumulant_of_one(order))

        @cache
        def moment(order: Order) -> Expr:
            return cumulant(order) + _lower_terms(order, cumulant, moment)

        return sympy.expand(moment(tuple(powers.values()))) if powers else monomial


def _lower_terms(order: Order, cumulant: Callable[[Order], Expr], moment: Callable[[Order], Expr]) -> Expr:
    """m(α) - κ(α), by m(β + e) = Σ_γ C(β, γ) κ(γ + e) m(β - γ) for a unit vector e."""
    first = next(k for k, power in enumerate(order) if power)
    unit = tuple(int(k == first) for k in range(len(order)))
    rest = tuple(power - one for power, one in zip(order, unit))
    return sympy.Add(
        *(
            math.prod(map(math.comb, rest, part))
            * cumulant(tuple(map(sum, zip(part, unit))))
            * moment(tuple(whole - power for whole, power in zip(rest, part)))
            for part in product(*(range(power + 1) for power in rest))
            if part != rest
        )
    )
