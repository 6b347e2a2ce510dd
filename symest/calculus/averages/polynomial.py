"""The mean and the variance of a statistic that is a polynomial in sums over the data."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Expr

from ...algebra.neatness import neat
from ...derivation import sentence
from ...formula.tidy import tidy
from ...formula.tree import Formula, add, equal, mul, number, substitute
from ...frozen import frozen
from ...kernel.facts import Fact, Undecided
from ...kernel.means import Average, Variance, expectation, mean_of_polynomial, variance_from_square
from ...kernel.sampling import Mean
from ...rules import NoMatch, rule
from .deviations import Deviations
from .observation import conditions_of

MAX_DEGREE = 3
MAX_SHORT = 3  # terms of a polynomial that is easier than any distribution
MAX_LISTED = 6  # products of sums whose expectations are shown one by one
MAX_TERMS = 12  # before it is squared

Terms = dict[Expr, Expr]  # the coefficient of each product of sums of deviations


@rule
def as_polynomial(deviations: Deviations, statistic: Formula) -> Polynomial:
    raw = deviations.design.opened(statistic)
    sums = deviations.random_sums(raw)
    if not sums or not raw.is_polynomial(*sums) or sympy.Poly(raw, *sums).total_degree() > MAX_DEGREE:
        raise NoMatch
    deviations.require_fixed(*sympy.Poly(raw, *sums).coeffs())
    return Polynomial(deviations, statistic, _collected(deviations, deviations.centred(raw)))


def _collected(deviations: Deviations, expression: Expr) -> Terms:
    polynomial = sympy.Poly(expression, *deviations.random_sums(expression))
    found = {sympy.Mul(*map(pow, polynomial.gens, powers)): neat(c) for powers, c in polynomial.terms()}
    order = sorted(found, key=lambda m: (m == 1, sympy.total_degree(m), sympy.default_sort_key(m)))
    return {monomial: found[monomial] for monomial in order if found[monomial] != 0}


@frozen
class Polynomial:
    deviations: Deviations
    statistic: Formula
    terms: Terms

    def mean(self) -> Fact[Mean]:
        page = self.deviations.page
        self._introduce()
        fact = self._averaged(self.statistic, self.terms, self._combination(self.terms), squared=False)
        page.say("quality.expected_mean")
        page.state(fact)
        return fact

    def variance(self, mean: Fact[Mean]) -> Fact[Variance]:
        deviations, page = self.deviations, self.deviations.page
        if any(not each.law.density for each in deviations.observations):
            raise Undecided(sentence("quality.two_moments"))
        self._introduce()
        whole = sympy.Add(*(c * monomial for monomial, c in self.terms.items()))
        random = _collected(deviations, whole - self.terms.get(sympy.S.One, 0))
        centred = sympy.Add(*(c * monomial for monomial, c in random.items()))
        # The constant term has no variance, and is left out before squaring.
        shift = mean.claim.value - deviations.design.written(self.terms.get(sympy.S.One, sympy.S.Zero))
        moved = _collected(deviations, (centred - neat(deviations.design.opened(shift))) ** 2)
        form = (self._combination(self.terms) - mean.claim.value) ** 2
        square = self._averaged((self.statistic - mean.claim.value) ** 2, moved, form, squared=True)
        fact = variance_from_square(page.context, deviations.design.problem, mean, square, True, square.claim.value)
        page.say("quality.expected_variance")
        page.state(fact)
        return fact

    def _introduce(self) -> None:
        deviations, page = self.deviations, self.deviations.page
        if len(self.terms) > MAX_TERMS:
            raise Undecided(sentence("quality.too_long", hat=self.statistic))
        if self.statistic in deviations.restated:
            return
        deviations.restated.add(self.statistic)
        page.say("quality.polynomial", hat=self.statistic)
        for deviation in deviations.used(deviations.design.closed(sympy.Tuple(*self.terms))):
            observation, head = deviation.observation, page.write(deviation.symbol)
            quantity, law = page.write(deviation.quantity), observation.law
            if untold := observation.untold([observation.average(deviation.quantity)]):
                page.say("quality.mean_of_one", quantity=quantity, discrete=law.discrete, given=not law.density)
                with page.routine():
                    observation.tell(untold)
            if not page.context.meaning(head):
                page.say("quality.deviation", quantity=quantity, independent=bool(law.density))
                page.define(head, tidy(quantity - page.write(deviation.mean)))
        page.say("quality.error")
        page.show(equal(self.statistic, self._combination(self.terms)))

    def _combination(self, terms: Terms, outer: Callable[[Formula], Formula] = lambda product: product) -> Formula:
        written = self.deviations.design.written
        return tidy(add(*(mul(written(c), number(1) if m == 1 else outer(written(m))) for m, c in terms.items())))

    def _averaged(self, statistic: Formula, terms: Terms, form: Formula, squared: bool) -> Fact[Mean]:
        """The expectation of each product of sums comes from the moments of one deviation."""
        deviations, page, design = self.deviations, self.deviations.page, self.deviations.design
        general = {monomial: deviations.of_sums(monomial) for monomial in terms if monomial != 1}
        means = {monomial: neat(deviations.evaluated(mean)) for monomial, mean in general.items()}
        known = self._central_moments(sympy.Tuple(*general.values()))

        def mean_of(statistic: Formula, form: Formula, working: list[Formula], value: Expr) -> Fact[Mean]:
            written = design.simplest(value)
            return mean_of_polynomial(page.context, design.problem, statistic, form, known, working, written)

        new = [monomial for monomial in general if monomial not in deviations.listed]
        page.say("quality.products", squared=squared)
        if 0 < len(new) <= MAX_LISTED:
            deviations.listed.update(new)
            each = [(design.written(m), [self._in_moments(general[m])], means[m]) for m in new]
            page.state_each([mean_of(product, product, counted, mean) for product, counted, mean in each])
        parts = [design.simplest(c * means.get(m, 1)) for m, c in terms.items() if means.get(m, 1) != 0]
        working = [self._combination(terms, expectation)] * (len(terms) <= MAX_SHORT)
        working += [add(*parts)] * (1 < len(parts) <= MAX_LISTED)
        return mean_of(statistic, form, working, sympy.Add(*(c * means.get(m, 1) for m, c in terms.items())))

    def _central_moments(self, used: Expr) -> list[Fact[Average]]:
        """Shows those that are used. Gives all that the judge may meet, the deviations' own means among them."""
        deviations, page, known = self.deviations, self.deviations.page, []
        own = [each.symbol for each in deviations.found.values() if page.context.meaning(page.write(each.symbol))]
        products = [p for p in deviations.moments if all(each.symbol in own for each in deviations.used(p))]
        needed = [p for p in products if used.has(deviations.moments[p]) or deviations.varies(p)]
        for observation in deviations.observations:
            mine = sorted((p for p in needed if observation in deviations.owners(p)), key=sympy.default_sort_key)
            if untold := observation.untold(map(observation.average, mine)):
                page.say("quality.central_moments", several=len(untold) > 1, conditions=conditions_of(untold, page))
                with page.routine():
                    observation.tell(untold)
            known += [observation.average(p) for p in (*own, *needed) if observation in deviations.owners(p)]
        return known

    def _in_moments(self, mean: Expr) -> Formula:
        """N E[ε⁴] + N(N - 1) E[ε²]², which shows how many terms of each kind there are."""
        page, written = self.deviations.page, self.deviations.design.written
        symbols = {symbol: product for product, symbol in self.deviations.moments.items() if mean.has(symbol)}
        if not symbols:
            return written(neat(mean))
        names = {page.write(symbol): expectation(page.write(product)) for symbol, product in symbols.items()}
        terms = {sympy.Mul(*map(pow, symbols, powers)): c for powers, c in sympy.Poly(mean, *symbols).terms()}
        return substitute(tidy(add(*(written(neat(c)) * page.write(m) for m, c in terms.items()))), names)
