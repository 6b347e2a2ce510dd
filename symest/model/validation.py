"""Checks the data against the supports, and the given values against their ranges."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from ..errors import ModelError, Place
from ..formula.context import Context, Range, Variable
from ..formula.evaluate import evaluate
from ..formula.matrices import is_positive_definite, is_positive_semidefinite
from ..formula.numerals import numeral
from ..formula.tree import Fold, Formula, Index, Name, free_names, number
from ..formula.values import Matrix, Undefined, Value, Vectors, compare
from .draft import Draft
from .inequalities import Link, decide, links
from .literals import columns, extremes
from .problem import Distribution
from .spelling import figure, listed, nearest, quoted, spell


def value_of(formula: Formula | None, context: Context) -> Value | None:
    """None unless the given values fix it."""
    if formula is None or not free_names(formula) <= context.values.keys():
        return None
    try:
        return evaluate(formula, context)
    except Undefined:
        return None


def admits(range: Range, entry: Value, context: Context) -> bool:
    """As far as the given values tell."""
    if range.values:
        choices = [value_of(value, context) for value in range.values]
        return any(choice is None or compare(choice, entry) == 0 for choice in choices)
    ends = ((range.low, range.low_closed, 1), (range.high, range.high_closed, -1))
    for end, closed, inward in ends:
        if (bound := value_of(end, context)) is not None and compare(entry, bound) * inward < (not closed):
            return False
    return not range.integer or entry % 1 == 0


def allowed(range: Range, text: str) -> str:
    relation = range.relation(Name(text))
    if not relation:
        return f"a whole number for `{text}`"
    return quoted(relation) + " (whole numbers)" * range.integer


def check_values(draft: Draft, context: Context) -> None:
    for text in draft.values:
        variable = context.variables[text]
        check_value(variable, context.values[text], context, draft.where(text), text in _state_noises(draft))
    for line in draft.lines("sample"):
        size = value_of(draft.lengths[line.texts[0]].count, context)
        if not draft.lines("start") and size is not None and size <= line.lag:
            cause = f"the chain is conditioned on its start, so `{line.texts[0]}` needs at least {line.lag + 1} values"
            raise ModelError(cause, draft.where(line.texts[0]))
    data = [text for text in draft.lengths if draft.roles[text] != "latent"]
    summarised = {text for line in draft.summaries for text in free_names(line.head)}
    given = [text for text in data if text in context.values or text in summarised]
    observed = [text for text in given if draft.roles[text] == "observed"]
    if observed and (missing := [text for text in data if text not in given]):
        advice = f"give it as `{missing[0]} = […]`"
        used = {text for line in draft.declarations for f in line.formulas for text in free_names(f) - {*line.texts}}
        if missing[0] in draft.distributed and missing[0] in used:
            advice += f", or if it is hidden, add `latent {missing[0]}`"
        elif meant := nearest(missing[0], set(draft.named("parameter", "known")) - set(draft.distributed)):
            advice = f"if this is a prior, did you mean `{meant}`?" if missing[0] in draft.distributed else advice
        raise ModelError(f"{listed(observed)} has data, but `{missing[0]}` has none; {advice}", draft.where(missing[0]))


def _state_noises(draft: Draft) -> set[str]:
    """The covariances that only a latent chain has. They may be singular, since nothing divides by them."""
    covariances = [(spell(line.arguments["covariance"]), line) for line in draft.laws if "covariance" in line.arguments]
    chains = {text for line in draft.lines("start") for text in line.texts}
    return {text for text, _ in covariances} - {text for text, line in covariances if line.texts[0] not in chains}


def check_value(variable: Variable, value: Value, context: Context, place: Place, singular: bool = False) -> None:
    text = variable.name.text
    if (outside := _first_outside(variable.range, value, context)) is not None:
        position, entry = outside
        if position and variable.origin:
            position += int(value_of(variable.origin[0], context) or 0) - 1
        subject = f"`{text}`" if position is None else f"`{text}[{position}]`"
        subject = f"an entry of `{text}`" if variable.shape or len(variable.length) > 1 else subject
        fault = "outside the support" if variable.role == "observed" else "out of range"
        raise ModelError(
            f"{subject} is {figure(entry)}, which is {fault}: the model needs {allowed(variable.range, text)}", place
        )
    for item in value if variable.structure and isinstance(value, tuple | Vectors) else (value,):
        if variable.structure == "positive definite" and not (singular and is_positive_semidefinite(item)):
            _check_covariance(Name(text), item, place)
        if variable.structure == "simplex" and sum(item.entries) != 1:
            raise ModelError(f"the probabilities in `{text}` sum to {figure(sum(item.entries))}, not 1", place)


def _first_outside(range: Range, value: Value, context: Context) -> tuple[int | None, Fraction] | None:
    """The extremes, or the distinct entries, tell at once whether there is one to look for."""
    if range == Range():
        return None
    for column in columns(value):
        distinct = range.values or range.integer and column.denominator != 1
        suspects = [Fraction(k, column.denominator) for k in set(column.numerators)] if distinct else extremes(column)
        if not all(admits(range, entry, context) for entry in suspects):
            position, entry = next((k, entry) for k, entry in enumerate(column, 1) if not admits(range, entry, context))
            return None if isinstance(value, Fraction) else position, entry
    return None


def _check_covariance(matrix: Formula, value: Value, place: Place) -> None:
    if isinstance(value, Matrix) and not (value == value.transposed() and is_positive_definite(value)):
        fault = "positive definite" if value == value.transposed() else "symmetric, so not positive definite"
        raise ModelError(f"{quoted(matrix)} is a covariance, but {quoted(numeral(value, True))} is not {fault}", place)


def check_distribution(law: Distribution, context: Context, place: Place, singular: bool = False) -> None:
    """What depends on several values at once: a covariance such as `A + B`, and a bound such as `x[i] <= n[i]`."""
    if (covariance := law.standard.get("covariance")) and not isinstance(covariance, Name):
        value = value_of(covariance, context)
        if not (singular and isinstance(value, Matrix) and is_positive_semidefinite(value)):
            _check_covariance(covariance, value, place)
    if law.family == "Multinomial":
        counts = law.variates[0]
        assert isinstance(counts, Index)
        k, (size,) = Name("#k"), context.variables[spell(counts.base)].shape
        total = Fold("sum", Index(counts, (k,)), k, number(1), size)
        check_link(Link(total, "=", law.arguments["n"]), context, place, "the counts add up to the number of trials")
        return
    for variate, support in zip(law.variates, law.support):
        for link in links(bounds) if not support.values and (bounds := support.relation(variate)) else ():
            if free_names(link.left) and free_names(link.right):
                check_link(link, context, place, f"the support is {quoted(link.relation)}")


def check_link(link: Link, context: Context, place: Place, wish: str) -> None:
    """Of a link that the given values decide, for every observation if it has an index."""
    open_names = free_names(link.relation) - context.values.keys()
    if any(context.variables[text].role != "index" for text in open_names):
        return
    for point in _points(link, [context.variables[text] for text in sorted(open_names)], context):
        sides = [value_of(side, context.fix(point)) for side in (link.left, link.right)]
        if None not in sides and not decide(Link(number(compare(*sides)), link.sign, number(0)), context):
            where = "".join(f" at {text} = {position}" for text, position in point.items())
            raise ModelError(
                f"{wish}, but{where} the values give {figure(sides[0])} {link.sign} {figure(sides[1])}", place
            )


def _points(link: Link, indices: list[Variable], context: Context) -> Iterator[dict[str, Value]]:
    """Each value of the index, unless the extreme difference of the sides, which is quick to find, is in order."""
    if not indices:
        yield {}
        return
    index, *others = indices
    first, last = (value_of(end, context) for end in (index.range.low, index.range.high))
    if first is None or last is None:
        return
    worst = Fold("min" if ">" in link.sign else "max", link.left - link.right, index.name, number(first), number(last))
    gap = value_of(worst, context) if link.sign not in ("=", "!=") else None
    if gap is None or not decide(Link(number(compare(gap, Fraction(0))), link.sign, number(0)), context):
        for position in range(int(first), int(last) + 1):
            point = {index.name.text: Fraction(position)}
            yield from (point | rest for rest in _points(link, others, context.fix(point)))
