"""What is observed, and from which distribution in which parametrisation."""

from __future__ import annotations

from collections.abc import Sequence

from ...derivation import Phrase, Sentence, sentence
from ...formula.tree import DOTS, Formula, Index, Listing, Name, number
from ...model.families import FAMILIES
from ...model.problem import Distribution, Problem, Sample
from ...narrate.page import Page
from ...narrate.ranges import range_relation
from .data import is_single_vector


def state_sample(page: Page, problem: Problem, sample: Sample, earlier: Sequence[Sample]) -> None:
    law, variable = sample.distribution, problem.variables[sample.names[0].text]
    kind = "vectors" if variable.shape else "labels" if sample.names[0] in labels_in(problem) else "values"
    kind = kind if len(sample.names) == 1 else "pairs" if len(sample.names) == 2 else "tuples"
    slots: dict[str, Phrase] = {
        "size": sample.size,
        "items": sentence(f"opening.{kind}"),
        "members": _members(sample.names, sample.size, 0 if sample.latent else 1),
        "variates": law.variates,
        "law": _law(law),
        "given": _given(law, problem, "observed", "latent"),
        "random": problem.parameters if problem.priors else (),
        "dimension": variable.shape[0] if variable.shape else None,
        "further": not all(other.latent for other in earlier),
    }
    covariates = [node.base for node in _given(law, problem, "covariate") if isinstance(node, Index)]
    if sample.start:
        page.say("opening.latent", **slots, start=sample.start.variates[0], start_law=_law(sample.start))
    elif slots["given"] or covariates or sample.noise or _varies(law, sample):
        listed = tuple(_members([name], sample.size) for name in dict.fromkeys(covariates) if isinstance(name, Name))
        page.say("opening.observed", **slots, covariates=listed)
        if sample.noise:
            page.say("opening.noise", variates=law.variates, noise=sample.noise[sample.index])
        page.say("opening.conditional" if slots["given"] else "opening.independent", **slots)
    elif is_single_vector(problem):
        page.say("opening.single", **slots, name=sample.names[0])
    else:
        page.say("opening.exchangeable" if problem.priors else "opening.identical", **slots)
    if law.family in FAMILIES and (remark := FAMILIES[law.family].remark):
        page.say(f"family.{remark}", variate=law.variates[0], **law.arguments)


def state_prior(page: Page, problem: Problem, prior: Distribution) -> None:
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


def _members(names: Sequence[Name], size: Formula, first: int = 1) -> Formula:
    """x_1, …, x_N, or (x_1, y_1), …, (x_N, y_N)."""

    def member(index: Formula) -> Formula:
        return names[0][index] if len(names) == 1 else Listing(tuple(name[index] for name in names))

    return Listing((member(number(first)), DOTS, member(size)), "")


def _given(law: Distribution, problem: Problem, *roles: str) -> tuple[Formula, ...]:
    """The names of these roles on which the distribution depends, as it writes them."""
    ends = [end for support in law.support for end in (support.low, support.high) if end]
    nodes = [node for part in [*filter(None, [law.density]), *ends] for node in part.walk()]
    sequences = {name for name in problem.named(*roles) if problem.variables[name.text].length}
    found = [
        n
        for n in nodes
        if (n.base in sequences if isinstance(n, Index) else n in set(problem.named(*roles)) - sequences)
    ]
    return tuple(node for node in dict.fromkeys(found) if node not in law.variates)


def _law(law: Distribution) -> Sentence:
    """A phrase such as: the normal distribution with mean μ and variance σ²."""
    if law.family == "Discrete":
        values, probabilities = zip(*law.table)
        even = len(values) > 1 and len(set(probabilities)) == 1
        return sentence(
            "family.law_even" if even else "family.law_Discrete", values=values, probabilities=probabilities
        )
    family = FAMILIES.get(law.family)
    if not family:
        support = [range_relation(range, variate) for variate, range in zip(law.variates, law.support)]
        return sentence("family.law_own", discrete=law.discrete, support=tuple(filter(None, support)))
    if law.family in ("Bernoulli", "Uniform", "DiscreteUniform", "Point", "Flat", "Jeffreys"):
        return sentence(f"family.law_{law.family}", **law.arguments)
    nouns = [(family.nouns.get(word, word), value) for word, value in law.arguments.items()]
    arguments = tuple(sentence(f"family.{noun}", value=value) for noun, value in nouns)
    return sentence("family.law", family=sentence(f"family.{law.family}"), arguments=arguments)


def _varies(law: Distribution, sample: Sample) -> bool:
    """Whether the index itself is in the distribution, as in a trend a + bt."""
    nodes = list(law.density.walk()) if law.density else []
    return nodes.count(sample.index) > sum(node in law.variates for node in nodes)
