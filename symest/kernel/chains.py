"""One step of a hidden chain: the law of one quantity given one other, averaged over that one or turned round."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import Context
from ..formula.tree import Formula, Name
from ..frozen import frozen
from ..judge.claims import Comparison
from ..model.distributions import distribution
from ..model.problem import Problem, Sample
from .answers import Answer, closed
from .densities import is_finite, total
from .facts import Fact, Hypotheses, theorem

Moments = tuple[Formula, Formula]
BY_MOMENTS = ("Normal", "MultivariateNormal")  # these are defined by their moments, even where there is no density


@frozen
class Link:
    """The law of `variate` given `parent`: normal with `moments`, perhaps singular, or of this `density`.

    With no parent it is a belief. `history` has what was taken into account: `past`, the observations before this step;
    `future`, all of them; and the variate of each link that was used.
    """

    variate: Name
    parent: Name | None
    moments: Moments | None = None
    density: Formula | None = None
    history: tuple[str, ...] = ()

    @property
    def formula(self) -> Formula:
        return self.density or t.Apply(Name("cal:N"), (self.variate,), self.moments or ())


@theorem(cited=False)
def declared_link(
    given: Hypotheses, sample: Sample, names: Mapping[Formula, Name], parent: Name, moments: Moments | None
) -> Link:
    """`names` stand for the members of sequences at this step. `moments` say that a density is a normal one."""
    law = sample.distribution
    variate = names[law.variates[0]]
    if law.family in BY_MOMENTS or law.family == "Point":
        mean, covariance, *_ = *(t.substitute(each, names) for each in law.standard.values()), t.number(0)
        if not is_finite(given.context.variables[parent.text].range):
            return Link(variate, parent, (mean, covariance))
    given.require(law.density and len(law.variates) == 1, sentence("kalman.not_linear"))
    assert law.density
    density = t.substitute(law.density, names)
    if moments:
        given.require(not law.discrete and not law.support[0].formulas, sentence("kalman.not_linear"))
        given.check(Comparison(density, "=", normal_density(variate, moments, given.context)))
        return Link(variate, parent, moments)
    given.require(
        not any(parent.text in t.free_names(t.substitute(end, names)) for end in law.support[0].formulas),
        sentence("density.cut", name=variate),
    )
    return Link(variate, parent, density=density)


@theorem(cited=False)
def supposed(given: Hypotheses, state: Name, seen: str, form: Moments | Formula) -> Link:
    """The hypothesis of an induction: the belief is of this form, in names that stand for anything."""
    names = t.free_names(t.Listing(form if isinstance(form, tuple) else (form,)))
    free = (given.context.dependencies(Name(text)) == {text} for text in names)
    given.demand(isinstance(form, t.Apply) or all(free), "the moments are arbitrary")
    belief = Link(state, None, history=(seen,))
    return replace(belief, moments=form) if isinstance(form, tuple) else replace(belief, density=form)


@theorem()
def averaged(given: Hypotheses, link: Fact[Link], belief: Fact[Link], design: Formula | None, index: Name) -> Link:
    """The law of total probability. An affine function of a normal variable, plus normal noise, is normal."""
    outer, inner = link.claim, belief.claim
    given.demand(outer.parent == inner.variate and inner.parent is None, "the belief is about the link's parent")
    history = (*inner.history, *outer.history, outer.variate.text)
    if design is not None:
        return Link(outer.variate, None, _image(given, outer, inner, design), history=history)
    mass = _mass(given, outer, inner, index)
    if outer.history and isinstance(mass, t.Fold):  # a link that was turned round has no value where the belief is 0
        assert inner.density
        mass = replace(mass, where=t.chain(t.substitute(inner.density, {inner.variate: index}), ">", 0))
    return Link(outer.variate, None, density=mass, history=history)


@theorem()
def inverted(given: Hypotheses, link: Fact[Link], belief: Fact[Link], design: Formula | None, index: Name) -> Link:
    """Bayes' rule. Of two variables that are jointly normal, each is normal about its regression on the other."""
    outer, inner = link.claim, belief.claim
    given.demand(outer.parent == inner.variate and inner.parent is None, "the belief is about the link's parent")
    is_observed = given.context.variables[outer.variate.text].role == "observed"
    turned = Link(inner.variate, None if is_observed else outer.variate, history=(*inner.history, outer.variate.text))
    if design is None:
        assert outer.density and inner.density
        return replace(turned, density=outer.density * inner.density / _mass(given, outer, inner, index))
    assert inner.moments
    (mean, covariance), (forecast, spread) = map(t.Group, inner.moments), _image(given, outer, inner, design)
    gain = covariance * t.Transpose(design) * t.Group(spread) ** -1
    moments = mean + gain * t.Group(outer.variate - forecast), covariance - gain * t.Group(design) * covariance
    return replace(turned, moments=moments)


@theorem(cited=False)
def restated_link(given: Hypotheses, link: Fact[Link], form: Moments | Formula) -> Link:
    old = link.claim
    if isinstance(form, tuple):
        assert old.moments
        given.check(*(Comparison(before, "=", after) for before, after in zip(old.moments, form)))
        return replace(old, moments=form)
    assert old.density
    given.check(Comparison(old.density, "=", form))
    return replace(old, density=form)


@theorem(cited=False)
def state_estimate(given: Hypotheses, problem: Problem, belief: Fact[Link], goal: str, part: str) -> Answer:
    """The filter has moved on one step and seen each observation once; the smoother has gone back one step."""
    found, state = belief.claim, belief.claim.variate.text
    if goal == "filter":
        seen = len(problem.samples) + 1
        given.demand(found.history[:2] == ("past", state) and len(set(found.history)) == seen, "all is taken in")
    else:
        given.demand(found.history[:2] == ("future", "past") and found.history[-1] == state, "it has gone back")
    forms = dict(zip(("mean", "variance"), found.moments)) if found.moments else {"probabilities": found.formula}
    return closed(f"{goal}.{part}", forms[part])


@theorem()
def chain_rule(given: Hypotheses, problem: Problem, forecasts: Sequence[Fact[Link]], formula: Formula) -> Answer:
    """The density of all the observations is the product of the density of each, given those before it."""
    links = [fact.claim for fact in forecasts]
    depths = [len(set(link.history)) for link in links]
    given.demand(depths == list(range(3, len(problem.samples) + 2)), "each is given those before it")
    densities = (normal_density(x.variate, x.moments, given.context) if x.moments else x.formula for x in links)
    given.check(Comparison(t.add(*(t.call("log", density) for density in densities)), "=", formula))
    return closed("log_evidence", problem.samples[0].fold("sum", formula))


def normal_density(variate: Name, moments: Moments, context: Context) -> Formula:
    shape = context.variables[variate.text].shape
    mean, covariance = moments
    law = (
        distribution("MultivariateNormal", variate, mean, covariance, dimension=shape[0])
        if shape
        else distribution("Normal", variate, mean, covariance)
    )
    assert law.density
    return law.density


def _image(given: Hypotheses, link: Link, belief: Link, design: Formula) -> Moments:
    given.require(link.moments and belief.moments, sentence("kalman.not_linear"))
    assert link.moments and belief.moments
    (mean, noise), (centre, covariance), x = link.moments, map(t.Group, belief.moments), belief.variate
    given.require(x.text not in given.context.dependencies(t.Listing((noise, design))), sentence("kalman.not_linear"))
    at_centre = t.substitute(mean, {x: centre})
    given.check(Comparison(mean, "=", at_centre + t.Group(design) * (x - centre)))
    return at_centre, t.Group(design) * covariance * t.Transpose(design) + noise


def _mass(given: Hypotheses, link: Link, belief: Link, index: Name) -> Formula:
    range = given.context.variables[belief.variate.text].range
    given.require(link.density and belief.density and is_finite(range), sentence("kalman.not_linear"))
    assert link.density and belief.density
    given.demand(index.text not in t.free_names(link.density * belief.density), "the index is new")
    return total(belief.density * link.density, belief.variate, index, range)
