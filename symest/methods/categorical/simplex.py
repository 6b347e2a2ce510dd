"""The maximum of Σ w_k log p_k over probability vectors, by a Lagrange multiplier."""

from __future__ import annotations

from dataclasses import dataclass

from ...derivation import sentence
from ...formula.context import POSITIVE, Context, Range, Variable, integers
from ...formula.tree import Apply, Derivative, Formula, Name, call, chain, equal, number
from ...narrate.page import Page
from .counts import Categories, at


@dataclass(frozen=True)
class Weights:
    """`weight` is w_k, never negative, and `total` is their sum, which is positive."""

    weight: Formula
    total: Name


def maximise_on_simplex(
    page: Page, categories: Categories, head: Apply, weights: Weights, hat: Name, sections: bool = True
) -> Formula:
    """The k-th entry of the maximiser `hat`. The page defines `head` as the weighted sum of logarithms."""

    def begin(part: str, heading: str) -> None:
        page.section(part, sentence(heading)) if sections else page.paragraph()

    with page.scope(page.context.narrow(categories.p, POSITIVE)):
        begin("first-order", "categorical.multiplier")
        estimate = _stationary_point(page, categories, weights)
        begin("second-order", "categorical.global")
        _compare(page, categories, head, weights, hat)
        begin("boundary", "categorical.empty")
        _zero_weights(page, categories, weights, hat)
    return estimate


def _any_weights(page: Page, categories: Categories, weights: Weights, range: Range) -> Context:
    """The context in which the weights are any numbers in `range`, whatever they were defined as."""
    free = Name("rm:weight")
    context = page.context.declare(Variable(free, range, shape=(categories.size,)))
    return context.define(weights.weight, free[categories.k]).define(weights.total, categories.sum(weights.weight))


def _stationary_point(page: Page, categories: Categories, weights: Weights) -> Formula:
    p, k, w, total = categories.p, categories.k, weights.weight, weights.total
    multiplier = page.fresh("lambda", "nu", "eta")
    lagrangian = page.fresh("cal:L", "Lambda", "F")(p, multiplier)
    with page.scope(_any_weights(page, categories, weights, POSITIVE).declare(Variable(multiplier))):
        page.say("categorical.lagrangian", weight=w, p=p, multiplier=multiplier)
        page.define(lagrangian, categories.sum(w * call("log", at(p, k))) + multiplier * (1 - categories.sum(at(p, k))))
        page.say("categorical.differentiate", entry=at(p, k))
        slope = w / at(p, k) - multiplier
        page.show(equal(Derivative(lagrangian, (at(p, k),), "partial"), slope))
        page.say("categorical.set_to_zero", entry=at(p, k))
        page.rescale(equal(slope, 0), equal(w, multiplier * at(p, k)), at(p, k))

        page.declare(Variable(multiplier, POSITIVE))
        page.let(w, multiplier * at(p, k))
        page.say("categorical.add_up", k=k)
        page.show(equal(total, categories.sum(w), multiplier * categories.sum(at(p, k)), multiplier))
        page.say("categorical.solve", multiplier=equal(multiplier, total), entry=at(p, k))
        page.show(equal(at(p, k), w / total))
    return w / total


def _compare(page: Page, categories: Categories, head: Apply, weights: Weights, hat: Name) -> None:
    p, k, w, total = categories.p, categories.k, weights.weight, weights.total
    with page.scope():
        page.declare(Variable(hat, POSITIVE, shape=(categories.size,), structure="simplex"), Variable(total, POSITIVE))
        page.let(w, total * at(hat, k))
        t = page.fresh("t", "u")
        page.declare(Variable(t, POSITIVE))
        ratio, tangent = at(p, k) / at(hat, k), page.checked(chain(call("log", t), "<=", t - 1))
        page.say("categorical.compare", p=p, hat=hat, entries=equal(at(hat, k), w / total), tangent=tangent)
        gain = head - Apply(head.function, (hat,))
        bound = categories.sum(w * (ratio - 1))
        page.show(chain(gain, "=", categories.sum(w * call("log", ratio)), "<=", bound))
        page.say("categorical.bound_is_zero", ratio=page.checked(equal(w / at(hat, k), total)))
        page.show(equal(bound, total * categories.sum(at(p, k)) - total, 0))
        page.say("categorical.unique", t=t, p=p, hat=hat, objective=head.function)


def _zero_weights(page: Page, categories: Categories, weights: Weights, hat: Name) -> None:
    p, k, w, total = categories.p, categories.k, weights.weight, weights.total
    with page.scope(_any_weights(page, categories, weights, integers(0, 2)).assume(chain(total, ">", 0))):
        present = chain(w, ">", 0)
        page.say("categorical.drop_out", absent=equal(w, 0))
        gain = categories.sum(w * call("log", total * at(p, k) / w), present)
        page.show(chain(gain, "<=", total * categories.sum(at(p, k), present) - total, "<=", 0))
    page.say("categorical.still_holds", formula=equal(at(hat, k), w / total), zero=equal(at(p, k), number(0)))
