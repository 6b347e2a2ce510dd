"""The class of the new observation, with its probability."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from ...derivation import Curve, Plot, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import REALS, Context, Range
from ...formula.numerals import numeral, rounded, stated
from ...formula.tree import Name, Relation, equal, number
from ...formula.values import Matrix, Value
from ...kernel.classes import Decision, chosen_class, class_probability, decided
from ...kernel.data import Data
from ...kernel.facts import Fact
from ...narrate.page import Page
from ..study import Study
from .fitted import context_of, density, estimates, observed, share
from .labels import Classes
from .numbers import MAX_CLASSES

MAX_POINTS = 500  # of one class, in the plot


def decide(study: Study, classes: Classes, rule: Fact[Relation]) -> None:
    page, problem = study.page, classes.problem
    decision = decided(page.context, rule, classes.fit, problem, classes.label, classes.k, classes.labels)
    context = context_of(classes, list(classes.labels)).fix(estimates(classes)).fix(problem.classify)
    with page.scope(context):
        shares = {label: page.value(share(classes, label)) for label in decision.claim.chances}
        if shares:
            _compare(page, classes, shares, decision.claim.chances)
        page.section("result", sentence("page.result"))
        _conclude(page, classes, decision.claim, [label for label in shares if shares[label]])
        for answer in (chosen_class, class_probability):
            page.report(answer(page.context, decision), Data(problem, Context()))
    if shares:
        _plot(page, classes, [label for label in shares if shares[label]])


def _stated_point(classes: Classes) -> tuple[Relation, ...]:
    return tuple(equal(name, numeral(value, decimals=True)) for name, value in _point(classes).items())


def _compare(page: Page, classes: Classes, shares: Mapping[Fraction, Value], chances: Mapping[Fraction, Value]) -> None:
    ranking = sorted(chances, key=lambda label: -v.real(chances[label]))
    shown = sorted(ranking[:MAX_CLASSES])
    densities = {label: page.value(density(classes, label)) if shares[label] else Fraction(0) for label in shown}
    page.section("class", sentence("classes.new_point"))
    page.say("classes.put_in", point=_stated_point(classes))
    if len(ranking) > MAX_CLASSES:
        page.say("classes.best_classes", shown=MAX_CLASSES)
    columns = [shares, densities, chances] if observed(classes, ranking[0]) else [chances]
    posterior = classes.probability(equal(classes.name, classes.k), given=classes.new_point)
    header = [classes.share(classes.k), classes.conditional(classes.k), posterior]
    rows = [(number(label), *(rounded(column[label]) for column in columns)) for label in shown]
    page.table((classes.k, *header[-len(columns) :]), rows)


def _conclude(page: Page, classes: Classes, decision: Decision, possible: list[Fraction]) -> None:
    if reason := decision.choice.reason:
        page.say(reason.key, **reason.slots)
    elif decision.best:
        page.say("classes.decision", label=number(decision.best[0]), point=_stated_point(classes))
    else:
        page.say("classes.general")
    for best in decision.best[:1]:
        head, chance = (
            classes.probability(equal(classes.name, number(best)), given=classes.new_point),
            decision.chances[best],
        )
        products = {label: share(classes, label) * density(classes, label) for label in possible}
        page.let(head, products[best] / t.add(*products.values()))
        page.show(stated(head, chance) if classes.is_exact else t.chain(head, "approx", rounded(chance)))


def _point(classes: Classes) -> dict[Name, Value]:
    return {name: classes.problem.classify[name.text] for name in classes.new_point}


def _coordinates(values: list[Value]) -> tuple[float, ...]:
    return tuple(float(x) for value in values for x in (value.entries if isinstance(value, Matrix) else [value]))


def _plot(page: Page, classes: Classes, labels: list[Fraction]) -> None:
    point, data = _point(classes), classes.problem.values
    context = context_of(classes, list(classes.labels)).fix(estimates(classes))
    axes: list[Name] = []
    ranges: list[Range] = []
    for name, value in point.items():
        if isinstance(value, Matrix):
            entries = [Name(name.labelled(str(at)).text) for at in range(1, len(value.entries) + 1)]
            context = context.define(name, t.Array(tuple((entry,) for entry in entries)))
            axes, ranges = axes + entries, ranges + [REALS] * len(entries)
        else:
            axes, ranges = [*axes, name], [*ranges, classes.problem.variables[name.text].range]
    if len(axes) > 2 or len(labels) > MAX_CLASSES:
        return
    titles = {label: equal(classes.name, number(label)) for label in labels}
    curves = tuple(Curve(titles[label], share(classes, label) * density(classes, label)) for label in labels)
    rows = classes.rows if classes.rows and all(name.text in data for name in point) else {}
    clouds = tuple(
        (
            titles[label],
            tuple(_coordinates([data[name.text][row] for name in point]) for row in rows[label][:MAX_POINTS]),
        )
        for label in labels
        if rows
    )
    marks = ((sentence("classes.new_mark"), _coordinates(list(point.values()))),)
    page.plots.append(Plot("classes", tuple(axes), tuple(ranges), curves, marks, context, clouds))
