"""From one observation's density to the likelihood in its sufficient statistics."""

from __future__ import annotations

from dataclasses import replace

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Name
from ...model.problem import Problem
from ..page import Page
from .bounds import facts_of, range_of
from .factors import log_terms
from .numbers import statistic_values, write_with_numbers
from .product import Product
from .statistics import Statistics
from .summary import Likelihood, Statistic
from .writing import write_densities, write_product, write_statistics, write_sufficiency

__all__ = ["Likelihood", "Statistic", "likelihood"]


def likelihood(page: Page, problem: Problem, bayes: bool = False) -> Likelihood:
    """Writes the density, the product and the statistics; for `bayes`, as p(D | θ) in a single section."""
    parameters = problem.parameters
    p = page.fresh("p", "f", "P", "q")
    head = p(Name("cal:D"), given=parameters) if bayes else page.fresh("L", "cal:L")(*parameters)
    statistics = Statistics(page, problem)
    product = Product(statistics)
    for sample in problem.samples:
        product.include(sample)
    for key, statistic in statistics.found.items():
        statistics.found[key] = replace(statistic, range=range_of(statistics, statistic))
    written, reduced, log = product.formulas()

    def section(part: str, key: str) -> None:
        if not bayes:
            page.section(part, sentence(f"likelihood.{key}"))

    if bayes:
        page.section("likelihood", sentence("likelihood.heading"))
    discrete = all(sample.distribution.discrete for sample in problem.samples)
    section("density", "probability_heading" if discrete else "density_heading")
    write_densities(page, problem, p, product, briefly=bayes)
    section("likelihood", "heading")
    write_product(page, problem, head, product, bayes)
    found = tuple(statistics.found.values())
    reduces = bool(found) and not product.keeps_data
    section(
        "statistics",
        ("statistic_heading" if len(found) == 1 else "statistics_heading") if reduces else "collect_heading",
    )
    write_statistics(page, head, product, written, reduced)
    write_sufficiency(page, product, log)

    facts = facts_of(statistics)
    for fact in facts:
        page.checked(fact.relation)
        if fact.reason and not bayes:
            page.say(fact.reason, fact=fact.relation)
    for statistic in found:
        page.declare(Variable(statistic.name, statistic.range, "statistic"))
        page.let(statistic.name, statistic.definition)
    relations = tuple(fact.relation for fact in facts)
    page.assume(*relations)

    log_densities = tuple(tidy(t.add(*log_terms(page, each.powers))) for each in product.observations)
    result = Likelihood(
        problem,
        parameters,
        head,
        reduced,
        log,
        log_densities,
        found,
        relations,
        tuple(product.support),
        page.context,
        problem.values,
    )
    result = replace(result, values=statistic_values(result))
    if bayes:
        write_with_numbers(page, result)
    page.paragraph()
    return result
