"""From one observation's density to the likelihood in its sufficient statistics."""

from __future__ import annotations

from dataclasses import replace

from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.tidy import tidy
from ...formula.tree import Name
from ...model.problem import Problem
from ...narrate.page import Page
from .bounds import facts_of, range_of
from .declared import joint
from .factors import log_terms
from .numbers import statistic_values, write_with_numbers
from .product import Product
from .statistics import Statistics
from .sufficiency import meeting, of_data, write_facts, write_sufficiency
from .summary import Likelihood, Statistic, is_one
from .writing import write_densities, write_product, write_statistics

__all__ = ["Likelihood", "Statistic", "joint", "likelihood"]


def likelihood(page: Page, problem: Problem, bayes: bool = False) -> Likelihood:
    """Writes the density, the product and the statistics; for `bayes`, as p(D | θ) in a single section."""

    def section(part: str, heading: str) -> None:
        if not bayes:
            page.section(part, sentence(f"likelihood.{heading}"))

    parameters = problem.parameters
    p = page.fresh("p", "f", "P", "q")
    head = p(Name("cal:D"), given=parameters) if bayes else page.fresh("L", "cal:L")(*parameters)
    product = _multiplied(page, problem)
    forms, logs = product.formulas()
    found = tuple(product.statistics.found.values())
    used = meeting(product, logs.reduced)
    sufficient = [] if product.keeps_data else of_data(product, used)

    if bayes:
        page.section("likelihood", sentence("likelihood.heading"))
    discrete = all(sample.distribution.discrete for sample in problem.samples)
    section("density", "probability_heading" if discrete else "density_heading")
    write_densities(page, problem, p, product, briefly=bayes)
    section("likelihood", "heading")
    write_product(page, problem, head, product, bayes)
    if found or product.powers or product.exponent:
        section("statistics", ("collect_heading", "statistic_heading", "statistics_heading")[min(len(sufficient), 2)])
    write_statistics(page, head, product, forms)
    if not all(map(is_one, problem.samples)):
        write_sufficiency(page, product, sufficient)
    facts = facts_of(product.statistics)
    relations = tuple(page.checked(fact.relation) for fact in facts)
    if not bayes:
        write_facts(page, facts, used, found)

    for statistic in found:
        page.declare(Variable(statistic.name, statistic.range, "statistic"))
        page.let(statistic.name, statistic.definition)
    page.assume(*relations, *(t.chain(factor, ">", 0) for factor in product.vanishing))
    result = Likelihood(
        problem=problem,
        parameters=parameters,
        head=head,
        product=forms.reduced,
        log=logs.reduced,
        log_in_sums=logs.written,
        log_densities=tuple(tidy(t.add(*log_terms(page, each.powers))) for each in product.observations),
        statistics=found,
        facts=relations,
        support=tuple(product.support),
        context=page.context,
        values=problem.values,
    )
    products = [factor for factor in product.vanishing if isinstance(factor, t.Fold)]
    result = replace(result, values=statistic_values(result, products))
    if bayes:
        write_with_numbers(page, result)
    page.paragraph()
    return result


def _multiplied(page: Page, problem: Problem) -> Product:
    statistics = Statistics(page, problem)
    product = Product(statistics)
    for sample in problem.samples:
        product.include(sample)
    for key, statistic in statistics.found.items():
        statistics.found[key] = replace(statistic, range=range_of(statistics, statistic))
    return product
