"""The steps from the density to the sufficient statistics, as the reader sees them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...derivation import Phrase, sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...model.families import OWN
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...narrate.ranges import range_relation
from ..workings import Workings
from .factors import product_of, times
from .product import Observation, Product
from .statistics import Forms
from .summary import Statistic, is_one, over

PER_LINE = 3  # definitions that stand side by side


def write_densities(page: Page, problem: Problem, p: Name, product: Product, briefly: bool) -> None:
    """With `briefly`, only a density that the product would not explain by itself."""
    families = set()
    for observation in product.observations:
        sample, distribution = observation.sample, observation.sample.distribution
        if briefly and not (observation.factor != observation.declared or observation.ends or distribution.table):
            continue
        head = p(*distribution.variates, given=_conditions(problem, sample))
        if distribution.family in families:
            page.say("likelihood.next_sample", variates=distribution.variates)
        else:
            _introduce(page, observation)
        families.add(distribution.family)
        ranges = map(range_relation, distribution.support, distribution.variates)
        plain = distribution.table or distribution.family == "Bernoulli"
        page.define(head, observation.declared, beside=[] if plain else filter(None, ranges))
        if observation.identities:
            identities = tuple(map(page.checked, observation.identities))
            page.say("likelihood.rewrite", identities=identities, switches=observation.switches)
        elif observation.factor != observation.declared:
            page.say("likelihood.by_cases")
        if observation.factor != observation.declared:
            page.show(t.equal(head, observation.factor))


def _conditions(problem: Problem, sample: Sample) -> list[Formula]:
    """What stands after the bar: the covariates and earlier observations, then the parameters."""
    parts = sample.distribution.givens
    members = (node for node in parts.walk() if isinstance(node, t.Index))
    parameters = (name for name in problem.parameters if name.text in t.free_names(parts))
    return [*dict.fromkeys(members), *parameters]


def _introduce(page: Page, observation: Observation) -> None:
    sample, distribution = observation.sample, observation.sample.distribution
    variates = distribution.variates
    if distribution.table:
        page.say("likelihood.table", indicator=t.call("indicator", t.equal(variates[0], distribution.table[0][0])))
    elif distribution.family == "Bernoulli":
        chance = distribution.standard["p"]
        page.say("likelihood.binary", variate=variates[0], one=chance, zero=tidy(1 - chance))
    elif distribution.family in OWN:
        page.say("likelihood.own", variates=variates, discrete=int(distribution.discrete))
    else:
        family = sentence(f"family.{distribution.family}")
        key = "likelihood.shifted" if sample.noise else "likelihood.family"
        page.say(key, variate=variates[0], family=family, discrete=int(distribution.discrete))
    if observation.ends:
        page.say("likelihood.moving")


def write_product(page: Page, problem: Problem, head: Formula, product: Product, bayes: bool) -> None:
    observed = {name.text for name in problem.named("observed")}
    samples = problem.samples
    given = [node for sample in samples for node in _conditions(problem, sample) if t.free_names(node) & observed]
    slots: dict[str, Phrase] = {"discrete": int(all(sample.distribution.discrete for sample in samples))}
    if chain := next((sample for sample in samples if sample.lag), None):
        start = tuple(chain.names[0][chain.first - k] for k in range(chain.lag, 0, -1))
        page.say("likelihood.chain", start=start, **slots)
    elif len(samples) == 1 and is_one(samples[0]):
        page.say("likelihood.one", **slots)
    elif given:
        page.say("likelihood.conditional", **slots)
    else:
        page.say("likelihood.independent", given=problem.parameters if bayes else (), **slots)
    folds = []
    for observation in product.observations:
        inside = _indicators(filter(None, (ends.relation(variate) for variate, ends in observation.ends)))
        folds.append(over(observation.sample, "prod", tidy(t.mul(observation.factor, *inside))))
    if product.support:
        page.say("likelihood.indicator")
        if any(each.closes_an_end for each in product.observations):
            page.say("likelihood.closed_ends")
    page.define(head, t.mul(*folds))


def _indicators(relations: Iterable[Relation]) -> list[Formula]:
    return [t.call("indicator", relation) for relation in relations]


def write_statistics(page: Page, head: Formula, product: Product, forms: Forms) -> None:
    found = list(product.statistics.found.values())
    written, reduced = (tidy(t.mul(form, *_indicators(product.support))) for form in forms)
    if all(is_one(each.sample) for each in product.observations):
        page.checked(t.equal(head, reduced))
    elif all(each.sample.distribution.table for each in product.observations):
        counted = t.mul(*map(product.counted, product.observations))
        page.say("likelihood.counts")
        _define(page, found, t.equal(head, counted))
        if counted != reduced:
            page.say("likelihood.factorise")
            page.show(t.equal(head, reduced))
    elif product.statistics.expansions:
        _announce(page, product)
        page.show(t.equal(head, written))
        _expand(page, product, found)
        page.say("likelihood.substitute")
        page.show(t.equal(head, reduced))
    elif product.powers or product.exponent or product.support:
        _announce(page, product)
        _define(page, found, t.equal(head, reduced))
    else:
        page.checked(t.equal(head, reduced))
    page.let(head, reduced)


def _announce(page: Page, product: Product) -> None:
    if product.powers or product.exponent:
        page.say("likelihood.combine" if product.combines else "likelihood.constants")
    for power in product.data_powers[:1]:
        as_exponential = t.call("exp", times(page, power.exponent, t.call("log", power.base)))
        page.say("likelihood.data_power", identity=page.checked(t.equal(product_of(page, [power]), as_exponential)))
    if product.support:
        page.say("likelihood.extremes")


def _define(page: Page, found: Sequence[Statistic], relation: Relation) -> None:
    """A single definition stands beside the formula, and several follow it."""
    definitions = [t.equal(statistic.name, statistic.definition) for statistic in found]
    page.show(relation, beside=definitions if len(found) == 1 else ())
    if len(found) > 1:
        patterns = all(each.kind == "count" and not each.sample.distribution.table for each in found)
        page.say("likelihood.patterns" if patterns else "likelihood.where")
        _display(page, found)


def _display(page: Page, statistics: Sequence[Statistic]) -> None:
    for start in range(0, len(statistics), PER_LINE):
        Workings(page).display(*(statistic.name for statistic in statistics[start : start + PER_LINE]))


def _expand(page: Page, product: Product, found: Sequence[Statistic]) -> None:
    statistics = product.statistics
    if statistics.aliases:
        page.say(
            "likelihood.aliases", aliases=tuple(t.equal(alias, term) for term, alias in statistics.aliases.items())
        )
    means = [statistic for statistic in found if statistic.kind == "mean"]
    centred = [statistic for statistic in found if statistic.kind in ("squares", "products")]
    others = [statistic for statistic in found if statistic.kind not in ("mean", "squares", "products")]
    weighted = any(expansion.centred and expansion.weighted for expansion in statistics.expansions)
    groups = [("likelihood.sums", others), ("likelihood.means", means), ("likelihood.deviations", centred)]
    if len(means) == 1 and not others and not weighted:
        groups = [("likelihood.mean_and_squares", means + centred)]
    for key, group in groups:
        if group:
            products = any(statistic.kind == "products" for statistic in group)
            page.say(key, names=tuple(each.name for each in group), weighted=int(weighted), products=int(products))
            _display(page, group)
    explained = set()
    for expansion in statistics.expansions:
        if expansion.centred in explained:
            page.say("likelihood.likewise")
        elif expansion.centred:
            term, mean = means[0].term, means[0].name
            split = t.Relation((term, t.Add((t.Group(term - mean), mean))), ("=",))
            page.say("likelihood.centre", split=split, several=int(len(means) > 1), weighted=int(expansion.weighted))
        else:
            page.say("likelihood.expand")
        explained.add(expansion.centred)
        page.show(t.equal(expansion.written, expansion.reduced))
