"""A mixture or a censored law, restated with what it leaves unseen as a hidden variable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Range, Variable
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from ..model.distributions import tabulated
from ..model.problem import Distribution, Problem, Sample
from .densities import Conditional, Density, member, on_support, total
from .expectations import Expectation
from .facts import Fact, Hypotheses, Undecided, theorem


def completed(problem: Problem, hidden: Mapping[Name, Name]) -> Problem:
    """`hidden` has a new name for each observed one: that of its component, or of its value before censoring."""
    samples, variables = list[Sample](), dict(problem.variables)
    for sample in problem.samples:
        if not (name := hidden.get(sample.names[0])):
            samples.append(sample)
            continue
        law, seen = sample.distribution, problem.variables[sample.names[0].text]
        unseen = member(name, sample.spans)
        if law.inner:
            new, rest = _of(law.inner, unseen), []
        else:
            table = tuple((t.number(k), weight) for k, (weight, _) in enumerate(law.components, 1))
            parts = tuple((_within(part, law), t.equal(unseen, k)) for k, (_, part) in enumerate(law.components, 1))
            given_label = Distribution("density", law.variates, t.Cases(parts), law.support, law.discrete)
            new, rest = tabulated("Discrete", unseen, table, {}), [replace(sample, distribution=given_label)]
        variables[name.text] = Variable(name, new.support[0], "latent", (), seen.length, origin=seen.origin)
        samples += [Sample((name,), new, sample.spans, latent=True), *rest]
    return replace(problem, variables=variables, samples=tuple(samples))


def renamed(formula: Formula, names: Mapping[Name, Name]) -> Formula:
    """An entry of a vector stays plain, and the vector bold."""
    if isinstance(formula, Name):
        return Name(names[formula].text, formula.bold) if formula in names else formula
    return formula.map(lambda part: renamed(part, names))


def _of(law: Distribution, variate: Formula) -> Distribution:
    assert law.density
    return replace(law, variates=(variate,), density=t.substitute(law.density, {law.variates[0]: variate}))


def _within(part: Distribution, mixture: Distribution) -> Formula:
    """The density of a component, on the support of the mixture."""
    (x,), own = part.variates, part.support[0]
    if mixture.atoms or not part.density or t.free_names(t.Listing(own.formulas)) and own != mixture.support[0]:
        raise Undecided(sentence("em.moving_support"))
    if part.table:
        return t.add(*(share * t.call("indicator", t.equal(x, value)) for value, share in part.table))
    inside = None if own.formulas == mixture.support[0].formulas else own.relation(x)
    return t.Cases(((part.density, inside), (t.number(0), None))) if inside else part.density


def tails(law: Distribution) -> list[tuple[Relation, Range]]:
    """Each way in which a record is censored, and where the value then lies."""
    assert law.inner
    (x,), (support,), limits = law.variates, law.inner.support, law.arguments
    if "event" in limits:
        return [(t.equal(limits["event"], 0), replace(support, low=x + 1 if law.discrete else x))]
    ends = {
        "low": lambda end: replace(support, high=end, high_closed=True),
        "high": lambda end: replace(support, low=end),
    }
    return [(t.equal(x, limit), ends[side](limit)) for side, limit in limits.items()]


@theorem()
def given_the_record(
    given: Hypotheses, now: Fact[Density], sample: Sample, name: Name, current: Mapping[Name, Name]
) -> Conditional:
    """The value is the one recorded; or, where that is censored, it has its own law cut to the tail."""
    law, y = sample.distribution, member(name, sample.spans)
    given.demand(law.family == "censored" and law.inner and name in now.claim.variates, "the value is censored")
    own = _of(law.inner or law, y)
    unseen = Distribution("unseen", (y,), renamed(own.density or y, current), own.support, own.discrete, inner=law)
    ranges = {**now.claim.ranges, sample.names[0]: law.support[0]}
    return Conditional(replace(now.claim, ranges=ranges), name, unseen, sample.spans)


@theorem(cited=False)
def mean_given_the_record(
    given: Hypotheses, law: Fact[Conditional], body: Formula, means: Sequence[Formula]
) -> Expectation:
    """`means` has the mean over each of the tails."""
    under, y = law.claim, law.claim.variate
    given.demand(under.law.family == "unseen" and under.law.inner, "the value is censored")
    record, cases = under.law.inner or under.law, list[tuple[Formula, Relation | None]]()
    given.context = on_support(given.context, under.density)
    for (when, tail), mean in zip(tails(record), means, strict=True):
        moment, mass = (total(each * under.formula, y, Name("any:x"), tail) for each in (body, t.number(1)))
        given.check(Comparison(moment, "=", mean * mass))
        cases.append((mean, when))
    return Expectation(under, body, t.Cases((*cases, (t.substitute(body, {y: record.variates[0]}), None))))
