"""The data and the known values: in a sentence if they are short, and otherwise displayed and abridged."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ...derivation import Sentence, sentence
from ...formula.context import Context
from ...formula.evaluate import evaluate
from ...formula.numerals import numeral, places, rounded
from ...formula.tree import DOTS, Array, Formula, Listing, Name, Relation, chain, number
from ...formula.values import Column, Matrix, Value, is_scalar
from ...model.arithmetic import settle
from ...model.problem import BAYESIAN, Problem
from ...model.spelling import spell
from ...narrate.page import Page

DATA = Name("cal:D")
INLINE, DISPLAYED = 30, 64  # characters of data that fit in a sentence, and in a display
MAX_SHOWN = 6  # rows or columns of a matrix that is written out


def state_data(page: Page, problem: Problem) -> list[Name]:
    """Returns the columns that are too long for a sentence."""
    values, columns, sizes = problem.values, _columns(problem), _sizes(problem)
    _state_provenance(page, problem)
    symbol = DATA if any(goal in BAYESIAN for goal in problem.goals) else None
    listings = [_abridged(values[name.text], INLINE) for name in columns if not problem.variables[name.text].shape]
    short = 0 < len(listings) == len(columns) <= 2 and all(DOTS not in listing.items for listing in listings)
    displayed = [name for name in columns if (problem.summaries or not short) and _fits(values[name.text][0])]
    if problem.summaries:
        summaries = (equation(key, value) for key, value in problem.summaries.items())
        page.say("opening.summaries", summaries=(*sizes, *summaries), symbol=symbol)
    elif short and len(columns) == 1 < len(listings[0].items):
        page.say("opening.data", data=(chain(symbol or columns[0], "=", listings[0]),), sizes=sizes, symbol=None)
    elif short:
        page.say(
            "opening.data",
            data=tuple(_column(*pair, problem) for pair in zip(columns, listings)),
            sizes=sizes,
            symbol=symbol,
        )
    else:
        if symbol:
            page.say("opening.symbol", symbol=symbol)
        if sizes and not displayed:
            page.say("opening.sizes", sizes=sizes)
    for name in problem.named("size"):
        if name.text in problem.inferred:
            page.say("opening.categories", size=equation(name, values[name.text]))
    return displayed


def _state_provenance(page: Page, problem: Problem) -> None:
    source = problem.provenance
    names = {text: variable.name for text, variable in problem.variables.items()}
    columns = tuple(
        sentence("opening.from_column", name=names.get(text, Name(text)), headings=_headings(headings, source.headed))
        for text, headings in source.columns.items()
    )
    if source.file:
        rows, file, sheet = f"{source.rows:,}", source.file, source.sheet
        page.say("opening.file", rows=rows, file=file, sheet=sheet, headed=source.headed, columns=columns)
    for text, coding in source.codings.items():
        codes = (sentence("opening.code", word=word[:60], code=numeral(code)) for word, code in coding.items())
        page.say("opening.coding", name=names.get(text, Name(text)), codes=tuple(codes))


def _headings(headings: Sequence[str], headed: bool) -> tuple[Sentence, ...]:
    return tuple(sentence("opening.heading", heading=heading[:60], headed=headed) for heading in headings)


def display_data(page: Page, problem: Problem, columns: list[Name]) -> None:
    values = problem.values
    for position, name in enumerate(columns):
        listing, size = _abridged(values[name.text], DISPLAYED), problem.variables[name.text].length[0]
        page.say("opening.column", name=name, sizes=() if position else _sizes(problem), single=len(listing.items) == 1)
        first = (*problem.variables[name.text].origin, number(1))[0]
        if len(listing.items) == 1:
            page.given(chain(name if is_single_vector(problem) else name[first], "=", listing.items[0]))
        else:
            page.given(chain(Listing((name[first], DOTS, name[settle((size or 1) + first - 1)])), "=", listing))
    arrays = [name for name in problem.named("known") if name.text in values and not is_scalar(values[name.text])]
    written = [_array(name, values[name.text]) for name in arrays if _fits(values[name.text])]
    for start in range(0, len(written), 3):
        page.say("opening.arrays", again=start > 0, single=len(written) == 1)
        page.given(*written[start : start + 3])


def is_single_vector(problem: Problem) -> bool:
    """As in y = Xw + ε, where the whole sample is one observation."""
    (sample, *others), values = problem.samples, problem.values
    return not others and bool(problem.variables[sample.names[0].text].shape) and values.get(sample.size.text) == 1


def equation(head: Formula, value: Value) -> Relation:
    written = _typed(value)
    return chain(head, "=" if evaluate(written, Context()) == value else "approx", written)


def _sizes(problem: Problem) -> tuple[Relation, ...]:
    unsaid = (*problem.inferred, problem.samples[0].size.text if is_single_vector(problem) else "")
    names = [name for name in problem.named("size") if name.text in problem.values and name.text not in unsaid]
    return tuple(equation(name, problem.values[name.text]) for name in names)


def _columns(problem: Problem) -> list[Name]:
    return [name for name in problem.named("observed", "covariate") if name.text in problem.values]


def _column(name: Name, listing: Listing, problem: Problem) -> Relation:
    first = (*problem.variables[name.text].origin, number(1))[0]
    return chain(name, "=", listing) if len(listing.items) > 1 else chain(name[first], "=", listing.items[0])


def _array(name: Name, value: Value) -> Relation:
    return equation(name, value) if isinstance(value, Matrix) else chain(name, "=", _abridged(value, DISPLAYED))


def _typed(value: Value) -> Formula:
    """As it was typed; a float's long tail is rounded off."""
    if isinstance(value, Matrix):
        return Array(tuple(tuple(map(_typed, row)) for row in value.rows))
    if isinstance(value, Column):  # one group
        return _abridged(value, INLINE)
    short = type(value) is Fraction and (value.denominator < 1000 or places(value) is not None)
    return numeral(value, decimals=True) if short else rounded(value, 6)


def _abridged(values: Sequence[Value], room: int) -> Listing:
    """The first few and the last, if all of them would not fit."""
    items: list[Formula] = []
    for value in values[:room]:
        items.append(_typed(value))
        entries = list(items[-1].children()) if isinstance(value, Matrix) else items[-1:]
        room -= 2 + max(len(spell(entry)) for entry in entries) + 4 * isinstance(value, Matrix)
        if room < 0 and len(items) > 2:
            return Listing((*items[:-2], DOTS, _typed(values[-1])))
    return Listing(tuple(items))


def _fits(value: Value) -> bool:
    return not isinstance(value, Matrix) or max(value.shape) <= MAX_SHOWN
