"""Expectations of polynomials in sums over independent observations.

Each observation is written as its mean plus a deviation. The joint cumulant of several sums is then the sum over the
sample of the joint cumulants of their terms, and the moments follow from the cumulants.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

import sympy

from ...formula.tree import Name
from ...narrate.page import Page
from .observation import Observation
from .sums import Design

LETTERS = ("varepsilon", "delta", "eta", "xi", "zeta", "omega", "kappa", "upsilon")

Order = tuple[int, ...]


@dataclass(frozen=True)
class Deviation:
    """`symbol`, such as e_n, is `quantity - mean`."""

    observation: Observation
    quantity: Any
    mean: Any
    letter: Name
    symbol: Any


class Deviations:
    """Each product of deviations whose expectation has been called for has a symbol in `moments`."""

    def __init__(self, page: Page, design: Design, observations: Iterable[Observation]) -> None:
        self.page, self.design, self.observations = page, design, list(observations)
        self.found: dict[Any, Deviation] = {}
        self.moments: dict[Any, Any] = {}

    @property
    def meanings(self) -> dict[Any, Any]:
        return {deviation.symbol: deviation.quantity - deviation.mean for deviation in self.found.values()}

    def owners(self, expression: Any) -> list[Observation]:
        """The observations on which a term depends, directly or through deviations."""
        deviating = [deviation.observation for deviation in self.used(expression)]
        return [seen for seen in self.observations if seen.is_random(expression) or seen in deviating]

    def used(self, expression: Any) -> list[Deviation]:
        return [deviation for deviation in self.found.values() if expression.has(deviation.symbol)]

    def random_sums(self, expression: Any) -> list[Any]:
        return [s for s, raw in self.design.raw.items() if expression.has(s) and self.owners(raw.term)]

    def summands(self, expression: Any) -> dict[Observation, Any] | None:
        """What one observation of each sample adds to an expression in raw sums, if that is a plain sum."""
        sums = self.random_sums(expression)
        found: dict[Observation, Any] = {}
        if not sums or not expression.is_polynomial(*sums):
            return None
        for symbol in sums:
            slope, term = sympy.cancel(expression.diff(symbol)), self.design.raw[symbol].term
            observation, *others = self.owners(term)
            if others or slope.has(*sums):
                return None
            found[observation] = found.get(observation, 0) + slope * term
        first = next(iter(found))
        found[first] += sympy.cancel(expression.xreplace(dict.fromkeys(sums, 0)) / first.size)
        return found

    def centred(self, expression: Any) -> Any:
        """An expression in raw sums, in sums of products of deviations."""
        sums = {symbol: self.design.raw[symbol] for symbol in self.random_sums(expression)}
        powers: dict[Any, dict[Any, Any]] = {}
        for raw in sums.values():
            for factor in filter(self.owners, sympy.Mul.make_args(raw.term)):
                base, exponent = factor.as_base_exp()
                power, rest = exponent.as_coeff_Mul(rational=True)
                powers.setdefault(base ** (rest * sympy.sign(power)), {})[factor] = abs(power)
        rewritten: dict[Any, Any] = {}
        for base, factors in powers.items():
            step = sympy.gcd(list(factors.values()))  # Σ x_n² alone is a sum of the x_n², with deviations of their own
            deviation = self._deviation(base**step)
            rewritten |= {f: (deviation.mean + deviation.symbol) ** (power / step) for f, power in factors.items()}
        totals = {s: self.design.total(raw.sample, raw.term.xreplace(rewritten)) for s, raw in sums.items()}
        return expression.xreplace(totals)

    def _deviation(self, quantity: Any) -> Deviation:
        if quantity not in self.found:
            page, (observation, *_) = self.page, self.owners(quantity)
            mean = observation.mean(quantity)
            taken = {deviation.letter.text for deviation in self.found.values()}
            letter = page.fresh(*(text for text in LETTERS if text not in taken))
            self.found[quantity] = Deviation(
                observation, quantity, mean, letter, page.sympy(letter[observation.sample.index])
            )
        return self.found[quantity]

    def of_one(self, term: Any) -> Any:
        """The expectation of a product of one observation's deviations and covariates.

        It is a symbol of `moments` if it is the same for all observations.
        """
        used = self.used(term)
        weight, part = term.as_independent(*(deviation.symbol for deviation in used), as_Add=False)
        if not used or part.is_Indexed:
            return sympy.S.Zero if used else term
        symbol = self.moments.setdefault(part, sympy.Symbol(f"rm:moment_{len(self.moments)}"))
        return weight * (self.mean(part) if self.varies(part) else symbol)

    def varies(self, product: Any) -> bool:
        """Whether its mean differs from one observation to the next."""
        observation = self.used(product)[0].observation
        return not observation.is_identical and self.mean(product).has(observation.index)

    def mean(self, product: Any) -> Any:
        return self.used(product)[0].observation.mean(product.xreplace(self.meanings))

    def evaluated(self, expression: Any) -> Any:
        """With the value of each symbol of `moments`."""
        return expression.xreplace({s: self.mean(product) for product, s in self.moments.items() if expression.has(s)})

    def of_sums(self, monomial: Any) -> Any:
        """The expectation of a product of sums of deviations."""
        powers = {s: int(sympy.degree(monomial, s)) for s in self.random_sums(monomial)}
        sums = [self.design.raw[symbol] for symbol in powers]

        def term(order: Order) -> Any:
            return sympy.Mul(*(raw.term**power for raw, power in zip(sums, order)))

        @cache
        def cumulant_of_one(order: Order) -> Any:
            return self.of_one(term(order)) - _lower_terms(order, cumulant_of_one, lambda o: self.of_one(term(o)))

        @cache
        def cumulant(order: Order) -> Any:
            observation, *others = self.owners(term(order))
            return sympy.S.Zero if others else self.design.total(observation.sample, cumulant_of_one(order))

        @cache
        def moment(order: Order) -> Any:
            return cumulant(order) + _lower_terms(order, cumulant, moment)

        return sympy.expand(moment(tuple(powers.values()))) if powers else monomial


def _lower_terms(order: Order, cumulant: Callable[[Order], Any], moment: Callable[[Order], Any]) -> Any:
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
