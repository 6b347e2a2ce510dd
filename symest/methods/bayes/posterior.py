"""The posterior in closed form: its density, its name, the update of the hyperparameters, and its marginals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...derivation import sentence
from ...formula import tree as t
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...model.distributions import distribution
from ...model.families import FAMILIES
from ..opening import range_relation
from .evidence import Stage, closed_order, integrate_out, kernel_of
from .factors import fraction, reciprocal, separate
from .naming import Named, recognise
from .prior import Prior
from .standard import Evaluation
from .workings import Workings, nodes

MAX_MASS = 30  # nodes in a normalising constant that is written without a name


@dataclass(frozen=True)
class Marginal:
    """The density of one parameter is `scale` times the stage's kernel."""

    stage: Stage
    scale: Formula
    named: Named | None

    @property
    def density(self) -> Formula:
        return tidy(self.scale * self.stage.kernel)


def normalised(work: Workings, stage: Stage) -> Marginal:
    page, mass = work.page, stage.mass
    if nodes(mass) > MAX_MASS and work.is_free(mass):
        name = work.name(page.fresh("Z", "K", "A"), mass)
        page.say("posterior.mass", mass=name)
        page.show(work.with_value(name, mass))
        mass = name
    return Marginal(stage, reciprocal(mass), recognise(work, stage.kernel, stage.name, stage.range))


def write_posterior(work: Workings, stages: Sequence[Stage], rule: Formula) -> list[Marginal]:
    """`rule` is Bayes' rule with the evidence put in. Each density returned is given the parameters after its own."""
    page, names = work.page, work.problem.parameters
    page.section("posterior", sentence("posterior.heading"))
    parts = [normalised(work, stage) for stage in stages]
    head, density = work.posterior(*names), t.mul(*(part.density for part in reversed(parts)))
    ranges = [relation for stage in stages if (relation := range_relation(stage.range, stage.name))]
    page.let(head, rule)
    if len(parts) == 1:
        page.say("posterior.substitute")
        page.show(t.equal(head, density), beside=ranges)
        _name(work, parts[0])
    else:
        _write_factorised(work, head, parts)
    page.let(head, density)
    page.results["posterior"] = work.closed(density, ranges)
    return parts


def _write_factorised(work: Workings, head: Formula, parts: Sequence[Marginal]) -> None:
    page, heads = work.page, []
    for part in reversed(parts):
        given = [name for name in work.problem.parameters if name.text in t.free_names(part.density)]
        heads.append(work.posterior(part.stage.name, given=[name for name in given if name != part.stage.name]))
        page.let(heads[-1], part.density)
    page.say("posterior.factorise", independent=int(all(len(each.given) == 1 for each in heads)))  # type: ignore[attr-defined]
    page.show(t.equal(head, t.mul(*heads)))
    for each, part in zip(heads, reversed(parts)):
        page.say("posterior.factor", name=part.stage.name, given=each.given[:-1])  # type: ignore[attr-defined]
        page.given(t.equal(each, part.density), *filter(None, [range_relation(part.stage.range, part.stage.name)]))
        _name(work, part)
        page.paragraph()


def _name(work: Workings, part: Marginal) -> None:
    if part.named:
        say_name(work, part.named, part.stage.name, part.density)


def say_name(work: Workings, named: Named, name: Name, density: Formula) -> None:
    """Judged against the family's density as the model language has it."""
    page = work.page
    arguments = [page.write(argument) for argument in named.arguments]
    textbook = distribution(named.family, name, *arguments).density
    assert textbook is not None
    page.checked(t.chain(density, "propto" if named.truncated else "=", textbook), [name])
    page.say("posterior.truncated" if named.truncated else "posterior.named", distribution=named.formula(work))
    values = [work.with_value(name, argument) for argument in arguments]
    numbers = [value.sides[-1] for value in values]
    if any(map(t.free_names, arguments)) and not any(map(t.free_names, numbers)):
        exact = all(value.signs[-1] == "=" for value in values)
        page.say("posterior.in_numbers", distribution=Name(f"rm:{named.family}")(*numbers), exact=int(exact))


def write_update(work: Workings, prior: Prior, part: Marginal, general: Formula) -> None:
    """If the prior has the posterior's kernel with other arguments, it is conjugate. `general` has no numbers in."""
    page, name, named = work.page, part.stage.name, part.named
    if named is None or named.family == "Uniform" or work.is_free(prior.density):
        return
    before = recognise(
        work, separate(work, prior.density, [name]).kernel, name, prior.region.ranges[name], named.family
    )
    if before is None:
        return
    after = recognise(work, general, name, part.stage.range, named.family) or named
    family, rows = FAMILIES[named.family], []
    for word, old, new in zip(family.arguments, before.arguments, after.arguments):
        written = page.write(new)
        value = page.checked(work.with_value(written, work.spelt_out(written)))
        shown = value.sides[0] if len(set(value.sides)) == 1 else value
        rows.append((sentence(f"posterior.argument_{word}"), page.write(old), shown))
    page.say("posterior.conjugate", family=sentence(f"family.{named.family}"))
    page.table([sentence(f"posterior.column_{key}") for key in ("argument", "prior", "posterior")], rows)


def marginal(work: Workings, parts: Sequence[Marginal], name: Name) -> Marginal | None:
    """The parameter's own posterior, if the others can be integrated out in closed form."""
    page, own = work.page, next(part for part in parts if part.stage.name == name)
    others = {part.stage.name: part.stage.range for part in parts[parts.index(own) + 1 :]}
    if t.free_names(own.density).isdisjoint(other.text for other in others):
        return own
    joint = t.mul(*(part.density for part in reversed(parts[parts.index(own) :])))
    ranges = {**others, name: own.stage.range}
    if (whole := closed_order(work, joint, ranges, last=name)) is None:
        return None
    order = whole[:-1]
    page.section("marginal", sentence("posterior.marginal_heading", name=name))
    heads = [work.posterior(name, *order[k:]) for k in range(len(order) + 1)]
    heads[0] = work.posterior(*(each for each in work.problem.parameters if each in ranges))
    page.let(heads[0], joint)
    _, density = integrate_out(work, joint, {other: others[other] for other in order}, heads)
    kernel = kernel_of(work, heads[-1], density, [name]).kernel
    total = work.total(kernel, name, own.stage.range)
    if total.status != "finite":
        return None
    found = normalised(work, Stage(name, own.stage.range, kernel, Evaluation(work, name, total).value, total))
    page.checked(t.equal(heads[-1], fraction(found.density)))
    _name(work, found)
    return found
