"""Data as an exercise gives it: `sum(x) = 7; N = 10`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from ..errors import ModelError, Place
from ..formula.context import Context, Range
from ..formula.numerals import numeral
from ..formula.tree import (
    INFINITY,
    Call,
    Div,
    Fold,
    Formula,
    Index,
    Name,
    Relation,
    call,
    free_names,
    mul,
    number,
    substitute,
)
from ..formula.values import Value, exact
from .arithmetic import count
from .constants import check_size, constant
from .definitions import unused
from .draft import Draft, Equation, everywhere, names_in
from .feasibility import contradiction
from .indexing import extents_of
from .inequalities import sign_of
from .spelling import figure, quoted, spell
from .statements import SUMMARIES
from .validation import admits, allowed, value_of


def read_summaries(draft: Draft, context: Context) -> dict[Formula, Value]:
    """Keyed as they were typed. `context` holds the values."""
    summaries: dict[Formula, Value] = {}
    plain: dict[Formula, Fraction] = {}  # with each mean as a sum, where the size is given
    places: dict[Formula, Place] = {}
    for line in draft.summaries:
        check_size(line.body, line.place)
        key, value = _statistic(line, draft), constant(line.body)
        if value is None or INFINITY in line.body.walk():
            raise ModelError(f"{quoted(line.head)} must be given as a number", line.place)
        summaries[key], value = value, exact(value)
        if isinstance(key, Div) and (size := value_of(key.denominator, context)):
            key, value = key.numerator, value * size
        if plain.setdefault(key, value) != value:
            raise ModelError(f"{quoted(line.head)} contradicts an earlier line", line.place)
        places[key] = line.place
    for key in plain:
        if fault := _fault(key, plain, context):
            raise ModelError(fault, places[key])
    if fault := contradiction(plain, context):
        raise ModelError(fault, draft.summaries[-1].place)
    return summaries


def size_from_counts(summaries: Mapping[Formula, Value], context: Context) -> dict[str, Value]:
    """Where every value of a finite support is counted, the counts add up to the sample size."""
    for fold in summaries:
        if isinstance(fold, Fold) and _counted(fold) and isinstance(fold.high, Name) and _size(fold, context) is None:
            counts = _counts(fold, summaries)
            if _cover(fold, counts, context) and (total := sum(counts.values())):
                return {spell(fold.high): total + exact(constant(fold.low)) - 1}
    return {}


def _statistic(line: Equation, draft: Draft) -> Formula:
    indices = names_in(index for node in line.head.walk() if isinstance(node, Index) for index in node.indices)
    for text in (text for text in names_in([line.head]) if text not in indices):
        if text not in draft.roles:
            raise unused(text, draft, line.place)
        if text in draft.lengths and text in draft.values:
            raise ModelError(f"`{text}` has its data already, so leave out {quoted(line.head)}", line.place)
        if text in draft.groups:
            raise ModelError("a summary can stand only for data with one index; give the rows themselves", line.place)
    return folded(line.head, draft, line.place)


def is_summary(node: Formula) -> bool:
    return (
        isinstance(node, Call)
        and node.function in SUMMARIES
        and (len(node.arguments) < 2 or node.function not in ("max", "min"))
    )


def folded(formula: Formula, draft: Draft, place: Place, nested: Mapping[Formula, Name] | None = None) -> Formula:
    """With each `sum(x)`, `mean(x)` and their like as a fold over its sample. `nested` has indices for inner folds."""

    def outside(node: Formula) -> Formula | None:
        return fold(node, {}) if isinstance(node, Call) and is_summary(node) else None

    def fold(summary: Call, renaming: Mapping[Formula, Name]) -> Formula:
        if len(summary.arguments) != 1:
            raise ModelError(f"{quoted(summary)} takes one argument, as in `sum(x)`", place)
        (body,), operator = summary.arguments, summary.function
        own = everywhere(lambda node: number(0) if is_summary(node) else None)(body)
        texts = [text for text in names_in([own]) if text in draft.lengths]
        widest = max((extents_of(text, draft) for text in texts), key=len, default=[])
        fits = all(set(extents_of(text, draft)) <= set(widest) for text in texts)
        if not texts or not fits or any(draft.roles.get(text) in ("parameter", "latent") for text in free_names(body)):
            raise ModelError(f"{quoted(summary)} must be a statistic of one sample's data", place)
        if operator == "count" and not isinstance(body, Relation):
            raise ModelError(f"write what is counted, as in `count({texts[0]} = 1) = 7`", place)
        line = next(
            line for line in draft.lines("sample") if [draft.sizes[i] for i in line.indices][-len(widest) :] == widest
        )
        indices = line.indices[-len(widest) :]
        letters = [renaming.get(index, index) for index in indices]

        def inside(node: Formula) -> Formula | None:
            if isinstance(node, Call) and is_summary(node):
                return fold(node, {} if renaming else nested or {})
            if isinstance(node, Index) and spell(node.base) in draft.lengths:
                written = [
                    [text for text in names_in([index]) if draft.roles.get(text, "index") == "index"]
                    for index in node.indices
                ]
                changes = {Name(text): new for some, new in zip(written[::-1], letters[::-1]) for text in some}
                return substitute(node, changes if len(node.indices) == len(letters) else renaming)
            if isinstance(node, Name) and node.text in draft.lengths:
                its = extents_of(node.text, draft)
                return Index(node, tuple(letters if its == widest else [letters[widest.index(its[0])]]))
            return renaming.get(node)

        result = everywhere(inside)(call("indicator", body) if isinstance(body, Relation) else body)
        for letter, extent in zip(letters[::-1], widest[::-1]):
            assert isinstance(letter, Name)
            result = Fold(
                "sum" if operator in ("mean", "count") else operator, result, letter, extent.first, extent.last
            )
        return result / mul(*(extent.count for extent in widest)) if operator == "mean" else result

    return everywhere(outside)(formula)


def _fault(key: Formula, summaries: Mapping[Formula, Fraction], context: Context) -> str | None:
    """Why no sample from the support has this summary."""
    fold, value = key.numerator if isinstance(key, Div) else key, summaries[key]
    assert isinstance(fold, Fold)
    size = _size(fold, context)
    body = spell(fold.body).replace(f"[{spell(fold.variable)}]", "")
    written = f"`{'mean' if isinstance(key, Div) else fold.operator}({body}) = {figure(value)}`"
    if any(context.variables[text].shape for text in free_names(fold.body) if text in context.variables):
        return "a summary can stand only for scalar data; give the vectors themselves"
    if _is_count(fold):
        return _fault_of_counts(fold, summaries, context)
    if not _in_order(fold, summaries, size):
        return "no sample has these summaries: the mean and the median lie between `min` and `max`"
    if isinstance(fold.body, Index) and fold.operator != "prod":
        text = spell(fold.body.base)
        support = context.variables[text].range
        typical = value if isinstance(key, Div) or fold.operator != "sum" else size and value / size
        whole = support.integer and key is fold and fold.operator != "median"
        if whole and value % 1 or typical is not None and not admits(_interval(support), typical, context):
            return f"no sample{f' of {figure(size)}' if size else ''} with {allowed(support, text)} has {written}"
        squares = summaries.get(replace(fold, body=fold.body**2))
        if fold.operator == "sum" and size and squares is not None and squares < value**2 / size:
            return f"with {written}, `sum({text}^2)` must be at least {figure(value**2 / size)}"
    sign = sign_of(fold.body, context)
    if value < 0 and sign.nonnegative or value > 0 and sign.nonpositive and fold.operator != "prod":
        return f"no sample from the support has {written}"
    return None


def _size(fold: Fold, context: Context) -> Fraction | None:
    return value_of(count(fold.low, fold.high), context)


def _interval(support: Range) -> Range:
    """In which the mean of values from the support lies."""
    if not support.values:
        return replace(support, integer=False)
    ends = [constant(value) for value in support.values]
    if None in ends:
        return Range()
    return Range(numeral(min(map(exact, ends))), numeral(max(map(exact, ends))), True, True)


def _in_order(fold: Fold, summaries: Mapping[Formula, Fraction], size: Fraction | None) -> bool:
    least, median, most, total = (summaries.get(replace(fold, operator=f)) for f in ("min", "median", "max", "sum"))
    mean = total / size if size and total is not None else None
    chains = [[value for value in (least, middle, most) if value is not None] for middle in (median, mean)]
    return all(chain == sorted(chain) for chain in chains)


def _is_count(fold: Fold) -> bool:
    return isinstance(fold.body, Call) and fold.body.function == "indicator"


def _counted(fold: Fold) -> tuple[str, Fraction] | None:
    """The `x` and the 1 of `count(x = 1)`."""
    match fold.body:
        case Call("indicator", (Relation((Index(Name(text)), value), ("=",)),)) if constant(value) is not None:
            return text, exact(constant(value))
    return None


def _counts(fold: Fold, summaries: Mapping[Formula, Value]) -> dict[Fraction, Fraction]:
    """Of each value of the same name."""
    found = [(_counted(key), count) for key, count in summaries.items() if isinstance(key, Fold)]
    return {event[1]: count for event, count in found if event and event[0] == (_counted(fold) or [""])[0]}


def _cover(fold: Fold, counts: Mapping[Fraction, Fraction], context: Context) -> bool:
    support = context.variables[(_counted(fold) or [""])[0]].range
    low, high = value_of(support.low, context), value_of(support.high, context)
    size = high - low + 1 if support.integer and low is not None and high is not None else len(support.values)
    return len(counts) == size


def _fault_of_counts(fold: Fold, summaries: Mapping[Formula, Fraction], context: Context) -> str | None:
    if summaries[fold] % 1 or summaries[fold] < 0:
        return "a count is a whole number, at least 0"
    size, counts = _size(fold, context), _counts(fold, summaries) or {Fraction(0): summaries[fold]}
    if (event := _counted(fold)) and not admits(support := context.variables[event[0]].range, event[1], context):
        return f"{figure(event[1])} is outside the support: the model needs {allowed(support, event[0])}"
    total = sum(counts.values(), Fraction(0))
    if size and (total > size or total < size and event and _cover(fold, counts, context)):
        return f"the counts add up to {figure(total)}, but `{spell(count(fold.low, fold.high))}` is {figure(size)}"
    return None
