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
    Apply,
    Call,
    Div,
    Fold,
    Formula,
    Index,
    Name,
    Relation,
    call,
    free_names,
    number,
    substitute,
)
from ..formula.values import Value, exact
from .constants import check_size, constant
from .definitions import unused
from .draft import Draft, Equation, everywhere, names_in
from .inequalities import sign_of
from .spelling import figure, quoted, spell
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
        if isinstance(key, Div) and (size := context.values.get(spell(key.denominator))):
            key, value = key.numerator, value * size
        if plain.setdefault(key, value) != value:
            raise ModelError(f"{quoted(line.head)} contradicts an earlier line", line.place)
        places[key] = line.place
    for key in plain:
        if fault := _fault(key, plain, context):
            raise ModelError(fault, places[key])
    return summaries


def size_from_counts(summaries: Mapping[Formula, Value], context: Context) -> dict[str, Value]:
    """Where every value of a finite support is counted, the counts add up to the sample size."""
    for fold in summaries:
        if isinstance(fold, Fold) and _counted(fold) and spell(fold.high) not in context.values:
            counts = _counts(fold, summaries)
            if _cover(fold, counts, context) and (total := sum(counts.values())):
                return {spell(fold.high): total}
    return {}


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
            case Apply(Name("sum" | "count"), (Relation() as event,)):
                return Fold("sum", call("indicator", change(event)), index, number(1), size)
            case Apply(Name("count")):
                raise ModelError(f"write what is counted, as in `count({texts[0]} = 1) = 7`", line.place)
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


def _fault(key: Formula, summaries: Mapping[Formula, Fraction], context: Context) -> str | None:
    """Why no sample from the support has this summary."""
    fold, value = key.numerator if isinstance(key, Div) else key, summaries[key]
    assert isinstance(fold, Fold)
    size = context.values.get(spell(fold.high))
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
    size, counts = context.values.get(spell(fold.high)), _counts(fold, summaries) or {Fraction(0): summaries[fold]}
    if (event := _counted(fold)) and not admits(support := context.variables[event[0]].range, event[1], context):
        return f"{figure(event[1])} is outside the support: the model needs {allowed(support, event[0])}"
    total = sum(counts.values(), Fraction(0))
    if size and (total > size or total < size and event and _cover(fold, counts, context)):
        return f"the counts add up to {figure(total)}, but `{spell(fold.high)}` is {figure(size)}"
    return None
