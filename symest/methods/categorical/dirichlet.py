"""A Dirichlet prior on a probability vector. Every integral here is Dirichlet's: ∫ Π p_k^(a_k - 1) dp = B(a)."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from ...derivation import Phrase, Result, sentence
from ...formula.context import POSITIVE
from ...formula.numerals import numeral, rounded, stated
from ...formula.tree import Apply, Formula, Integral, Listing, Moment, Name, call, chain, equal, number, substitute
from ...formula.values import Value, plain
from ...kernel.facts import Undecided
from ...narrate.page import Page
from .counts import Categories, Counts, at, exact_and_rounded
from .quality import jeffreys_kernel
from .simplex import Weights, maximise_on_simplex

Column = tuple[Phrase, list[Phrase]]


@dataclass(frozen=True)
class Dirichlet:
    """The density whose k-th parameter is `entry`. `total` is the sum of the parameters."""

    categories: Categories
    entry: Formula
    total: Formula

    @property
    def kernel(self) -> Formula:
        return self.categories.product(at(self.categories.p, self.categories.k) ** (self.entry - 1))

    @property
    def integral(self) -> Formula:
        return self.categories.product(call("gamma", self.entry)) / call("gamma", self.total)

    @property
    def constant(self) -> Formula:
        return call("gamma", self.total) / self.categories.product(call("gamma", self.entry))


def dirichlet_posterior(page: Page, counts: Counts) -> None:
    goals, p = set(counts.problem.goals), counts.categories.p
    page.context = page.context.narrow(p, POSITIVE)
    data = page.fresh("cal:D")
    prior = _prior(page, counts)
    posterior = _update(page, counts, prior, data)
    columns: list[Column | None] = [_column(page, counts, posterior.entry, posterior.entry)]
    whole = bool(goals & {"posterior", "mmse", "evidence"})
    if whole:
        _evidence(page, counts, prior, posterior, data)
    if whole or "map" in goals:
        columns.append(_mode(page, counts, posterior))
    if whole or "predictive" in goals:
        columns.append(_mean(page, counts, prior, posterior, data))
    if whole:
        columns += [_variance(page, counts, posterior, data), _intervals(page, counts, posterior)]
    if "predictive" in goals:
        _predictive(page, counts, posterior, data)

    page.section("result", sentence("page.result"))
    update = equal(posterior.entry, prior.entry + counts.count)
    page.say("categorical.posterior_result")
    estimates = [
        equal(_hat(counts, key.upper()), result.formula)
        for key in ("map", "mmse")
        if (result := page.results.get(f"{key}.{p.text}")) and result.formula
    ]
    page.show(update, *estimates)
    if columns[0]:
        counts.tabulate(page, filter(None, columns))


def _hat(counts: Counts, label: str) -> Formula:
    return at(counts.categories.p.accented("hat").labelled(label), counts.categories.k)


def _column(page: Page, counts: Counts, head: Formula, formula: Formula) -> Column | None:
    values = counts.each(page, formula)
    return (head, [exact_and_rounded(value) for value in values]) if values else None


def _record(page: Page, counts: Counts, key: str, head: Formula, formula: Formula, **fields: Any) -> Column | None:
    values = counts.each(page, formula)
    result = Result("closed", formula, value=values and plain(values), **fields)
    page.results[f"{key}.{counts.categories.p.text}"] = result
    return _column(page, counts, head, formula)


def _prior(page: Page, counts: Counts) -> Dirichlet:
    categories, (declared, *others) = counts.categories, counts.problem.priors
    if declared.family not in ("Dirichlet", "Flat", "Jeffreys") or others:
        raise Undecided(sentence("categorical.other_prior"))
    page.section("prior", sentence("categorical.prior"))
    vector = next(iter(declared.standard.values()), None)
    alpha = vector if isinstance(vector, Name) else page.fresh("alpha", "a", "beta", bold=True)
    total = page.fresh("A", "B", "M")
    prior = Dirichlet(categories, at(alpha, categories.k), total)
    if vector is None:
        kernel, entry = (jeffreys_kernel(page, counts), number(1) / 2) if declared.density is None else (number(1),) * 2
        page.let(prior.entry, entry)
        page.say("categorical.as_dirichlet", flat=declared.density is not None, entry=equal(prior.entry, entry))
        page.show(equal(kernel, prior.kernel))
    elif alpha != vector:
        page.say("categorical.prior_vector", vector=alpha)
        page.define(alpha, vector)
    page.let(total, categories.sum(prior.entry))
    if vector is not None and declared.density is not None:
        page.checked(equal(declared.density, prior.constant * prior.kernel))
    page.say("categorical.prior_density", total=total, entry=prior.entry)
    definition = equal(total, categories.sum(prior.entry))
    page.define(counts.density(categories.p), prior.constant * prior.kernel, beside=[definition])
    return prior


def _update(page: Page, counts: Counts, prior: Dirichlet, data: Name) -> Dirichlet:
    categories, density, p = counts.categories, counts.density, counts.categories.p
    alpha = next(node for node in prior.entry.walk() if isinstance(node, Name))
    posterior = Dirichlet(categories, at(alpha.accented("prime"), categories.k), prior.total + counts.sample.size)
    page.section("posterior", sentence("categorical.posterior"))
    page.say("categorical.bayes")
    joint = counts.probability(data, given=[p]) * density(p)
    page.cite("bayes", equal(density(p, given=[data]), joint / counts.probability(data)))
    page.say("categorical.combine", p=p)
    page.show(equal(joint, prior.constant * Dirichlet(categories, prior.entry + counts.count, posterior.total).kernel))
    page.say("categorical.conjugate", p=p)
    page.define(posterior.entry, prior.entry + counts.count)
    page.say("categorical.new_total")
    page.show(equal(categories.sum(posterior.entry), posterior.total))
    return posterior


def _evidence(page: Page, counts: Counts, prior: Dirichlet, posterior: Dirichlet, data: Name) -> None:
    density, p = counts.density, counts.categories.p
    page.section("evidence", sentence("categorical.evidence"))
    page.say("categorical.dirichlet_integral")
    integral = Integral(posterior.kernel, p)
    page.cite("dirichlet", equal(integral, posterior.integral))
    page.let(integral, posterior.integral)
    page.say("categorical.integrate")
    evidence = prior.constant * posterior.integral
    page.define(counts.probability(data), prior.constant * integral, evidence)
    log = counts.value(page, call("log", evidence))
    value = counts.value(page, evidence)
    if value is not None:
        page.say("categorical.evidence_value", value=stated(counts.probability(data), value))
    page.results["evidence"] = Result("closed", evidence, value=None if value is None else plain(value))
    page.results["log_evidence"] = Result("closed", call("log", evidence), value=None if log is None else plain(log))

    page.say("categorical.normalise")
    formula = posterior.constant * posterior.kernel
    page.define(
        density(p, given=[data]), counts.probability(data, given=[p]) * density(p) / counts.probability(data), formula
    )
    page.results["posterior"] = Result("closed", formula)


def _mode(page: Page, counts: Counts, posterior: Dirichlet) -> Column | None:
    categories = counts.categories
    p, k = categories.p, categories.k
    page.section("map", sentence("categorical.map"))
    exponents = counts.each(page, posterior.entry - 1) or []
    if below := [place for place, exponent in enumerate(exponents, 1) if exponent < 0]:
        reason = sentence("categorical.unbounded", entry=at(p, below[0]), exponent=numeral(exponents[below[0] - 1]))
        page.say(reason.key, **reason.slots)
        page.results[f"map.{p.text}"] = Result("none", reason=reason)
        return None
    weights = Weights(page.fresh("w", "v", "m")[k], page.fresh("W", "V", "M"))
    total = posterior.total - categories.size
    condition = chain(posterior.entry, ">=", 1)
    page.say("categorical.exponents", condition=condition, entry=at(p, k))
    page.let(weights.weight, posterior.entry - 1)
    page.let(weights.total, categories.sum(weights.weight))
    page.show(equal(weights.weight, posterior.entry - 1), equal(weights.total, categories.sum(weights.weight), total))
    head: Apply = page.fresh("g", "h")(p)
    page.say("categorical.log_kernel")
    page.define(head, categories.sum(weights.weight * call("log", at(p, k))))
    maximise_on_simplex(page, categories, head, weights, p.accented("star"), sections=False)
    mode = (posterior.entry - 1) / total
    page.say("categorical.mode")
    with page.scope(page.context.assume(chain(total, ">", 0))):
        page.define(_hat(counts, "MAP"), weights.weight / weights.total, mode)
    page.let(_hat(counts, "MAP"), mode)
    return _record(page, counts, "map", _hat(counts, "MAP"), mode, maximum="global", conditions=(condition,))


def _moment(page: Page, posterior: Dirichlet, data: Name, order: int) -> Formula:
    """E[p_k^order | D]: the factor raises one parameter of the kernel, and Γ(a + 1) = a Γ(a)."""
    categories, entry, total = posterior.categories, posterior.entry, posterior.total
    power = at(categories.p, categories.k) ** order if order > 1 else at(categories.p, categories.k)
    head = Moment("E", (power,), (data,))
    ratio = (call("gamma", total) / call("gamma", entry)) * (
        call("gamma", entry + order) / call("gamma", total + order)
    )
    page.cite("dirichlet", equal(head, ratio))
    page.let(head, ratio)
    return head


def _mean(page: Page, counts: Counts, prior: Dirichlet, posterior: Dirichlet, data: Name) -> Column | None:
    size, hat = counts.sample.size, _hat(counts, "MMSE")
    page.section("mmse", sentence("categorical.mmse"))
    page.say("categorical.first_moment", entry=at(counts.categories.p, counts.categories.k), parameter=posterior.entry)
    head = _moment(page, posterior, data, 1)
    mean = posterior.entry / posterior.total
    page.say("categorical.cancel")
    page.define(hat, head, mean)
    page.say("categorical.weighted", total=prior.total)
    shares = (
        (size / posterior.total) * (counts.count / size),
        (prior.total / posterior.total) * (prior.entry / prior.total),
    )
    page.show(equal(hat, shares[0] + shares[1]))
    return _record(page, counts, "mmse", hat, mean)


def _variance(page: Page, counts: Counts, posterior: Dirichlet, data: Name) -> Column | None:
    a, total, entry = posterior.entry, posterior.total, at(counts.categories.p, counts.categories.k)
    page.section("variance", sentence("categorical.variance"))
    page.say("categorical.second_moment", parameter=a)
    second = _moment(page, posterior, data, 2)
    page.say("categorical.subtract")
    head, variance = Moment("Var", (entry,), (data,)), a * (total - a) / (total**2 * (total + 1))
    page.let(head, second - Moment("E", (entry,), (data,)) ** 2)
    page.show(equal(head, a * (a + 1) / (total * (total + 1)) - (a / total) ** 2, variance))
    return _record(page, counts, "posterior_variance", head, variance)


def _intervals(page: Page, counts: Counts, posterior: Dirichlet) -> Column | None:
    """Merging all other categories into one leaves a Dirichlet distribution with two: a Beta distribution."""
    own, rest = (counts.each(page, side) for side in (posterior.entry, posterior.total - posterior.entry))
    if not own or not rest or len(own) < 2:
        return None
    from scipy.special import betaincinv

    ends = [[float(betaincinv(float(a), float(b), tail)) for tail in (0.025, 0.975)] for a, b in zip(own, rest)]
    entry = at(counts.categories.p, counts.categories.k)
    page.say("categorical.marginal", entry=entry, a=posterior.entry, b=posterior.total - posterior.entry)
    pairs: Any = ends  # one interval for each category
    page.results[f"credible_interval.{counts.categories.p.text}"] = Result("numeric", value=ends, interval=pairs)
    return sentence("categorical.interval"), [
        Listing(tuple(rounded(Fraction(end)) for end in pair), "[]") for pair in ends
    ]


def _predictive(page: Page, counts: Counts, posterior: Dirichlet, data: Name) -> None:
    categories = counts.categories
    k, new = categories.k, counts.sample.names[0].labelled("new")
    page.section("predictive", sentence("categorical.predictive"))
    page.say("categorical.predict", p=categories.p, new=new, k=k, entry=at(categories.p, k))
    formula = posterior.entry / posterior.total
    head = counts.probability(equal(new, k), given=[data])
    page.define(head, Moment("E", (at(categories.p, k),), (data,)), formula)
    values: list[Value] | None = counts.each(page, formula)
    pieces = [
        (page.sympy(numeral(value)), sympy.Eq(page.sympy(new), place)) for place, value in enumerate(values or (), 1)
    ]
    expression = sympy.Piecewise(*pieces, (0, True)) if pieces else None
    page.results["predictive"] = Result("closed", substitute(formula, {k: new}), expression)
