"""Data as an exercise gives it: `sum(x) = 7; N = 10`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ..errors import ModelError, Place
from ..formula.context import Context, Range
from ..formula.tree import Apply, Div, Fold, Formula, Index, Name, number, substitute
from ..formula.values import Value
from .constants import check_size, constant
from .definitions import unused
from .draft import Draft, Equation, everywhere, names_in
from .inequalities import sign_of
from .spelling import figure, quoted, spell
from .validation import admits, allowed


def read_summaries(draft: Draft, context: Context) -> dict[Formula, Value]:
    """`context` holds the values."""
    summaries: dict[Formula, Value] = {}
    places: dict[Formula, Place] = {}
    for line in draft.summaries:
        check_size(line.body, line.place)
        key, value = _statistic(line, draft), constant(line.body)
        if value is None:
            raise ModelError(f"{quoted(line.head)} must be given as a number", line.place)
        if isinstance(key, Div) and (size := context.values.get(spell(key.denominator))):
            key, value = key.numerator, value * size
        if summaries.setdefault(key, value) != value:
            raise ModelError(f"{quoted(line.head)} contradicts an earlier line", line.place)
        places[key] = line.place
    for key in summaries:
        _check(key, summaries, context, places[key])
    return summaries


def _statistic(line: Equation, draft: Draft) -> Formula:
    inside = [argument for node in line.head.walk() if isinstance(node, Apply) for argument in node.arguments]
    heads = [spell(node.function) for node in line.head.walk() if isinstance(node, Apply)]
    indices = names_in(node.indices[0] for node in line.head.walk() if isinstance(node, Index))
    texts = [text for text in names_in(inside) if text not in (*heads, *indices)]
    for text in texts:
        if text not in draft.roles:
            raise unused(text, draft, line.place)
        if text in draft.lengths and text in draft.values:
            raise ModelError(f"`{text}` has its data already, so leave out {quoted(line.head)}", line.place)
    sizes = {draft.lengths[text] for text in texts if text in draft.lengths}
    if len(sizes) != 1 or any(draft.roles[text] in ("parameter", "latent") for text in texts):
        raise ModelError(f"{quoted(line.head)} must be a statistic of one sample's data", line.place)
    size = sizes.pop()
    index = next(line.index for line in draft.lines("sample") if line.index and draft.sizes[line.index] == size)
    assert isinstance(index, Name)

    def rule(node: Formula) -> Formula | None:
        match node:
            case Apply(Name(operator), (body,)):
                fold = Fold(operator.replace("mean", "sum"), change(body), index, number(1), size)
                return fold / size if operator == "mean" else fold
            case Apply():
                raise ModelError(f"{quoted(node)} takes one argument, as in `sum(x)`", line.place)
            case Index(base, (written,)):
                return Index(base, (substitute(written, dict.fromkeys(map(Name, indices), index)),))
            case Name(text) if text in draft.lengths:
                return node[index]
        return None

    change = everywhere(rule)
    return change(line.head)


def _check_order(fold: Fold, summaries: Mapping[Formula, Value], size: Value | None, place: Place) -> None:
    """The minimum is at most the mean and the median, and they are at most the maximum."""
    least, middle, most, total = (
        summaries.get(replace(fold, operator=word)) for word in ("min", "median", "max", "sum")
    )
    mean = total / size if size and total is not None else None
    for chain in ((least, middle, most), (least, mean, most)):
        if (given := [value for value in chain if value is not None]) != sorted(given):
            raise ModelError(
                "no sample has these summaries: the mean and the median lie between `min` and `max`", place
            )


def _check(key: Formula, summaries: Mapping[Formula, Value], context: Context, place: Place) -> None:
    """Refuses a summary that no sample from the support has."""
    fold, value = key.numerator if isinstance(key, Div) else key, summaries[key]
    assert isinstance(fold, Fold)
    size = Fraction(1) if isinstance(key, Div) else context.values.get(spell(fold.high))
    body = spell(fold.body).replace(f"[{spell(fold.variable)}]", "")
    written = f"`{'mean' if isinstance(key, Div) else fold.operator}({body}) = {figure(value)}`"
    _check_order(fold, summaries, context.values.get(spell(fold.high)), place)
    if isinstance(fold.body, Index) and fold.operator != "prod":
        text = spell(fold.body.base)
        if context.variables[text].shape:
            raise ModelError("a summary can stand only for scalar data; give the vectors themselves", place)
        support = context.variables[text].range
        ends = sorted(support.values, key=lambda end: constant(end) or 0)
        interval = Range(ends[0], ends[-1], True, True) if ends else replace(support, integer=False)
        typical = value if fold.operator != "sum" else size and value / size
        whole = support.integer and key is fold and fold.operator != "median"
        if whole and value % 1 or typical is not None and not admits(interval, typical, context):
            count = f" of {figure(size)}" if size and key is fold else ""
            raise ModelError(f"no sample{count} with {allowed(support, text)} has {written}", place)
        squares = replace(fold, body=fold.body**2)
        least = size and value**2 / size
        if key is fold and fold.operator == "sum" and least and summaries.get(squares, least) < least:
            raise ModelError(f"with {written}, `sum({text}^2)` must be at least {figure(least)}", place)
    if (
        value < 0
        and sign_of(fold.body, context).nonnegative
        or value > 0
        and fold.operator == "sum"
        and sign_of(fold.body, context).nonpositive
    ):
        raise ModelError(f"no sample from the support has {written}", place)
