"""Which of the statistics are sufficient, and what they are in words."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from ...algebra.rewriting import multiplied_out
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.tree import Formula
from ...narrate.page import Page
from .bounds import SampleBound
from .factors import is_binary
from .product import Product
from .summary import Statistic, over


def meeting(product: Product, log: Formula) -> list[Statistic]:
    """The statistics that meet a parameter, in a term of the log-likelihood or in a condition on the support."""
    statistics = product.statistics
    found = list(statistics.found.values())
    names = set().union(*map(t.free_names, product.support))
    for term in filter(statistics.is_unknown, log.terms if isinstance(log, t.Add) else (log,)):
        if sum(statistic.name.text in t.free_names(term) for statistic in found) > 1:
            opened = multiplied_out(product.page.sympy(term), log=False, power_base=False, power_exp=False)
            parts = filter(statistics.summation(found[0].sample).is_unknown, sympy.Add.make_args(opened))
            names |= {str(symbol) for part in parts for symbol in part.free_symbols}
        else:
            names |= t.free_names(term)
    return [statistic for statistic in found if statistic.name.text in names]


def of_data(product: Product, statistics: Sequence[Statistic]) -> list[Statistic]:
    """Those that depend on the observations, and not on the covariates alone."""
    observed = {name.text for name in product.statistics.problem.named("observed")}
    return [statistic for statistic in statistics if product.page.context.dependencies(statistic.name) & observed]


def write_sufficiency(page: Page, product: Product, sufficient: Sequence[Statistic]) -> None:
    """By the factorisation theorem."""
    problem = product.statistics.problem
    if product.keeps_data:
        if not any(problem.variables[name.text].structure == "function" for name in problem.parameters):
            page.say("likelihood.unsplit", parameters=problem.parameters)
    elif sufficient:
        observed = {name.text for name in problem.named("observed")}
        others = len(of_data(product, list(product.statistics.found.values()))) > len(sufficient)
        alone = len(sufficient) == 1 == len(observed)
        page.say(
            "likelihood.sufficient",
            names=tuple(statistic.name for statistic in sufficient),
            noun=noun_of(sufficient[0]) if alone else None,
            rest=int(others or any(t.free_names(fold) & observed for fold in product.folds)),
            parameters=problem.parameters,
        )


def write_facts(
    page: Page, facts: Sequence[SampleBound], used: Sequence[Statistic], found: Sequence[Statistic]
) -> None:
    """One sentence for each ground. A fact about a statistic that meets no parameter would only distract."""
    idle = {statistic.name.text for statistic in found if statistic not in used}
    told = [fact for fact in facts if fact.reason and not t.free_names(fact.relation) & idle]
    for k, reason in enumerate(dict.fromkeys(fact.reason for fact in told)):
        page.say(reason, facts=tuple(fact.relation for fact in told if fact.reason == reason), first=int(k == 0))


def noun_of(statistic: Statistic) -> Sentence | None:
    """The statistic in words, if it is a plain one."""
    distribution = statistic.sample.distribution
    variate, kind = distribution.variates[0], statistic.kind
    if statistic.sample.lag:
        return None
    if kind == "sum":
        plain = "ones" if is_binary(distribution.support[0]) else "sum"
        nouns = {variate: plain, variate**2: "squares", t.call("log", variate): "logs", t.call("abs", variate): "sizes"}
        return sentence(f"likelihood.noun_{nouns[statistic.term]}") if statistic.term in nouns else None
    weighted = statistic.definition != 1 / statistic.sample.count * over(statistic.sample, "sum", variate)
    if statistic.term != variate or kind == "mean" and weighted:
        return None
    return sentence(f"likelihood.noun_{kind}")
