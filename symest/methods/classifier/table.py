"""The estimates of each class, in numbers."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ...derivation import Phrase, sentence
from ...formula.evaluate import evaluate
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Listing, Name, Relation, chain, equal, free_names, number
from ...formula.values import Undefined, Value, is_scalar
from ..categorical.frequencies import exact_and_rounded
from ..page import Page
from .labels import Classes, of_class
from .stage import Stage

MAX_CLASSES = 12  # that are listed
MAX_ENTRIES = 36  # of a vector or matrix that is shown


def hat(name: Name) -> Name:
    return name.accented("hat")


def show_estimates(
    page: Page,
    classes: Classes,
    general: Stage,
    own: list[Name],
    known: Mapping[str, Value],
    values: Mapping[str, Value],
) -> None:
    """Each class's size and statistics, and then what the general formulas make of them."""
    k, context = classes.k, general.page.context
    results = {name: general.result(of_class(name, k)) for name in own}
    closed = {name: r.formula for name, r in results.items() if r.status == "closed" and r.formula}
    used = free_names(Listing(tuple(closed.values())))
    statistics = [
        v.name for text, v in context.variables.items() if text in used and v.role == "statistic" and not v.shape
    ]
    columns = [of_class(classes.size, k), *statistics]
    page.say("classes.apply" if len(closed) == len(own) else "classes.apply_numerically")
    if len(classes.labels) > MAX_CLASSES:
        page.say("classes.first_classes", shown=MAX_CLASSES)
    rows, scalars = [], [name for name in own if not classes.problem.variables[name.text].shape]
    for label in classes.labels[:MAX_CLASSES]:
        data, cells = context.fix({**known, **classes.values(label, k)}), dict.fromkeys(columns, "–")
        with suppress(Undefined):
            for column in columns:
                cells[column] = rounded(evaluate(column, data))
        found = {name: values.get(of_class(name, label).text) for name in scalars}
        estimates = [
            "–" if v is None else exact_and_rounded(v) if name in closed else rounded(v) for name, v in found.items()
        ]
        rows.append((number(label), *cells.values(), *estimates))
    page.table((k, *columns, *(hat(of_class(name, k)) for name in scalars)), rows)


def summarise(page: Page, classes: Classes, values: Mapping[str, Value]) -> None:
    """All the estimates, for the result."""
    page.section("result", sentence("page.result"), numbered=False)
    general: list[Phrase] = []
    for name in classes.problem.parameters:
        result = page.results[f"mle.{name.text}"]
        names = (
            [of_class(name, label) for label in classes.labels[:MAX_CLASSES]] if name in classes.per_class else [name]
        )
        shown = {hat(each): values[each.text] for each in names if each.text in values}
        if result.reason and result.status not in ("closed", "numeric"):
            page.say(f"classes.{result.status.replace(' ', '_')}", name=name, reason=result.reason)
        if shown and all(is_scalar(value) or len(value.entries) <= MAX_ENTRIES for value in shown.values()):
            page.say("classes.estimates", name=name, each=name in classes.per_class)
            with page.scope(page.context.fix({head.text: value for head, value in shown.items()})):
                page.show(*(_number(head, value, result.status == "closed") for head, value in shown.items()))
        elif not result.reason:
            general.append(of_class(name, classes.k) if name in classes.per_class else name)
            if result.status == "closed" and result.formula:
                head = hat(general.pop())
                simplex = classes.problem.variables[name.text].structure == "simplex"
                page.say("classes.estimates", name=name, each=name in classes.per_class)
                page.given(equal(head[_entry(result.formula, classes)] if simplex else head, result.formula))
    if general:
        page.say("classes.equations", names=tuple(general))


def _entry(formula: Formula, classes: Classes) -> Formula:
    return next(node.indices[0] for node in formula.walk() if hasattr(node, "indices"))


def _number(head: Name, value: Value, exact: bool) -> Relation:
    return stated(head, value) if exact else chain(head, "approx", rounded(value))
