"""What is observed, and from which distribution in which parametrisation."""

from __future__ import annotations

from collections.abc import Sequence

from ...derivation import Phrase, Sentence, sentence
from ...formula.tree import DOTS, Formula, Index, Listing, Name, chain, free_names, number, substitute
from ...model.arithmetic import settle
from ...model.families import FAMILIES
from ...model.problem import Distribution, Problem, Sample
from ...narrate.page import Page
from ...narrate.ranges import range_relation


def state_sample(page: Page, problem: Problem, sample: Sample, earlier: Sequence[Sample]) -> None:
    law, variable = sample.distribution, problem.variables[sample.names[0].text]
    kind = "vectors" if variable.shape else "labels" if sample.names[0] in labels_in(problem) else "values"
    kind = "matrices" if len(variable.shape) == 2 else kind
    kind = kind if len(sample.names) == 1 else "pairs" if len(sample.names) == 2 else "tuples"
    ranges = tuple(chain(span.index, "=", Listing((span.first, DOTS, span.last), "")) for span in sample.spans)
    given = tuple(node for node in _given(law, problem, "observed", "latent") if node != law.arguments.get("event"))
    slots: dict[str, Phrase] = {
        "size": variable.length[-1],
        "items": sentence(f"opening.{kind}"),
        "members": _members(sample.names, problem),
        "variates": law.variates,
        "law": _law(law),
        "given": given,
        "random": problem.parameters if problem.priors else (),
        "dimension": variable.shape[0] if len(variable.shape) == 1 else None,
        "further": not all(other.latent for other in earlier),
        "ranges": ranges if len(ranges) == 1 and _counts(law, sample) else (),
        "ordered": any(other.lag for other in problem.samples),
    }
    covariates = [node.base for node in _given(law, problem, "covariate") if isinstance(node, Index)]
    listed = tuple(_members([name], problem) for name in dict.fromkeys(covariates) if isinstance(name, Name))
    plain = not (given or covariates or sample.noise or len(ranges) > 1 or _varies(law, sample))
    if sample.start:
        page.say("opening.latent", **slots, start=sample.start.variates[0], start_law=_law(sample.start))
    elif sample.latent:
        page.say("opening.hidden", **slots)
    elif problem.is_single(sample) and len(sample.names) == 1 and not (given or covariates or slots["ranges"]):
        whole = sample.names[0] if variable.shape else sample.names[0][sample.spans[0].first]
        page.say("opening.single" if slots["dimension"] else "opening.one", **slots, name=whole)
    elif plain and law.family != "Moments":
        page.say("opening.exchangeable" if problem.priors else "opening.identical", **slots)
    else:
        if len(ranges) > 1:
            page.say("opening.grouped", **slots, groups=sample.spans[0].count, both=ranges, covariates=listed)
        else:
            page.say("opening.observed", **slots, covariates=listed)
        if sample.noise:
            noise = Index(sample.noise, tuple(span.index for span in sample.spans))
            page.say("opening.noise", variates=law.variates, noise=noise)
        dependence = "uncorrelated" if law.family == "Moments" else "conditional" if given else "independent"
        page.say(f"opening.{dependence}", **slots)
    for part in (law, *law.parts[:1]):
        if part.family in FAMILIES and (remark := FAMILIES[part.family].remark):
            page.say(f"family.{remark}", variate=law.variates[0], **part.arguments)
    if law.family == "censored" and (event := law.arguments.get("event")):
        page.say("opening.event", variate=law.variates[0], seen=chain(event, "=", 1), cut=chain(event, "=", 0))
    elif law.family == "censored":
        page.say("opening.limits", low=law.arguments.get("low"), high=law.arguments.get("high"))


def state_prior(page: Page, problem: Problem, prior: Distribution) -> None:
    if prior.span and (each := prior.inner):
        given = tuple(name for name in _given(each, problem, "parameter") if name not in prior.variates)
        page.say("opening.prior_entries", entry=each.variates, law=_law(each), given=given)
    else:
        page.say("opening.prior", names=prior.variates, law=_law(prior), given=_given(prior, problem, "parameter"))


def labels_in(problem: Problem) -> set[Formula]:
    """The `c` of each `θ[c_n]`, and what `classify` leaves to be decided."""
    found: set[Formula] = set()
    for sample in problem.samples:
        nodes = sample.distribution.density.walk() if sample.distribution.density else ()
        inner = [node.indices[0] for node in nodes if isinstance(node, Index)]
        found |= {label.base for label in inner if isinstance(label, Index) and label.base not in sample.names}
    return found | {
        name for name in problem.named("observed") if problem.classify and name.text not in problem.classify
    }


def _members(names: Sequence[Name], problem: Problem) -> Formula:
    """x_1, …, x_N, or (x_1, y_1), …, (x_N, y_N); with two indices, a typical member."""
    names = [problem.variables[name.text].name for name in names]
    variable = problem.variables[names[0].text]
    first, length = (*variable.origin, number(1))[0], variable.length[0]
    assert length

    def member(*indices: Formula) -> Formula:
        return Index(names[0], indices) if len(names) == 1 else Listing(tuple(Index(name, indices) for name in names))

    if len(variable.length) > 1:
        return member(*next([span.index for span in s.spans] for s in problem.samples if len(s.spans) > 1))
    return Listing((member(first), DOTS, member(settle(length + first - 1))), "")


def _given(law: Distribution, problem: Problem, *roles: str) -> tuple[Formula, ...]:
    """The names of these roles on which the distribution depends, as it writes them."""
    nodes = law.givens.walk()
    sequences = {name for name in problem.named(*roles) if problem.variables[name.text].length}
    found = [
        n
        for n in nodes
        if (n.base in sequences if isinstance(n, Index) else n in set(problem.named(*roles)) - sequences)
    ]
    return tuple(dict.fromkeys(found))


def _law(law: Distribution) -> Sentence:
    """A phrase such as: the normal distribution with mean μ and variance σ²."""
    if law.family == "Discrete":
        values, probabilities = zip(*law.table)
        even = len(values) > 1 and len(set(probabilities)) == 1
        return sentence(
            "family.law_even" if even else "family.law_Discrete", values=values, probabilities=probabilities
        )
    if law.components:
        parts = tuple(sentence("family.component", law=_law(part), weight=weight) for weight, part in law.components)
        return sentence("family.law_mixture", parts=parts)
    if not (family := FAMILIES.get(law.family)):
        support = tuple(filter(None, map(range_relation, law.support, law.variates)))
        if law.inner:
            return sentence(f"family.law_{law.family}", law=_law(law.inner), support=support)
        if law.family in ("cdf", "improper"):
            return sentence(f"family.law_{law.family}", formula=law.arguments.get("cdf", law.density), support=support)
        return sentence("family.law_own", discrete=law.discrete, support=support)
    if law.family in ("Bernoulli", "Uniform", "DiscreteUniform", "Point", "Flat", "Jeffreys"):
        return sentence(f"family.law_{law.family}", **law.arguments)
    nouns = [(family.nouns.get(word, word), value) for word, value in law.arguments.items()]
    arguments = tuple(sentence(f"family.{noun}", value=value) for noun, value in nouns)
    if law.family == "Moments":
        return sentence("family.law_Moments", arguments=arguments)
    usual = law.family in ("Normal", "MultivariateNormal") and nouns[-1][0] in ("variance", "covariance")
    symbol = Name("cal:N")(*law.arguments.values()) if usual else None
    return sentence("family.law", family=sentence(f"family.{law.family}"), arguments=arguments, symbol=symbol)


def _varies(law: Distribution, sample: Sample) -> bool:
    """Whether the distribution differs from one member to the next."""
    return sample.index.text in free_names(law.givens)


def _counts(law: Distribution, sample: Sample) -> bool:
    """Whether the index enters the distribution as a number, as in a trend a + bt."""
    members = {node: number(0) for node in law.givens.walk() if isinstance(node, Index)}
    return sample.index.text in free_names(substitute(law.givens, members))
