"""The predictive distribution: the density of one new observation, averaged over the posterior."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from ...algebra.integrals import reduced
from ...algebra.rewriting import shortest, size
from ...calculus.joint.summary import nodes
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula.context import Range, Variable, integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation
from ...model.problem import Sample
from ...narrate.ranges import range_relation
from .evidence import Divergent, closed_order, integrate_out
from .factors import separate, under_one_root, worked_out
from .naming import recognise
from .posterior import say_name
from .region import confine, region, with_named_ends
from .rule import Joint
from .workings import DATA, Workings, over, over_all

Average = Callable[[Formula, Formula], Formula]


def write_predictive(work: Workings, joint: Joint, average: Average | None = None) -> None:
    """`average` takes the place of the integral where the posterior is a table."""
    page, names, sample = work.page, work.problem.parameters, work.problem.samples[0]
    page.section("predictive", sentence("predictive.heading"))
    new, density, limits, moving = _new_observation(work, sample)
    known = dict(work.abbreviations)
    own, head = work.density(*new, given=names), work.density(*new, given=[DATA])
    page.say("predictive.new", new=new, names=names, discrete=int(sample.distribution.discrete))
    page.define(own, density, beside=[] if sample.distribution.table else (*limits, *moving))
    page.say("predictive.average", discrete=int(sample.distribution.discrete))
    if average:
        formula = average(head, tidy(t.mul(density, *(t.call("indicator", each) for each in moving))))
    elif sample.distribution.table and (cases := _by_values(work, joint, sample, new[0])):
        formula = cases
    elif found := _integrated(work, joint, head, own, moving):
        formula = _simplified(work, head, t.substitute(found, _defined_since(work, known)), new)
    else:
        return
    _interpret(work, new, head, formula)
    page.results["predictive"] = work.closed(formula, limits)


def _defined_since(work: Workings, known: Mapping[Formula, Formula]) -> dict[Formula, Formula]:
    """The abbreviations that are not `known`, in terms of those that are."""
    meanings: dict[Formula, Formula] = {}
    for name in work.abbreviations:
        if name not in known:
            meanings[name] = t.substitute(work.page.context.definitions[name], meanings)
    return meanings


def _simplified(work: Workings, head: Formula, formula: Formula, new: tuple[Name, ...]) -> Formula:
    """In the new observation itself, and with the Gamma functions cancelled if that helps."""
    page, before = work.page, work.page.context.definitions[head]
    forms = [formula]
    if not any(getattr(node, "function", "") in ("max", "min", "beta") for node in formula.walk()):
        factors = separate(work, formula, new)
        constant = page.write(reduced(page.sympy(factors.constant), work.sign))
        forms.append(under_one_root(work, min(constant, factors.constant, key=nodes), factors.kernel))
    formula = min(forms, key=nodes)
    if formula != before and (nodes(formula) < nodes(before) - 3 or t.free_names(formula) != t.free_names(before)):
        page.say("predictive.simplify", new=new)
        page.show(t.equal(head, formula))
        return formula
    return before


def _by_values(work: Workings, joint: Joint, sample: Sample, new: Name) -> Formula | None:
    """Where an observation takes a few listed values, each has its own integral."""
    page, ((name, range), *others) = work.page, joint.region.ranges.items()
    posterior = work.posterior(*work.problem.parameters)
    if others or page.results["posterior"].status != "closed":
        return None
    density, table = page.context.definitions[posterior], sample.distribution.table
    totals = [work.total(chance * density, name, range) for _, chance in table]
    if any(total.status != "finite" or total.conditions for total in totals):
        return None
    cases = []
    for (value, chance), total in zip(table, totals):
        head, result = Name("P")(t.equal(new, value), given=[DATA]), page.write(total.reduced)
        page.let(head, integral := over(chance * posterior, name, range))
        page.show(work.with_value(head, integral, result))
        cases.append((result, t.equal(new, value)))
    return t.Cases((*cases, (t.number(0), None)))


def _new_observation(
    work: Workings, sample: Sample
) -> tuple[tuple[Name, ...], Formula, list[Relation], list[Relation]]:
    """Its names, its density, and its support: the fixed part, and the part that moves with the parameters."""
    page, law = work.page, sample.distribution
    assert law.density is not None
    parts = t.Listing((*law.variates, law.density, *(end for range in law.support for end in range.formulas)))
    renamed: dict[Formula, Formula] = {}
    for node in parts.walk():
        if isinstance(node, t.Index) and isinstance(node.base, Name) and node.indices == (sample.index,):
            renamed[node] = name = node.base.labelled("new")
            page.declare(replace(page.context.variables[node.base.text], name=name, length=(), role="observed"))
        elif isinstance(node, t.Index) and sample.index.text in t.free_names(node):
            position = page.write(page.sympy(t.substitute(node.indices[0], {sample.index: sample.size + 1})))
            renamed[node] = t.Index(node.base, (position,))
    renamed[sample.index] = sample.size + 1
    new = tuple(name.labelled("new") for name in sample.names)
    limits: list[Relation] = []
    moving: list[Relation] = []
    for name, support in zip(new, law.support):
        low, high = (end and t.substitute(end, renamed) for end in (support.low, support.high))
        fixed = replace(support, low=low if low and work.is_free(low) else None)
        fixed = replace(fixed, high=high if high and work.is_free(high) else None)
        rest = replace(support, low=None if fixed.low else low, high=None if fixed.high else high, values=())
        page.declare(Variable(name, fixed, "observed"))
        limits += filter(None, [range_relation(fixed, name)])
        moving += filter(None, [rest.relation(name)])
    return new, tidy(t.substitute(law.density, renamed)), limits, moving


def _integrated(work: Workings, joint: Joint, head: Formula, own: Formula, moving: list[Relation]) -> Formula | None:
    page, names = work.page, work.problem.parameters
    posterior = work.posterior(*names)
    found = region(work, joint.region.ranges, [*joint.region.couplings, *moving])
    ranges, definitions = {}, []
    for name, range in found.ranges.items():
        ranges[name], named = with_named_ends(work, range)
        definitions += named
    inside = [t.call("indicator", link) for link in found.couplings]
    integral = over_all(t.mul(own, posterior, *inside), ranges)
    page.given(t.equal(head, integral), *definitions)
    spans = [t.chain(r.low, "<", r.high) for r in ranges.values() if r.low and r.high and moving]
    if needed := work.assume(*(s for s in spans if work.sign(page.sympy(s.sides[1] - s.sides[0])) is None)):
        page.say("predictive.possible", conditions=needed)
    confine(work, ranges)
    product = page.context.definitions[own] * page.context.definitions[posterior]
    is_closed = page.results["posterior"].status == "closed" and not inside
    if not is_closed or not (order := closed_order(work, product, ranges)):
        page.say("predictive.numerical")
        page.results["predictive"] = _left_as_integral(work, t.mul(product, *inside), ranges, integral)
        return None
    assert isinstance(head, t.Apply)
    heads = [own * posterior, *(work.posterior(*head.arguments, *order[k + 1 :]) for k, _ in enumerate(order))]
    try:
        _, formula = integrate_out(work, product, {name: ranges[name] for name in order}, heads)
    except Divergent as error:
        work.rule_out("predictive", sentence("predictive.infinite"), error.reason)
        return None
    return formula


def _left_as_integral(work: Workings, product: Formula, ranges: Mapping[Name, Range], shown: Formula) -> Result:
    return replace(work.closed(over_all(product, ranges)), status="numeric", formula=shown)


def _interpret(work: Workings, new: tuple[Name, ...], head: Formula, formula: Formula) -> None:
    """The chance of a one, if that says all; or else the family of the density."""
    page, (name, *others) = work.page, new
    range = page.context.variables[name.text].range
    if others:
        return
    if range == integers(0, 1):
        at_one = worked_out(t.substitute(formula, {name: t.number(1)}))
        lowest = shortest(reduced(page.sympy(at_one), work.sign))
        chance = Name("P")(t.equal(name, 1), given=[DATA])
        page.let(chance, t.At(head, name, t.number(1)))
        page.say("predictive.one")
        sides = [at_one] * (not t.free_names(at_one)) + [page.write(lowest)] * (size(lowest) < 20)
        page.show(work.with_value(chance, *(sides or [at_one])))
    elif (named := recognise(work, separate(work, formula, [name]).kernel, name, range)) and not named.truncated:
        say_name(work, named, name, formula)
