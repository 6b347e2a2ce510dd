"""The maximum of Σ w_k log p_k over probability vectors, by a Lagrange multiplier."""

from __future__ import annotations

from dataclasses import replace

from ...density.terms import Term, factors_of, product_of, terms_of, written
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, REALS, Context, Range, Variable, integers
from ...formula.tree import Derivative, Formula, Name, call, chain, equal, number
from ...frozen import frozen
from ...judge import judge
from ...judge.claims import Comparison
from ...kernel.densities import summed
from ...kernel.maxima import holds_any
from ...kernel.optima import gibbs_inequality
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..condition import index_over
from .sums import NOT_NEGATIVE, name_of
from .work import Work


@frozen
class Categories:
    """A probability vector `p`, over whose entries `k` runs. Each has the `weight` w_k, and these add up to `total`."""

    p: Name
    k: Name
    range: Range
    weight: Formula
    total: Formula

    def sum(self, term: Formula, where: t.Relation | None = None) -> Formula:
        assert self.range.low and self.range.high
        return t.Fold("sum", term, self.k, self.range.low, self.range.high, where)

    def entry(self, vector: Name) -> Formula:
        """It is a number, and so is not set in bold."""
        return Name(vector.text)[self.k]


@rule
def _weight(formula: Formula, p: Name, k: Name) -> tuple[Formula, Formula]:
    """The coefficient of log p_k, and the terms that are free of p."""
    own, rest = [], []
    for term in terms_of(formula):
        if not term.holds(p):
            rest.append(term)
            continue
        factors = factors_of(term.body)
        match [factor for factor in factors if p.text in t.free_names(factor)]:
            case [t.Call("log", (t.Index(base, (place,)),)) as log] if base == p:
                others = [factor for factor in factors if factor != log]
            case _:
                raise NoMatch
        spans = tuple(span for span in term.spans if span.index != place)
        if spans == term.spans:
            own.append(Term(product_of([call("indicator", equal(place, k)), *others]), spans))
        else:
            own.append(Term(t.substitute(product_of(others), {place: k}), spans))
    return written(own), written(rest)


def simplex(work: Work) -> Work:
    page, claim = work.page, work.claim
    found = next((each for each in claim.unknowns if each.structure == "simplex" and not each.length), None)
    if found is None or claim.tying(page.context, found.name):
        raise NoMatch
    p, size = found.name, found.shape[0]
    allowed = integers(0, size - 1) if found.origin == (number(0),) else integers(1, size)
    k = index_over(page, allowed, *work.workings.labels)
    coefficient, rest = _weight(claim.formula, p, k)
    if holds_any(page.context, [coefficient], *claim.names):
        raise NoMatch
    work = work.as_function()
    page.section("first-order", sentence("categorical.multiplier"))
    categories = _named(work, Categories(p, k, allowed, coefficient, number(1)))
    body = categories.sum(categories.weight * call("log", categories.entry(p)))
    fact = gibbs_inequality(page.context, work.fact, p, k, categories.weight, categories.total, rest)
    hat, head = work.hat(p), work.head
    if claim.formula != body:
        head = head if len(claim.names) == 1 and rest == number(0) else work.named(body, p)
        page.say("maximum.in_weights", p=p, whole=head == work.head)
        page.show(equal(head, body))
        page.let(head, body)
    with page.scope(page.context.narrow(p, POSITIVE)):
        _stationary_point(page, categories)
        page.section("second-order", sentence("categorical.global"))
        _compare(page, categories, head, hat)
        if not page.scalars().holds(chain(categories.weight, ">", 0)):
            page.section("boundary", sentence("categorical.empty"))
            _zero_weights(page, categories, hat)
    estimate = fact.claim.estimates[p].formula
    assert estimate is not None
    page.declare(replace(found, name=hat))
    page.let(hat, categories.sum(estimate * t.Index(t.Identity(size), (k + 1 if found.origin else k,))))
    head = work.named(rest, *fact.claim.names) if fact.claim.unknowns else head
    return replace(work, fact=fact, head=head, level=None)


def _named(work: Work, categories: Categories) -> Categories:
    """The total is the size of a sample or of a class, where each observation has weights that add up to 1."""
    page, weight = work.page, categories.weight
    if not isinstance(weight, Name):
        counts = isinstance(weight, t.Fold) and getattr(weight.body, "function", "") == "indicator"
        weight, is_new = name_of(work.workings, weight, ("N", "M", "W"), NOT_NEGATIVE if counts else None, categories.k)
        if is_new:
            page.say("categorical.count" if counts else "maximum.weight", count=weight, k=categories.k)
            work.workings.display(weight)
    whole = categories.sum(weight)
    sizes = (summed(number(1), term.spans) for term in terms_of(page.context.definitions.get(weight, weight)))
    masses = (tie.sides[0] for tie in work.claim.provisos if work.workings.labels and tie.sides[0] != weight)
    for size in (*masses, *(fold.high for fold in sizes if isinstance(fold, t.Fold) and isinstance(fold.high, Name))):
        if judge(Comparison(whole, "=", size), page.context, True).holds:
            return replace(categories, weight=weight, total=size)
    total, _ = name_of(work.workings, whole, ("T", "M", "W"))
    page.say("maximum.total_weight")
    work.workings.display(total)
    return replace(categories, weight=weight, total=total)


def _any_weights(page: Page, categories: Categories, range: Range) -> Context:
    """The context in which the weights are any numbers in `range`, whatever they were defined as."""
    free, p = Name("rm:weight"), page.context.variables[categories.p.text]
    context = _on_its_own(page, categories).declare(Variable(free, range, shape=p.shape, origin=p.origin))
    context = context.define(categories.weight, free[categories.k])
    return context.define(categories.total, categories.sum(categories.weight))


def _on_its_own(page: Page, categories: Categories) -> Context:
    """Without what earlier arguments assumed or derived of the same weights, as of the sizes of classes."""
    context = page.context
    defined = (x for x in context.variables.values() if x.name in context.definitions and x.name != categories.total)
    free = {x.name.text: replace(x, range=REALS) for x in defined}
    return replace(context, variables={**context.variables, **free}, assumptions=())


def _stationary_point(page: Page, categories: Categories) -> None:
    p, w, total, entry = categories.p, categories.weight, categories.total, categories.entry(categories.p)
    multiplier = page.fresh("lambda", "nu", "eta")
    lagrangian = page.fresh("cal:L", "Lambda", "F")(p, multiplier)
    with page.scope(_any_weights(page, categories, POSITIVE).declare(Variable(multiplier))):
        page.say("categorical.lagrangian", weight=w, p=p, multiplier=multiplier)
        page.define(lagrangian, categories.sum(w * call("log", entry)) + multiplier * (1 - categories.sum(entry)))
        page.say("categorical.differentiate", entry=entry)
        slope = w / entry - multiplier
        page.show(equal(Derivative(lagrangian, (entry,), "partial"), slope))
        page.say("categorical.set_to_zero", entry=entry)
        page.rescale(equal(slope, 0), equal(w, multiplier * entry), entry)

        page.declare(Variable(multiplier, POSITIVE))
        page.let(w, multiplier * entry)
        page.say("categorical.add_up", k=categories.k)
        page.show(equal(total, categories.sum(w), multiplier * categories.sum(entry), multiplier))
        page.say("categorical.solve", multiplier=equal(multiplier, total), entry=entry)
        page.show(equal(entry, w / total))


def _compare(page: Page, categories: Categories, head: Formula, hat: Name) -> None:
    p, w, total = categories.p, categories.weight, categories.total
    entry, best = categories.entry(p), categories.entry(hat)
    assert isinstance(head, t.Apply) and isinstance(total, Name)
    with page.scope(_on_its_own(page, categories)):
        page.declare(replace(page.context.variables[p.text], name=hat), Variable(total, POSITIVE))
        page.let(w, total * best)
        u = page.fresh("t", "u")
        page.declare(Variable(u, POSITIVE))
        ratio, tangent = entry / best, page.checked(chain(call("log", u), "<=", u - 1))
        page.say("categorical.compare", p=p, hat=hat, entries=equal(best, w / total), tangent=tangent)
        gain, bound = head - t.substitute(head, {p: hat}), categories.sum(w * (ratio - 1))
        page.show(chain(gain, "=", categories.sum(w * call("log", ratio)), "<=", bound))
        page.say("categorical.bound_is_zero", ratio=page.checked(equal(w / best, total)))
        page.show(equal(bound, total * categories.sum(entry) - total, 0))
        page.say("categorical.unique", t=u, p=p, hat=hat, objective=head.function)


def _zero_weights(page: Page, categories: Categories, hat: Name) -> None:
    w, total, entry = categories.weight, categories.total, categories.entry(categories.p)
    with page.scope(_any_weights(page, categories, integers(0, 2)).assume(chain(total, ">", 0))):
        present = chain(w, ">", 0)
        page.say("categorical.drop_out", absent=equal(w, 0))
        gain = categories.sum(w * call("log", total * entry / w), present)
        page.show(chain(gain, "<=", total * categories.sum(entry, present) - total, "<=", 0))
    page.say("categorical.still_holds", formula=equal(categories.entry(hat), w / total), zero=equal(entry, number(0)))
