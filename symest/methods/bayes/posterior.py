"""The posterior in closed form: its density, its name, the update of the hyperparameters, and its marginals."""

from __future__ import annotations

from collections.abc import Sequence

import sympy

from ...algebra.integrals import Total
from ...calculus.joint.summary import nodes
from ...calculus.marginalise.factors import reciprocal, separate
from ...calculus.marginalise.integration import Integration, Weight
from ...calculus.marginalise.stages import InnerIntegral, closed_order, integrate_out, kernel_of
from ...density import Law, LogDensity
from ...density.laws import Recognised
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.posteriors import (
    bayes_rule,
    integrated,
    marginal_posterior,
    of_family,
    over,
    posterior_answer,
    reweighted,
    weighted,
)
from ...model.distributions import distribution
from ...model.families import FAMILIES
from ...narrate.ranges import range_relation
from .rule import Joint

MAX_MASS = 14  # nodes in a normalising constant that is written without a name


@frozen
class Marginal:
    """The density of one parameter, given those in it, is `scale` times `kernel`, whose integral is `total`."""

    name: Name
    range: Range
    kernel: Formula
    total: Total
    scale: Formula
    fact: LogDensity
    named: Recognised | None
    law: Law | None

    @property
    def density(self) -> Formula:
        return tidy(self.scale * self.kernel)


def _marginal(
    work: Integration, fact: LogDensity, kernel: Formula, scale: Formula, named: Recognised | None
) -> Marginal:
    (name,), page = fact.claim.variates, work.page
    range = fact.claim.ranges[name]
    arguments = [page.write(each) for each in named.arguments] if named else []
    law = of_family(page.context, fact, named.family, arguments, named.truncated) if named else None
    return Marginal(name, range, kernel, work.total(kernel, name, range), scale, fact, named, law)


def _normalised(work: Integration, stage: InnerIntegral) -> Marginal:
    page, mass, named = work.page, stage.mass, work.recognise(stage.kernel, stage.name, stage.range)
    if nodes(mass) > MAX_MASS and work.is_free(mass) and (named is None or named.truncated):
        name = work.name(page.fresh("Z", "K", "A"), mass)
        page.say("posterior.mass", mass=name, name=stage.name)
        page.show(work.with_value(name, mass))
        mass = name
    fact = bayes_rule(page.context, stage.before, stage.after, tidy(reciprocal(mass) * stage.kernel))
    return _marginal(work, fact, stage.kernel, reciprocal(mass), named)


def write_posterior(
    work: Integration, stages: Sequence[InnerIntegral], joint: Joint, by_kernel: bool = False
) -> tuple[LogDensity, list[Marginal]]:
    """With its factors, each of which is given the parameters after its own. `by_kernel`, no evidence was shown."""
    page, names = work.page, work.unknowns
    parts = [_normalised(work, stage) for stage in stages]
    head, density = work.posterior(*names), t.mul(*(part.density for part in reversed(parts)))
    ranges = [relation for stage in stages if (relation := range_relation(stage.range, stage.name))]
    fact = bayes_rule(page.context, joint.weight, stages[-1].after, density) if parts[1:] else parts[0].fact
    page.let(head, density)
    if parts[1:]:
        _write_factorised(work, head, parts)
    else:
        if by_kernel:
            page.say("posterior.by_kernel", name=names[0], kernel=parts[0].kernel)
        else:
            page.say("posterior.substitute", cancels=int(separate(work, joint.product, names).constant != ONE))
        page.follow(fact, t.equal(head, density), *ranges)
        _name(work, parts[0])
    if work.wants("mmse", "predictive") and names == work.problem.parameters:
        work.report(posterior_answer(page.context, work.problem, fact), *ranges)
    _write_update(work, joint, parts)
    return fact, parts


def _write_factorised(work: Integration, head: Formula, parts: Sequence[Marginal]) -> None:
    page, heads, givens = work.page, [], []
    for part in reversed(parts):
        used = [name for name in work.problem.parameters if name.text in t.free_names(part.density)]
        givens.append(tuple(name for name in used if name != part.name))
        heads.append(work.posterior(part.name, given=givens[-1]))
        page.let(heads[-1], part.density)
    page.say("posterior.factorise", independent=int(not any(givens)))
    page.show(t.equal(head, t.mul(*heads)))
    for each, given, part in zip(heads, givens, reversed(parts)):
        page.say("posterior.factor", name=part.name, given=given)
        page.follow(part.fact, t.equal(each, part.density), *filter(None, [range_relation(part.range, part.name)]))
        _name(work, part)
        page.paragraph()


def _name(work: Integration, part: Marginal) -> None:
    if part.named:
        say_name(work, part.named, part.name)


def textbook(work: Integration, named: Recognised, name: Name) -> Formula:
    density = distribution(named.family, name, *map(work.page.write, named.arguments)).density
    assert density is not None
    return density


def say_name(work: Integration, named: Recognised, name: Name) -> None:
    page = work.page
    arguments = [page.write(argument) for argument in named.arguments]
    page.say("posterior.truncated" if named.truncated else "posterior.named", distribution=work.written_law(named))
    values = [work.with_value(name, argument) for argument in arguments]
    numbers = [value.sides[-1] for value in values]
    if any(map(t.free_names, arguments)) and not any(map(t.free_names, numbers)):
        exact = all(value.signs[-1] == "=" for value in values)
        page.say("posterior.in_numbers", distribution=Name(f"rm:{named.family}")(*numbers), exact=int(exact))


def _write_update(work: Integration, joint: Joint, parts: Sequence[Marginal]) -> None:
    """If each prior has its posterior's kernel with other arguments, the prior is conjugate."""
    page, rows = work.page, []
    for part in reversed(parts):
        name, named, prior = part.name, part.named, joint.prior.of(part.name)
        if named is None or named.family == "Uniform" or prior is None or name.text not in t.free_names(prior):
            return
        shape = separate(work, prior, [name]).kernel
        if not (before := work.recognise(shape, name, joint.prior.region.ranges[name], named.family)):
            return
        if any(t.free_names(part.density) - t.free_names(prior) >= {other.text} for other in work.problem.parameters):
            return  # the data tie together what the prior kept apart
        work.confirm(before, prior, name, joint.prior.region.ranges[name])
        if joint.in_numbers and len(parts) == 1:  # in symbols, a + S, the reader sees where each number comes from
            named = work.recognise(joint.general, name, part.range, named.family) or named
            work.confirm(named, part.density, name, part.range)
        for word, old, new in zip(FAMILIES[named.family].arguments, before.arguments, named.arguments):
            label = sentence(
                "posterior.argument", noun=sentence(f"posterior.argument_{word}"), name=name if parts[1:] else None
            )
            rows.append((label, work.valued(page.write(old)), work.valued(page.write(new))))
    page.say("posterior.conjugate", family=None if parts[1:] else sentence(f"family.{named and named.family}"))
    page.table([sentence(f"posterior.column_{key}") for key in ("argument", "prior", "posterior")], rows)


def _linear_normal(work: Integration, weight: Weight, inner: Marginal, outer: Marginal) -> Marginal | None:
    """If θ given φ is Normal(m + cφ, v), and φ is Normal(u, w), then θ is Normal(m + cu, v + c²w)."""
    page, name, other = work.page, inner.name, outer.name
    if not (inner.named and outer.named) or any(
        n.family != "Normal" or n.truncated for n in (inner.named, outer.named)
    ):
        return None
    (mean, variance), (centre, spread), x = inner.named.arguments, outer.named.arguments, page.sympy(other)
    if (slope := mean.diff(x)).has(x) or variance.has(x):
        return None
    named = Recognised("Normal", (sympy.expand(mean.xreplace({x: centre})), variance + slope**2 * spread), False)
    density = textbook(work, named, name)
    factors = separate(work, density, [name])
    weight = integrated(page.context, weight, [other], ONE, weight.claim.formula, density)
    found = _marginal(work, marginal_posterior(page.context, weight), factors.kernel, factors.constant, named)
    page.section("marginal", sentence("posterior.marginal_heading", name=name))
    page.say("posterior.linear_normal", name=name, other=other)
    integral = over(work.posterior(name, given=[other]) * work.posterior(other), other, outer.range)
    page.let(work.posterior(name), density)
    page.follow(weight, t.equal(work.posterior(name), integral, density))
    _name(work, found)
    return found


def marginal(
    work: Integration, stages: Sequence[InnerIntegral], parts: Sequence[Marginal], name: Name
) -> Marginal | None:
    """The parameter's own posterior, if the others can be integrated out in closed form."""
    page, position = work.page, [part.name for part in parts].index(name)
    own, others = parts[position], {part.name: part.range for part in parts[position + 1 :]}
    if any(not work.is_free(end) for part in parts[position:] for end in part.range.formulas):
        return None
    if t.free_names(own.density).isdisjoint(other.text for other in others):
        return own
    joint = t.mul(*(part.density for part in reversed(parts[position:])))
    weight = weighted(page.context, bayes_rule(page.context, stages[position].before, stages[-1].after, joint))
    if len(others) == 1 and (found := _linear_normal(work, weight, own, parts[-1])):
        return found
    ranges = {**others, name: own.range}
    if (order := closed_order(work, joint, ranges, last=name)) is None:
        return None
    page.section("marginal", sentence("posterior.marginal_heading", name=name))
    heads = [work.posterior(name, *order[k:-1]) for k in range(len(order))]
    heads[0] = work.posterior(*(each for each in work.problem.parameters if each in ranges))
    page.let(heads[0], joint)
    weight = integrate_out(work, weight, order[:-1], heads)[-1].after
    factors = kernel_of(work, heads[-1], weight.claim.formula, [name], {})
    if work.total(factors.kernel, name, own.range).status != "finite":
        return None
    fact = marginal_posterior(page.context, reweighted(page.context, weight, tidy(factors.constant * factors.kernel)))
    found = _marginal(work, fact, factors.kernel, factors.constant, work.recognise(factors.kernel, name, own.range))
    _name(work, found)
    return found
