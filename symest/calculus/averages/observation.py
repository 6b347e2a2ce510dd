"""Expectations over one observation, or over one parameter with a prior, worked out from its law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import sympy
from sympy import Expr

from ...algebra.convergence import convergence
from ...algebra.neatness import is_closed, neat
from ...algebra.signs import facts_of
from ...derivation import sentence
from ...formula.context import Range
from ...formula.tree import Formula, Name, Neg, Relation, free_names, number, substitute
from ...kernel.divergence import NoMean
from ...kernel.facts import Fact, Undecided
from ...kernel.means import Average, Variance, event_in, looks_at, mean_over_one, termwise_mean, variance_over_one
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import rule
from ..sampling.means import NoExpectation, ends, exceeds, total_over

MAX_SHOWN = 45  # nodes of an integral that is written out


class ProvedInfinite(Undecided):
    """Carries the proof that an expectation does not exist."""

    def __init__(self, fact: Fact[NoMean]) -> None:
        super().__init__(fact.claim.reason)
        self.fact = fact


class Observation:
    """The n-th member of a sample. Expressions are SymPy's, with `x_n` in them; `meanings` has our abbreviations."""

    def __init__(self, page: Page, problem: Problem, sample: Sample) -> None:
        self.page, self.problem, self.sample, self.law = page, problem, sample, sample.distribution
        if self.law.family != "Moments" and (not self.law.density or self.law.atoms or self.law.family == "censored"):
            raise Undecided(sentence("quality.not_plain"))
        self.indices = [page.sympy(span.index) for span in sample.spans]
        self.variates = [page.sympy(variate) for variate in self.law.variates]
        self.density = sympy.factor_terms(page.sympy(self.law.density or number(1)))
        self.meanings: dict[Expr, Expr] = {}
        self._totals: dict[Expr, tuple[list[Expr], tuple[Relation, ...]]] = {}
        self._facts: dict[Expr, Fact[Average]] = {}
        self._assumptions = page.context.assumptions  # so that each mean states its own conditions
        self._told: set[Formula] = set()

    @property
    def is_identical(self) -> bool:
        """Whether every observation has the same distribution."""
        return not looks_at(self.law) & {span.index.text for span in self.sample.spans}

    def is_random(self, expression: Expr) -> bool:
        return bool(expression.has(*self.variates, *self.meanings))

    def terms(self, expression: Expr) -> dict[Expr, Expr]:
        """The expression as Σ c t, with no observation in any c."""
        found: dict[Expr, Expr] = {}
        for part in sympy.Add.make_args(expression):
            coefficient, term = sympy.factor_terms(part).as_independent(*self.variates, as_Add=False)
            if not term.is_Add and isinstance(self.page.write(term), Neg):
                coefficient, term = -coefficient, -term
            for inner, factor in self.terms(term).items() if term.is_Add else [(term, 1)]:
                found[inner] = found.get(inner, 0) + coefficient * factor
        return found

    def mean(self, expression: Expr) -> Expr:
        """Unchecked. One with no closed form is left as an integral or a series."""
        terms = self.terms(expression.xreplace(self.meanings)).items()
        return sympy.Add(*(c * (self._worked(term)[0][-1] if self.is_random(term) else term) for term, c in terms))

    def average(self, expression: Expr) -> Fact[Average]:
        """As one integral or sum."""
        if expression not in self._facts:
            page, body = self.page, expression.xreplace(self.meanings)
            if len(self.variates) == 1:
                parts = [self._worked(term)[1] for term in self.terms(body) if self.is_random(term)]
                totals, provided = (
                    [_in_one_fraction(neat(self.mean(body)))],
                    tuple(each for part in parts for each in part),
                )
            else:
                totals, provided = self._worked(body)
            written = page.write(expression), page.write(body), self._variable(), list(map(page.write, totals))
            self._facts[expression] = mean_over_one(page.context, self.problem, self.law, *written, provided)
        return self._facts[expression]

    def by_terms(self, statistic: Formula, expression: Expr, value: Formula) -> Fact[Average]:
        """From the average of each term of the expression, which is the statistic."""
        page, parts = self.page, self.terms(expression)
        constant = page.write(sympy.Add(*(c * term for term, c in parts.items() if not self.is_random(term))))
        terms = [(page.write(c), self.average(term)) for term, c in parts.items() if self.is_random(term)]
        return termwise_mean(page.context, self.problem, self.law, statistic, constant, terms, value)

    def variance(self, quantity: Expr) -> Fact[Variance]:
        square = self.average((quantity - neat(self.mean(quantity))) ** 2)
        return variance_over_one(self.page.context, self.problem, self.average(quantity), square)

    def untold(self, facts: Iterable[Fact[Average] | Fact[Variance]]) -> list[Fact[Average] | Fact[Variance]]:
        return [fact for fact in facts if fact.claim.formula not in self._told]

    def tell(self, facts: Sequence[Fact[Average] | Fact[Variance]]) -> None:
        """Each with its integral or sum, if that is short enough to help."""
        self._told.update(fact.claim.formula for fact in facts)
        long = (not all(_is_short(side, fact.claim.value) for side in fact.claim.working) for fact in facts)
        shown = [(replace(f.claim, working=()) if cut else f.claim).formula for f, cut in zip(facts, long)]
        self.page.state_each(facts, shown)

    def divergent_terms(self, expression: Expr) -> list[Expr]:
        """With just one, the expectation of the whole diverges. Two may cancel."""
        found = []
        for term in (term for term, factor in self.terms(expression).items() if factor != 0):
            try:
                self.mean(term)
            except NoExpectation:
                found.append(term)
        return found

    def _variable(self) -> Name:
        return self.page.fresh("u", "z", "w", "r")

    def _worked(self, term: Expr) -> tuple[list[Expr], tuple[Relation, ...]]:
        if term not in self._totals:
            with self.page.scope(replace(self.page.context, assumptions=self._assumptions)):
                self._totals[term] = _integrated_out(self, term)
        return self._totals[term]


def _in_one_fraction(mean: Expr) -> Expr:
    """(a + b)/2 for a/2 + b/2."""
    return (
        sympy.factor(mean)
        if mean.is_Add and all(sympy.denom(term).is_Integer and sympy.denom(term) > 1 for term in mean.args)
        else mean
    )


def _is_short(integral: Formula, value: Formula) -> bool:
    unworked = any(type(node) is type(integral) and free_names(node) for node in value.walk())
    return not unworked and len(list(integral.walk())) <= MAX_SHOWN


@rule
def _integrated_out(observation: Observation, term: Expr) -> tuple[list[Expr], tuple[Relation, ...]]:
    """What is left as each variate goes, the last first, and the conditions under which that is finite."""
    page, law, x = observation.page, observation.law, observation.variates[0]
    if law.family == "Moments":
        if not term.is_polynomial(x) or sympy.degree(term, x) > 2:
            raise Undecided(sentence("quality.two_moments"))
        mean, variance = (page.sympy(law.arguments[key]) for key in ("mean", "variance"))
        return [neat(term.subs(x, mean) + term.diff(x, 2) * variance / 2)], ()
    totals, positive = [term * observation.density], list[Expr]()
    if law.table:
        totals = [sympy.Add(*(page.sympy(p) * term.subs(x, page.sympy(value)) for value, p in law.table))]
    elif event := event_in(written := page.write(term), law, page.context):
        missed, met = (page.sympy(substitute(written, {event[0]: number(k)})) for k in (0, 1))
        totals = [missed + (met - missed) * _over(observation, observation.density, x, event[1], positive)]
    else:
        for variate, range in zip(observation.variates[::-1], law.support[::-1]):
            totals.append(_over(observation, totals[-1], variate, range, positive))
        del totals[0]
    mean = totals.pop()
    if mean.has(sympy.zoo, sympy.nan) or not is_closed(mean) and _diverges(observation, term):
        raise NoExpectation(sentence("quality.infinite"))
    mean = neat(mean.replace(sympy.polygamma, lambda k, z: sympy.polygamma(k, sympy.cancel(z))))
    return [*totals, mean], tuple(dict.fromkeys(exceeds(page, each) for each in positive))


def _symbol(text: str, variate: Expr) -> Expr:
    return sympy.Symbol(text, **(variate.base.label if variate.is_Indexed else variate).assumptions0)


def _over(observation: Observation, summand: Expr, variate: Expr, range: Range, positive: list[Expr]) -> Expr:
    page, letter = observation.page, observation._variable()
    nested = len(observation.variates) > 1
    u = _symbol((letter.labelled(str(observation.variates.index(variate))) if nested else letter).text, variate)
    summand = summand.xreplace({variate: u})
    if range.values:
        return sympy.Add(*(summand.subs(u, page.sympy(value)) for value in range.values))
    total = total_over(page, summand, u, range)
    if total.status == "divergent":
        raise NoExpectation(sentence("quality.infinite"))
    if total.status == "unknown":
        return (sympy.Sum if range.integer else sympy.Integral)(summand, (u, *ends(page, range)))
    positive += total.conditions
    return total.reduced


def _diverges(observation: Observation, term: Expr) -> bool:
    (x, *others), range, page = observation.variates, observation.law.support[0], observation.page
    u = _symbol("any:u", x)
    weight, density = (each.xreplace({x: u}) for each in (term, observation.density))
    limits, facts = ends(page, range), facts_of(page.context)
    return not others and convergence(weight, density, u, limits, range.integer, facts).status == "divergent"


def conditions_of(facts: Iterable[Fact[object]], page: Page) -> tuple[Relation, ...]:
    """Those that the page has yet to assume."""
    needed = dict.fromkeys(condition for fact in facts for condition in fact.conditions)
    return tuple(condition for condition in needed if condition not in page.context.assumptions)
