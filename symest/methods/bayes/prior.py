"""The prior: as declared, cut to the parameter's range, flat, or derived by the rule of Jeffreys."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import sympy

from ...algebra.integrals import reduced
from ...algebra.rewriting import factored
from ...calculus.condition import entry_index
from ...calculus.marginalise.factors import fraction, reciprocal, separate
from ...calculus.marginalise.integration import Integration
from ...calculus.marginalise.region import Region, confine, is_empty, region
from ...calculus.marginalise.standard import Evaluation
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, Variable
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...judge.claims import Comparison
from ...kernel.facts import Fact, Undecided
from ...kernel.information import Information
from ...kernel.posteriors import (
    Infinite,
    Prior,
    by_comparison,
    constant_everywhere,
    declared_prior,
    is_free,
    over,
    simplex_information,
    weighted,
)
from ...model.distributions import distribution
from ...model.families import FAMILIES
from ...model.problem import Distribution, Problem, Span
from ...narrate.page import Page
from ...narrate.ranges import range_relation

MAX_LISTED = 12  # integers that are taken one by one, in a table

Standing = Literal["proper", "unnormalised", "improper"]
STANDINGS: tuple[Standing, ...] = ("proper", "unnormalised", "improper")


@frozen
class Beliefs:
    """The prior; unless it is `proper`, only up to a factor. An `improper` one comes with the proof."""

    fact: Fact[Prior]
    region: Region
    standing: Standing
    infinite: Fact[Infinite] | None = None

    @property
    def densities(self) -> tuple[Formula, ...]:
        return tuple(self.fact.claim.factors.values())

    @property
    def density(self) -> Formula:
        return t.mul(*self.densities)

    def of(self, name: Name) -> Formula | None:
        """Unless it shares its density with another parameter."""
        return self.fact.claim.factors.get((name,))


def write_prior(page: Page, problem: Problem) -> Beliefs:
    page.section("prior", sentence("prior.heading"))
    on_simplex = {law.variates[0]: _on_simplex(page, problem, law) for law in problem.priors if _is_vague(problem, law)}
    with page.scope():
        work = Integration(page, problem)
        declared = {name: _declared(problem, name) for name in problem.parameters}
        limits = (range.relation(x) for law in problem.priors for x, range in zip(_names(law), law.support))
        bounds = (limit for limit in limits if limit and "in" not in limit.signs)
        found = region(work, declared, [*bounds, *problem.constraints])
        if empty := [name for name, range in found.ranges.items() if is_empty(work, range)]:
            raise Undecided(sentence("prior.empty", name=empty[0]))
        confine(work, found.ranges)
        listed = replace(found, ranges={name: _listed(work, range) for name, range in found.ranges.items()})
        laws = [law for law in problem.priors if law.variates[0] not in on_simplex]
        jeffreys = tuple(x for law in laws if law.family == "Jeffreys" for x in _names(law))
        others = (law for law in laws if law.family != "Jeffreys")
        parts, information = {_names(law): _write(work, law, found, listed.is_listed) for law in others}, None
        for name, (density, determinant) in on_simplex.items():
            parts[name,], information = (density, "proper"), determinant or information  # type: ignore[index]
        if jeffreys:
            information, parts[jeffreys] = _jeffreys(work, jeffreys, found)
        standing = max((standing for _, standing in parts.values()), key=STANDINGS.index)
        ties = [link for link in found.couplings if any(_is_part(link, whole) for whole in problem.constraints)]
        if ties:
            page.say("prior.tied", conditions=tuple(ties))
            standing = "unnormalised" if standing == "proper" else standing
        found, factors = listed if listed.is_listed else found, {names: part[0] for names, part in parts.items()}
        is_proper = standing == "proper"
        fact = declared_prior(page.context, problem, factors, found.ranges, found.couplings, is_proper, information)
        improper = [name for names, part in parts.items() if part[1] == "improper" for name in names]
        infinite = _infinite(work, fact, improper) if improper else None
    page.paragraph()
    return Beliefs(fact, found, standing, infinite)


def _is_vague(problem: Problem, law: Distribution) -> bool:
    return law.family in ("Flat", "Jeffreys") and problem.variables[_names(law)[0].text].structure == "simplex"


def _on_simplex(page: Page, problem: Problem, law: Distribution) -> tuple[Formula, Formula | None]:
    """A flat prior on probabilities is a Dirichlet one, and so is that of Jeffreys: with its information."""
    (name,), determinant = _names(law), None
    size, k = problem.variables[name.text].shape[0], entry_index(page, name)
    if law.density is None:
        page.say("categorical.jeffreys")
        page.say("prior.simplex_information")
        page.state(fact := simplex_information(page.context, problem, name, Span(k, ONE, size, size)))
        determinant = fact.claim.sides[1]
    alpha = page.fresh("alpha", "a", "beta", bold=True)
    page.declare(Variable(alpha, POSITIVE, "statistic", (size,)))
    page.let(entry := Name(alpha.text)[k], value := ONE if law.density else ONE / 2)
    page.say("categorical.as_dirichlet", flat=law.density is not None, entry=t.equal(entry, value))
    density = distribution("Dirichlet", name, alpha, dimension=size, entry=k).density
    assert density is not None
    page.define(page.fresh("p", "f", "q")(name), density)
    return density, determinant


def _infinite(work: Integration, prior: Fact[Prior], names: Sequence[Name]) -> Fact[Infinite] | None:
    for name in names:
        if prior.claim.factors.get((name,)) == ONE and work.problem.variables[name.text].shape:
            return constant_everywhere(work.page.context, weighted(work.page.context, prior), name)
        with suppress(Undecided):
            return by_comparison(work.page.context, weighted(work.page.context, prior), name)
    return None


def _listed(work: Integration, span: Range) -> Range:
    """A few consecutive integers, as a list."""
    low, high = (work.value(end) if end else None for end in (span.low, span.high))
    if not span.integer or low is None or high is None or high - low >= MAX_LISTED:
        return span
    return Range(values=tuple(t.number(low + k) for k in range(int(high - low) + 1)))


def _is_part(link: t.Relation, relation: t.Relation) -> bool:
    return next(link.links()) in relation.links()


def _names(law: Distribution) -> tuple[Name, ...]:
    return tuple(x for x in law.variates if isinstance(x, Name))


def _declared(problem: Problem, name: Name) -> Range:
    """The parameter's own range, on the integers or the listed values if its prior is."""
    own = problem.variables[name.text].range
    support = next(range for law in problem.priors for x, range in zip(law.variates, law.support) if x == name)
    return support if support.values else replace(own, integer=own.integer or support.integer)


def _head(work: Integration, law: Distribution) -> Formula:
    used = t.free_names(t.Listing((law.density or ONE, *(f for range in law.support for f in range.formulas))))
    given = [name for name in work.problem.parameters if name.text in used and name not in law.variates]
    return work.density(*law.variates, given=given)


def _write(work: Integration, law: Distribution, found: Region, in_table: bool) -> tuple[Formula, Standing]:
    page, names, head = work.page, _names(law), _head(work, law)
    assert law.density is not None
    if law.table:
        page.say("prior.point" if len(law.table) == 1 else "prior.table", name=names[0], value=law.table[0][0])
        page.given(*(t.equal(Name("P")(t.equal(names[0], value)), chance) for value, chance in law.table))
        return law.density if in_table else _as_powers(names[0], law.table), "proper"
    if any(work.problem.variables[name.text].shape or work.problem.variables[name.text].length for name in names):
        return _of_array(work, law, head, found)
    if law.family == "Flat":
        page.say("prior.flat", name=names[0])
        return _normalised(work, head, ONE, names, found)
    if law.improper:
        page.say("prior.own_improper", names=names)
        return _normalised(work, head, tidy(law.density), names, found)
    density = tidy(law.density)
    key = "uniform" if law.family == "Uniform" else "family" if law.family in FAMILIES else "own"
    family = sentence(f"family.{law.family}") if law.family in FAMILIES else None
    page.say(f"prior.{key}", names=names, family=family, discrete=int(law.discrete))
    cut = [name for name, support in zip(names, law.support) if _is_cut(work, support, found.ranges[name])]
    if not cut:
        page.define(head, density, beside=filter(None, map(range_relation, law.support, names)))
        return density, "proper"
    page.say("prior.truncated", ranges=tuple(range_relation(found.ranges[name], name) for name in cut))
    return _normalised(work, head, separate(work, density, work.problem.parameters).kernel, names, found, proper=True)


def _of_array(work: Integration, law: Distribution, head: Formula, found: Region) -> tuple[Formula, Standing]:
    page, names, own = work.page, _names(law), law.inner if law.family == "entries" and law.inner else law
    assert law.density is not None
    if law.improper:
        page.say("prior.flat" if own.family == "Flat" else "prior.own_improper", name=names[0], names=names)
        page.given(t.chain(head, "propto", tidy(law.density)))
        return tidy(law.density), "improper" if own.family == "Flat" else "unnormalised"
    if law.span:
        page.say("prior.entries", member=own.variates[0])
    family = sentence(f"family.{own.family}") if own.family in FAMILIES else None
    page.say("prior.family" if family else "prior.own", names=names, family=family, discrete=int(law.discrete))
    page.define(head, law.density)
    if any(
        not work.problem.variables[x.text].structure and _is_cut(work, r, found.ranges[x])
        for x, r in zip(names, law.support)
    ):
        page.say("prior.unnormalised")
        return law.density, "unnormalised"
    return law.density, "proper"


def _as_powers(name: Name, table: tuple[tuple[Formula, Formula], ...]) -> Formula:
    """One formula for a table, to stand beside the density of a continuous parameter."""
    if len({chance for _, chance in table}) == 1:
        return table[0][1]
    return t.mul(*(chance ** t.call("indicator", t.equal(name, value)) for value, chance in table))


def _is_cut(work: Integration, support: Range, range: Range) -> bool:
    """Whether the parameter's range leaves out part of the prior's support."""
    ends = [(old, new) for old, new in zip(work.ends(support), work.ends(range)) if old != new]
    ends = [(old, new) for old, new in ends if not old.has(*map(work.page.sympy, work.problem.parameters))]
    return any(old.is_infinite or new.is_infinite or work.sign(old - new) != 0 for old, new in ends)


def _jeffreys(work: Integration, names: tuple[Name, ...], found: Region) -> tuple[Formula, tuple[Formula, Standing]]:
    """With the determinant of the information."""
    from ...calculus.information import information_of

    page, several = work.page, len(names) > 1
    page.say("prior.jeffreys", names=names, several=int(several))
    page.paragraph()
    with page.scope(work.general):
        information = information_of(page, work.problem, names, whole=False).claim
    page.let(information.head, information.formula)
    if any(work.problem.variables[name.text].shape for name in names):
        return _constant_information(work, names, information)
    matrix = page.sympy(information.formula)
    determinant = page.write(factored(matrix.det() if several else matrix))
    kernel = separate(work, t.call("sqrt", determinant), work.problem.parameters).kernel
    root = t.call("sqrt", t.call("det", information.head) if several else information.head)
    page.say("prior.root", names=names, several=int(several))
    page.checked(t.chain(root, "propto", kernel), names)
    return root.arguments[0], _normalised(work, work.density(*names), kernel, names, found, root)


def _constant_information(
    work: Integration, names: tuple[Name, ...], information: Information
) -> tuple[Formula, tuple[Formula, Standing]]:
    """That of a vector, where it is free of the unknowns, gives a flat prior."""
    page, determinant = work.page, t.call("det", information.head)
    if len(names) > 1 or information.directions or not is_free(information.formula, work.unknowns, page.context):
        raise Undecided(sentence("prior.jeffreys_of_array", names=names))
    page.say("prior.root", names=names, several=1)
    page.given(t.chain(work.density(*names), "propto", t.call("sqrt", determinant), "propto", ONE))
    return determinant, (ONE, "improper")


def _normalised(
    work: Integration,
    head: Formula,
    kernel: Formula,
    names: tuple[Name, ...],
    found: Region,
    *through: Formula,
    proper: bool = False,
) -> tuple[Formula, Standing]:
    """Displays that `head` is proportional to the kernel, and finds the factor if there is one."""
    page, (name, *others) = work.page, names
    ranges = [relation for each in names if (relation := range_relation(found.ranges[each], each))]
    sides = (head, *through, kernel)
    page.given(t.Relation(sides, ("propto",) * (len(sides) - 1)), *ranges)
    parts = {each: separate(work, kernel, [each]).kernel for each in names}
    spans = {each: region(work, {each: found.ranges[each]}, found.couplings) for each in names}
    totals = {each: work.total(part, each, spans[each].ranges[each]) for each, part in parts.items()}
    if (
        not proper
        and not any(span.couplings for span in spans.values())
        and any(total.status == "divergent" for total in totals.values())
    ):
        page.say("prior.improper", discrete=int(found.ranges[name].integer))
        return kernel, "improper"
    range, total = found.ranges[name], totals[name]
    if (
        others
        or spans[name].ranges[name] != range
        or total.status != "finite"
        and not proper
        or total.conditions
        and not proper
    ):
        page.say("prior.unnormalised")
        return kernel, "unnormalised"
    mass, evaluation = over(kernel, name, range), Evaluation(work, name, total, kernel)
    page.say("prior.divide", discrete=int(range.integer))
    if total.status == "finite" and not total.conditions:
        exact = reduced(total.value, work.sign)
        value = page.write(exact) if exact.is_number and not exact.has(sympy.Function) else evaluation.value
        density = fraction(reciprocal(value), kernel) if value != ONE else kernel
        page.conclude([t.equal(head, kernel / mass, density)], Comparison(kernel / mass, "=", density))
    else:
        density = 1 / mass * kernel
        page.given(t.equal(head, density))
    if not proper and (named := work.recognise(kernel, name, range)) and not named.truncated:
        work.confirm(named, density, name, range)
        page.say("posterior.named", distribution=work.written_law(named))
    return density, "proper"
