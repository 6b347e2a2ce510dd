"""The posterior in closed form: its density, its name, the update of the hyperparameters, and its marginals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy

from ...calculus.joint.summary import nodes
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...model.distributions import distribution
from ...model.families import FAMILIES
from ...narrate.ranges import range_relation
from .evidence import Stage, closed_order, integrate_out, kernel_of
from .factors import reciprocal, separate
from .naming import Named, recognise
from .rule import Joint
from .workings import DATA, Workings, over

MAX_MASS = 14  # nodes in a normalising constant that is written without a name


@dataclass(frozen=True)
class Marginal:
    """The density of one parameter is `scale` times the stage's kernel."""

    stage: Stage
    scale: Formula
    named: Named | None

    @property
    def density(self) -> Formula:
        return tidy(self.scale * self.stage.kernel)


def _normalised(work: Workings, stage: Stage) -> Marginal:
    page, mass, named = work.page, stage.mass, recognise(work, stage.kernel, stage.name, stage.range)
    if nodes(mass) > MAX_MASS and work.is_free(mass) and (named is None or named.truncated):
        name = work.name(page.fresh("Z", "K", "A"), mass)
        page.say("posterior.mass", mass=name, name=stage.name)
        page.show(work.with_value(name, mass))
        mass = name
    return Marginal(stage, reciprocal(mass), named)


def write_posterior(work: Workings, stages: Sequence[Stage], joint: Joint) -> list[Marginal]:
    """Each density returned is given the parameters after its own."""
    page, names = work.page, work.problem.parameters
    page.section("posterior", sentence("posterior.heading"))
    parts = [_normalised(work, stage) for stage in stages]
    head, density = work.posterior(*names), t.mul(*(part.density for part in reversed(parts)))
    ranges = [relation for stage in stages if (relation := range_relation(stage.range, stage.name))]
    page.let(head, joint.head / work.density(DATA))
    if len(parts) == 1:
        page.say("posterior.substitute", cancels=int(separate(work, joint.product, names).constant != ONE))
        page.show(t.equal(head, density), beside=ranges)
        _name(work, parts[0])
    else:
        _write_factorised(work, head, parts)
    page.let(head, density)
    page.results["posterior"] = work.closed(density, ranges)
    _write_update(work, joint, parts)
    return parts


def _write_factorised(work: Workings, head: Formula, parts: Sequence[Marginal]) -> None:
    page, heads, givens = work.page, [], []
    for part in reversed(parts):
        used = [name for name in work.problem.parameters if name.text in t.free_names(part.density)]
        givens.append(tuple(name for name in used if name != part.stage.name))
        heads.append(work.posterior(part.stage.name, given=givens[-1]))
        page.let(heads[-1], part.density)
    page.say("posterior.factorise", independent=int(not any(givens)))
    page.show(t.equal(head, t.mul(*heads)))
    for each, given, part in zip(heads, givens, reversed(parts)):
        page.say("posterior.factor", name=part.stage.name, given=given)
        page.given(t.equal(each, part.density), *filter(None, [range_relation(part.stage.range, part.stage.name)]))
        _name(work, part)
        page.paragraph()


def _name(work: Workings, part: Marginal) -> None:
    if part.named:
        say_name(work, part.named, part.stage.name, part.density)


def _textbook(work: Workings, named: Named, name: Name) -> Formula:
    density = distribution(named.family, name, *map(work.page.write, named.arguments)).density
    assert density is not None
    return density


def say_name(work: Workings, named: Named, name: Name, density: Formula) -> None:
    """Judged against the family's density as the model language has it."""
    page = work.page
    arguments = [page.write(argument) for argument in named.arguments]
    textbook = _textbook(work, named, name)
    page.checked(t.chain(density, "propto" if named.truncated else "=", textbook), [name])
    page.say("posterior.truncated" if named.truncated else "posterior.named", distribution=named.formula(work))
    values = [work.with_value(name, argument) for argument in arguments]
    numbers = [value.sides[-1] for value in values]
    if any(map(t.free_names, arguments)) and not any(map(t.free_names, numbers)):
        exact = all(value.signs[-1] == "=" for value in values)
        page.say("posterior.in_numbers", distribution=Name(f"rm:{named.family}")(*numbers), exact=int(exact))


def _write_update(work: Workings, joint: Joint, parts: Sequence[Marginal]) -> None:
    """If each prior has its posterior's kernel with other arguments, the prior is conjugate."""
    page, rows = work.page, []
    for part in reversed(parts):
        name, named, prior = part.stage.name, part.named, joint.prior.of(part.stage.name)
        if named is None or named.family == "Uniform" or prior is None or name.text not in t.free_names(prior):
            return
        shape = separate(work, prior, [name]).kernel
        if not (before := recognise(work, shape, name, joint.prior.region.ranges[name], named.family)):
            return
        if any(t.free_names(part.density) - t.free_names(prior) >= {other.text} for other in work.problem.parameters):
            return  # the data tie together what the prior kept apart
        if joint.in_numbers and len(parts) == 1:  # in symbols, a + S, the reader sees where each number comes from
            named = recognise(work, joint.general, name, part.stage.range, named.family) or named
        for word, old, new in zip(FAMILIES[named.family].arguments, before.arguments, named.arguments):
            label = sentence(
                "posterior.argument", noun=sentence(f"posterior.argument_{word}"), name=name if parts[1:] else None
            )
            rows.append((label, work.valued(page.write(old)), work.valued(page.write(new))))
    page.say("posterior.conjugate", family=None if parts[1:] else sentence(f"family.{named and named.family}"))
    page.table([sentence(f"posterior.column_{key}") for key in ("argument", "prior", "posterior")], rows)


def _linear_normal(work: Workings, inner: Marginal, outer: Marginal) -> Marginal | None:
    """If θ given φ is Normal(m + cφ, v), and φ is Normal(u, w), then θ is Normal(m + cu, v + c²w)."""
    page, name, other = work.page, inner.stage.name, outer.stage.name
    if not (inner.named and outer.named) or any(
        n.family != "Normal" or n.truncated for n in (inner.named, outer.named)
    ):
        return None
    (mean, variance), (centre, spread), x = inner.named.arguments, outer.named.arguments, page.sympy(other)
    if (slope := mean.diff(x)).has(x) or variance.has(x):
        return None
    named = Named("Normal", (sympy.expand(mean.xreplace({x: centre})), variance + slope**2 * spread), False)
    factors = separate(work, _textbook(work, named, name), [name])
    stage = replace(inner.stage, kernel=factors.kernel, total=work.total(factors.kernel, name, inner.stage.range))
    found = Marginal(stage, factors.constant, named)
    page.section("marginal", sentence("posterior.marginal_heading", name=name))
    page.say("posterior.linear_normal", name=name, other=other)
    integral = over(work.posterior(name, given=[other]) * work.posterior(other), other, outer.stage.range)
    page.define(work.posterior(name), integral, _textbook(work, named, name))
    _name(work, found)
    return found


def marginal(work: Workings, parts: Sequence[Marginal], name: Name) -> Marginal | None:
    """The parameter's own posterior, if the others can be integrated out in closed form."""
    page, own = work.page, next(part for part in parts if part.stage.name == name)
    others = {part.stage.name: part.stage.range for part in parts[parts.index(own) + 1 :]}
    if t.free_names(own.density).isdisjoint(other.text for other in others):
        return own
    joint = t.mul(*(part.density for part in reversed(parts[parts.index(own) :])))
    if len(others) == 1 and (found := _linear_normal(work, own, parts[-1])):
        return found
    ranges = {**others, name: own.stage.range}
    if (order := closed_order(work, joint, ranges, last=name)) is None:
        return None
    page.section("marginal", sentence("posterior.marginal_heading", name=name))
    heads = [work.posterior(name, *order[k:-1]) for k in range(len(order))]
    heads[0] = work.posterior(*(each for each in work.problem.parameters if each in ranges))
    page.let(heads[0], joint)
    _, density = integrate_out(work, joint, {other: others[other] for other in order[:-1]}, heads)
    factors = kernel_of(work, heads[-1], density, [name], {})
    if (total := work.total(factors.kernel, name, own.stage.range)).status != "finite":
        return None
    stage = Stage(name, own.stage.range, factors.kernel, reciprocal(factors.constant), total)
    found = Marginal(stage, factors.constant, recognise(work, stage.kernel, name, stage.range))
    _name(work, found)
    return found
