"""The steps from the density to the sufficient statistics, as the reader sees them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ...derivation import Phrase, Sentence, sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...model.families import OWN
from ...model.problem import Problem, Sample
from ..page import Page
from .factors import product_of
from .product import Observation, Product
from .statistics import letter_of
from .summary import Statistic, over

PER_LINE = 3  # definitions that stand side by side


def write_densities(page: Page, problem: Problem, p: Name, product: Product, briefly: bool) -> None:
    """With `briefly`, only a density that the product would not explain by itself."""
    for observation in product.observations:
        sample, distribution = observation.sample, observation.sample.distribution
        rewritten = observation.factor != observation.declared
        if briefly and not (rewritten or observation.ends or distribution.table):
            continue
        head = p(*distribution.variates, given=_conditions(problem, sample))
        _introduce(page, observation)
        ranges = (support.relation(variate) for variate, support in zip(distribution.variates, distribution.support))
        plain = distribution.table or is_binary(sample)
        page.define(head, observation.declared, beside=[] if plain else filter(None, ranges))
        if rewritten:
            page.say("likelihood.rewrite")
            page.show(t.equal(head, observation.factor))


def _conditions(problem: Problem, sample: Sample) -> list[Formula]:
    """What stands after the bar: the covariates and earlier observations, then the parameters."""
    distribution = sample.distribution
    ends = [end for support in distribution.support for end in (support.low, support.high) if end]
    parts = t.Listing((*filter(None, [distribution.density]), *ends))
    members = (node for node in parts.walk() if isinstance(node, t.Index) and node not in distribution.variates)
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


def is_binary(sample: Sample) -> bool:
    support = sample.distribution.support[0]
    ends = (support.low, support.high, support.low_closed, support.high_closed)
    return sample.distribution.discrete and len(sample.names) == 1 and ends == (t.number(0), t.number(1), True, True)


def write_product(page: Page, problem: Problem, head: Formula, product: Product, bayes: bool) -> None:
    observed = {name.text for name in problem.named("observed")}
    samples = problem.samples
    given = [node for sample in samples for node in _conditions(problem, sample) if t.free_names(node) & observed]
    slots: dict[str, Phrase] = {"discrete": int(all(sample.distribution.discrete for sample in samples))}
    if chain := next((sample for sample in samples if sample.first > 1), None):
        page.say("likelihood.chain", start=tuple(chain.names[0][k] for k in range(1, chain.first)), **slots)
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


def write_statistics(page: Page, head: Formula, product: Product, written: Formula, reduced: Formula) -> None:
    statistics = product.statistics
    found = list(statistics.found.values())
    inside = _indicators(product.support)
    tables = [each for each in product.observations if each.sample.distribution.table]
    if tables and len(tables) == len(product.observations):
        counted = t.mul(*map(product.counted, tables))
        page.say("likelihood.counts")
        _define(page, found, t.equal(head, counted))
        if counted != reduced:
            page.say("likelihood.factorise")
            page.show(t.equal(head, reduced))
    else:
        page.say("likelihood.combine" if product.combines else "likelihood.constants")
        for power in product.data_powers[:1]:
            as_exponential = t.call("exp", page.write(power.exponent) * t.call("log", power.base))
            page.say("likelihood.data_power", identity=page.checked(t.equal(product_of(page, [power]), as_exponential)))
        if product.support:
            page.say("likelihood.extremes")
        final = t.equal(head, tidy(t.mul(reduced, *inside)))
        if statistics.expansions:
            page.show(t.equal(head, tidy(t.mul(written, *inside))))
            _expand(page, product, found)
            page.say("likelihood.substitute")
            page.show(final)
        else:
            _define(page, found, final)
    page.let(head, tidy(t.mul(reduced, *inside)))


def _define(page: Page, found: Sequence[Statistic], relation: Relation) -> None:
    """A single definition stands beside the formula, and several follow it."""
    definitions = [t.equal(statistic.name, statistic.definition) for statistic in found]
    page.show(relation, beside=definitions if len(found) == 1 else ())
    if len(found) > 1:
        page.say("likelihood.where")
        _display(page, definitions)


def _display(page: Page, definitions: Sequence[Relation]) -> None:
    for start in range(0, len(definitions), PER_LINE):
        page.given(*definitions[start : start + PER_LINE])


def _expand(page: Page, product: Product, found: Sequence[Statistic]) -> None:
    statistics = product.statistics
    if statistics.aliases:
        page.say(
            "likelihood.aliases", aliases=tuple(t.equal(alias, term) for term, alias in statistics.aliases.items())
        )
    means = [statistic for statistic in found if statistic.kind == "mean"]
    centred = [statistic for statistic in found if statistic.kind in ("squares", "products")]
    others = [statistic for statistic in found if statistic.kind not in ("mean", "squares", "products")]
    groups = [("likelihood.sums", others), ("likelihood.means", means), ("likelihood.deviations", centred)]
    if len(means) == 1 and not others:
        groups = [("likelihood.mean_and_squares", means + centred)]
    for key, group in groups:
        if group:
            page.say(key, names=tuple(statistic.name for statistic in group))
            _display(page, [t.equal(statistic.name, statistic.definition) for statistic in group])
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


def write_sufficiency(page: Page, product: Product, log: Formula) -> None:
    """By the factorisation theorem, the statistics that meet a parameter are sufficient."""
    statistics = product.statistics
    problem = statistics.problem
    if product.keeps_data:
        if not any(problem.variables[name.text].structure == "function" for name in problem.parameters):
            page.say("likelihood.unsplit", parameters=problem.parameters)
        return
    observed = {name.text for name in problem.named("observed")}
    terms = log.terms if isinstance(log, t.Add) else (log,)
    meeting = set().union(*map(t.free_names, product.support))
    for term in terms:
        unknowns = [page.sympy(name) for name in problem.parameters if name.text in t.free_names(term)]
        names = t.free_names(term)
        if unknowns and len(names & {statistic.name.text for statistic in statistics.found.values()}) > 1:
            names = {str(s) for unknown in unknowns for s in page.sympy(term).diff(unknown).free_symbols}
        meeting |= names if unknowns else set()
    of_data = [s for s in statistics.found.values() if page.context.dependencies(s.name) & observed]
    sufficient = [statistic for statistic in of_data if statistic.name.text in meeting]
    if sufficient:
        constants = any(t.free_names(fold) & observed for fold in product.folds)
        page.say(
            "likelihood.sufficient",
            names=tuple(statistic.name for statistic in sufficient),
            noun=noun_of(sufficient[0]) if len(sufficient) == 1 else None,
            rest=int(constants or len(sufficient) < len(of_data)),
            parameters=problem.parameters,
        )


def noun_of(statistic: Statistic) -> Sentence | None:
    """The statistic in words, if it is a plain one."""
    sample = statistic.sample
    if statistic.term not in sample.distribution.variates or not letter_of(statistic.term, sample):
        return None
    if statistic.kind == "mean" and statistic.definition != 1 / sample.size * over(sample, "sum", statistic.term):
        return None
    return sentence(
        "likelihood.noun_ones" if statistic.kind == "sum" and is_binary(sample) else f"likelihood.noun_{statistic.kind}"
    )
