"""The estimates of each class, in numbers and in the result."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction

from ...derivation import Phrase, sentence
from ...formula.evaluate import evaluate
from ...formula.numerals import rounded, stated
from ...formula.tree import Formula, Listing, Name, Relation, chain, equal, free_names, number
from ...formula.values import Undefined, Value, flattened
from ...narrate.page import Page
from ..categorical.counts import exact_and_rounded
from .labels import Classes, hat, of_class
from .stage import Stage

MAX_CLASSES = 12  # that are listed
MAX_ENTRIES = 36  # of a vector or matrix that is shown
MAX_DENOMINATOR = 1000
BLANK = "–"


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
    closed = {name: r.formula for name in own if (r := general.result(name)).status == "closed" and r.formula}
    scalars = [name for name in own if not classes.problem.variables[name.text].shape]
    if not scalars:
        if arrays := _numbers(classes, own, values):
            sizes = (equal(of_class(classes.size, c), len(rows)) for c, rows in (classes.rows or {}).items())
            page.say("classes.apply_arrays", sizes=tuple(sizes)[:MAX_CLASSES])
            _show(page, arrays, exact=len(closed) == len(own))
        return
    used = free_names(Listing(tuple(closed.values())))
    variables = (variable for text, variable in context.variables.items() if text in used and not variable.shape)
    columns = [classes.size, *(variable.name for variable in variables if variable.role == "statistic")]
    page.say("classes.apply" if len(closed) == len(own) else "classes.apply_numerically")
    if len(classes.labels) > MAX_CLASSES:
        page.say("classes.first_classes", shown=MAX_CLASSES)
    rows = []
    for label in classes.labels[:MAX_CLASSES]:
        data = context.fix({**known, **classes.values(label, None)})
        cells: dict[Name, Phrase] = dict.fromkeys((*columns, *map(hat, scalars)), BLANK)
        with suppress(Undefined):
            for column in columns:
                cells[column] = rounded(evaluate(column, data))
        for name in scalars:
            if (value := values.get(of_class(name, label).text)) is not None:
                cells[hat(name)] = exact_and_rounded(value) if name in closed else rounded(value)
        rows.append((number(label), *cells.values()))
    page.table((k, *(of_class(name, k) for name in (*columns, *map(hat, scalars)))), rows)


def _numbers(classes: Classes, names: list[Name], values: Mapping[str, Value]) -> dict[Name, Value]:
    """The estimates that the data fix and that are small enough to show."""
    labels = classes.labels[:MAX_CLASSES]
    each = (of_class(name, c) for name in names for c in (labels if name in classes.per_class else [None]))
    found = {hat(name): values[name.text] for name in each if name.text in values}
    return {head: value for head, value in found.items() if len(flattened(value)) <= MAX_ENTRIES}


def _show(page: Page, numbers: Mapping[Name, Value], exact: bool) -> None:
    with page.scope(page.context.fix({head.text: value for head, value in numbers.items()})):
        page.show(*(shown(head, value, exact) for head, value in numbers.items()))


def shown(head: Formula, value: Value, exact: bool) -> Relation:
    """A fraction helps only for a single number, and only if it is short."""
    if exact and type(value) is Fraction and value.denominator <= MAX_DENOMINATOR:
        return stated(head, value)
    last = stated(head, value) if exact else chain(head, "approx", rounded(value))
    return chain(head, last.signs[-1], last.sides[-1])


def summarise(
    page: Page, classes: Classes, values: Mapping[str, Value], abbreviations: Mapping[Formula, Formula]
) -> None:
    """All the estimates, for the result: in numbers where the data give them, and otherwise as formulas."""
    page.section("result", sentence("page.result"))
    results = {name: page.results[f"mle.{name.text}"] for name in classes.problem.parameters}
    numbers = {name: found for name in results if (found := _numbers(classes, [name], values))}
    failed = {name: (r.status, r.reason) for name, r in results.items() if r.status not in ("closed", "numeric")}
    for status, reason in {repr(failure): failure for failure in failed.values()}.values():
        names = tuple(name for name, failure in failed.items() if failure == (status, reason))
        page.say(f"classes.{status.replace(' ', '_')}", names=names, reason=reason)
    for status in ("closed", "numeric"):
        chosen = [name for name in numbers if (results[name].status == "numeric") == (status == "numeric")]
        if chosen:
            found = {head: value for name in chosen for head, value in numbers[name].items()}
            page.say("classes.estimates", numerically=status == "numeric", several=len(found) > 1)
            _show(page, found, exact=status == "closed")
    general = {name: result for name, result in results.items() if name not in numbers and name not in failed}
    if closed := {name: r.formula for name, r in general.items() if r.status == "closed" and r.formula}:
        conditions = dict.fromkeys(condition for name in closed for condition in results[name].conditions)
        page.say("classes.formulas", several=len(closed) > 1, conditions=tuple(conditions))
        page.given(*(equal(classes.estimator(name, formula), formula) for name, formula in closed.items()))
        if used := _used(Listing((*closed.values(), *conditions)), abbreviations):
            page.say("classes.abbreviations")
            page.given(*(equal(head, abbreviations[head]) for head in used))
    if rest := tuple(name for name in general if name not in closed):
        page.say("classes.equations", names=rest)
    if weak := tuple(name for name, result in results.items() if result.maximum in ("local", "unproved")):
        page.say("classes.not_global", names=weak)
    page.paragraph()


def _used(formula: Formula, abbreviations: Mapping[Formula, Formula]) -> list[Formula]:
    heads = [node for node in formula.walk() if node in abbreviations]
    return list(
        dict.fromkeys([*heads, *(inner for head in heads for inner in _used(abbreviations[head], abbreviations))])
    )
