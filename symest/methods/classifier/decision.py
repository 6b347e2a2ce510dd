"""The class of the new observation, with its probability."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ...derivation import Curve, Plot, Result, Sentence, Status, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import REALS, Range
from ...formula.numerals import numeral, rounded, stated
from ...formula.tree import Name, equal, number
from ...formula.values import Matrix, Undefined, Value, plain
from ...narrate.page import Page
from .fitted import context_of, density, estimates, observed, share
from .labels import Classes
from .table import MAX_CLASSES

TIE = 1e-40  # a smaller relative difference is rounding
DOUBT = 1e-8  # and this is, if an estimate was found numerically
MAX_POINTS = 500  # of one class, in the plot


def decide(page: Page, classes: Classes, values: Mapping[str, Value]) -> None:
    problem = classes.problem
    context = context_of(classes, list(classes.labels)).fix(estimates(classes, values))
    with page.scope(context.fix(problem.classify)):
        try:
            shares = {label: page.value(share(classes, label)) for label in classes.labels}
            densities = {c: page.value(density(classes, c)) if p else Fraction(0) for c, p in shares.items()}
        except Undefined:
            shares = {}
        if not shares:
            return _unclassified(page, classes)
        _compare(page, classes, shares, densities, TIE if classes.is_exact(page) else DOUBT)
    return _plot(page, classes, [label for label in shares if shares[label]], values)


def _unclassified(page: Page, classes: Classes) -> None:
    statuses = {page.results[f"mle.{name.text}"].status for name in classes.problem.parameters}
    if classes.problem.has_data and statuses - {"closed", "numeric"}:
        return _conclude(page, "none" if "none" in statuses else "undecided", sentence("classes.no_fit"))
    page.section("result", sentence("page.result"))
    return page.say("classes.general")


def _compare(
    page: Page, classes: Classes, shares: dict[Fraction, Value], densities: dict[Fraction, Value], tolerance: float
) -> None:
    point = tuple(equal(name, numeral(value, decimals=True)) for name, value in _point(classes).items())
    names = tuple(_point(classes))
    joints = {label: v.times(shares[label], densities[label]) for label in classes.labels}
    total = v.total(joints.values())
    page.section("class", sentence("classes.new_point"))
    if total == 0:
        return _conclude(page, "none", sentence("classes.impossible"))
    chances = {label: v.over(joint, total) for label, joint in joints.items()}
    ranking = sorted(chances, key=lambda label: -v.real(chances[label]))
    best, event = ranking[0], equal(classes.name, classes.k)
    page.say("classes.put_in", point=point)
    if len(ranking) > MAX_CLASSES:
        page.say("classes.best_classes", shown=MAX_CLASSES)
    columns = [shares, densities, chances] if observed(classes, best) else [chances]
    header = [classes.share(classes.k), classes.conditional(classes.k), classes.probability(event, given=names)]
    rows = [(number(label), *(rounded(column[label]) for column in columns)) for label in sorted(ranking[:MAX_CLASSES])]
    page.table((classes.k, *header[-len(columns) :]), rows)

    exact = tolerance == TIE and all(type(chance) is Fraction for chance in chances.values())
    level = [c for c in ranking if v.real(v.minus(chances[best], chances[c])) <= (0 if exact else tolerance)]
    if tolerance == DOUBT and any(joints[label] != joints[best] for label in level):
        return _conclude(page, "undecided", sentence("classes.too_close", labels=tuple(map(number, level))))
    head = classes.probability(equal(classes.name, number(best)), given=names)
    products = {label: share(classes, label) * density(classes, label) for label in classes.labels if shares[label]}
    page.let(head, products[best] / t.add(*products.values()))
    page.results["class_probability"] = replace(page.results["class_probability"], value=plain(chances[best]))
    page.section("result", sentence("page.result"))
    if len(level) > 1:
        reason = sentence("classes.tie", labels=tuple(map(number, sorted(level))), point=point)
        page.results["class"] = Result("not unique", reason=reason)
        page.say(reason.key, **reason.slots)
    else:
        page.results["class"] = replace(
            page.results["class"], value=int(best) if best.denominator == 1 else float(best)
        )
        page.say("classes.decision", label=number(best), point=point)
    return page.show(
        stated(head, chances[best]) if tolerance == TIE else t.chain(head, "approx", rounded(chances[best]))
    )


def _conclude(page: Page, status: Status, reason: Sentence) -> None:
    page.results["class"] = page.results["class_probability"] = Result(status, reason=reason)
    page.section("result", sentence("page.result"))
    page.say(reason.key, **reason.slots)


def _point(classes: Classes) -> dict[Name, Value]:
    return {name: classes.problem.classify[name.text] for name in classes.new_point}


def _coordinates(values: list[Value]) -> tuple[float, ...]:
    return tuple(float(x) for value in values for x in (value.entries if isinstance(value, Matrix) else [value]))


def _plot(page: Page, classes: Classes, labels: list[Fraction], values: Mapping[str, Value]) -> None:
    point, data = _point(classes), classes.problem.values
    context = context_of(classes, list(classes.labels)).fix(estimates(classes, values))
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
