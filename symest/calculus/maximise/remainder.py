"""Whatever numbers remain go to the argument for scalars, with all else that the function holds named as statistics."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from ...algebra.scalars import has_arrays
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Variable
from ...formula.evaluate import Evaluator
from ...formula.tree import Formula, Name
from ...formula.values import Column, Undefined, Value, exact, integer
from ...kernel.components import subsample
from ...kernel.data import Data
from ...kernel.findings import by_scalar_argument
from ...kernel.maxima import holds_any, rewritten
from ...model.arithmetic import count
from ...rules import NoMatch
from .evaluation import fitted, with_data
from .scalar import Objective
from .scalar import maximise as argue
from .sums import Sums, range_of
from .work import Work


def scalars(work: Work) -> Work:
    page, claim = work.page, work.claim
    if any(each.shape or each.length for each in claim.unknowns):
        raise NoMatch
    work = _in_statistics(work)
    work = _in_columns(_in_entries(fitted(work)))
    claim, values = work.claim, _values(work)
    assumed, imposed = page.context.assumptions, work.data.problem.constraints if work.data else ()
    support = tuple(tie for tie in claim.ties if tie not in imposed and _is_on_data(work, tie))
    own = (each for each in (*assumed, *claim.ties) if each not in support and not _is_unread(work, each))
    page.context = replace(page.context.declare(*claim.unknowns), assumptions=tuple(dict.fromkeys(own)))
    # A column that has its values is data like any other.
    definitions = page.context.definitions
    columns: dict[Formula, Formula] = {
        head: body
        for head, body in definitions.items()
        if isinstance(head, t.Index) and isinstance(values.get(getattr(head.base, "text", "")), Column)
    }
    page.context = replace(page.context, definitions={x: body for x, body in definitions.items() if x not in columns})
    objective = Objective(work.kind, claim.names, work.head, claim.formula, support, values, work.level, work.expected)
    found = argue(page, objective)
    page.context = replace(page.context, assumptions=assumed, definitions={**page.context.definitions, **columns})
    return replace(
        work.with_values(values),
        fact=by_scalar_argument(page.context, work.fact, found.estimates, values, *found.facts),
    )


def _is_on_data(work: Work, tie: t.Relation) -> bool:
    variables = work.page.context.variables
    return any(variables[text].role == "statistic" for text in t.free_names(tie) if text in variables)


def _is_unread(work: Work, assumption: t.Relation) -> bool:
    """A tie as it stood before its data were named, or one on an unknown that is gone."""
    claim, context = work.claim, work.page.context
    declared = (*claim.region, *(claim.density.ties if claim.density else ()))
    imposed = work.data.problem.constraints if work.data else ()
    is_old = assumption in declared and assumption not in (*claim.ties, *imposed)
    return is_old or holds_any(context, [assumption], *claim.estimates)


def _in_statistics(work: Work) -> Work:
    page, claim, sums = work.page, work.claim, Sums(work.workings, work.claim.names)
    formula, ties = sums.named(claim.formula), sums.ties(claim.ties)
    if any(has_arrays(tie, page.context) and sums.holds(tie) for tie in ties):
        raise NoMatch
    own = (
        node
        for node in formula.walk()
        if isinstance(node, t.Transpose | t.Array | t.Identity) or getattr(node, "function", "") in ("det", "tr")
    )
    if any(has_arrays(node, page.context) for node in own if sums.holds(formula)):
        raise NoMatch
    if formula == claim.formula and not sums.new:
        return work
    page.section("statistics", sentence("likelihood.statistics_heading"))
    sums.introduce()
    fact = rewritten(page.context, work.fact, formula, ties if tuple(ties) != claim.ties else ())
    page.say("maximum.in_statistics", support=tuple(tie for tie in ties if tie not in claim.ties))
    return work.restated(fact)


def _in_entries(work: Work) -> Work:
    """An entry of a known vector or matrix is a number, under a name that prints as the entry does."""
    page, names = work.page, dict[Formula, Formula]()
    for node in dict.fromkeys(work.claim.formula.walk()):
        match node:
            case t.Index(Name(text) as array, place) if has_arrays(array, page.context) and not any(
                map(t.free_names, place)
            ):
                names[node] = name = page.fresh(Name(text).labelled(",".join(str(page.value(x)) for x in place)).text)
                page.declare(Variable(name, page.context.variables[text].range, "statistic"))
                page.let(name, node)
    formula = t.substitute(work.claim.formula, names)
    return replace(work, fact=rewritten(page.context, work.fact, formula)) if names else work


def _in_columns(work: Work) -> Work:
    """The sums that remain run over plain sequences: the members of one class, or one column of the weights."""
    page, formula, values = work.page, work.claim.formula, dict[str, Value]()
    folds = [
        node
        for node in formula.walk()
        if isinstance(node, t.Fold) and holds_any(page.context, [node], *work.claim.names)
    ]
    fact = work.fact
    for weight in dict.fromkeys(fold.body.factors[0] for fold in folds if isinstance(fold.body, t.Mul)):
        match weight:
            case t.Call("indicator", (t.Relation((t.Index(), label), ("=",)) as chosen,)) if t.free_names(label):
                own = [fold for fold in folds if fold.body.children()[0] == weight]
                size = next(
                    head for head, body in page.context.definitions.items() if body == replace(own[0], body=weight)
                )
                members = (
                    node
                    for fold in own
                    for node in t.mul(*fold.body.children()[1:]).walk()
                    if isinstance(node, t.Index)
                )
                names = {
                    node.base for node in members if isinstance(node.base, Name) and node.indices == (own[0].variable,)
                }
                subscript = label.text if isinstance(label, Name) else str(page.value(label))
                sequences = {name: page.fresh(name.labelled(subscript).text) for name in sorted(names, key=str)}
                for name, new in sequences.items():
                    page.declare(replace(page.context.variables[name.text], name=new, length=(size,), origin=()))
                    values |= _column(work, new, name[own[0].variable], replace(own[0], where=chosen))
                assert isinstance(size, Name)
                fact = subsample(page.context, fact, chosen, size, sequences)
                page.say(
                    "maximum.subsample",
                    members=tuple(new[own[0].variable] for new in sequences.values()),
                    size=size,
                    chosen=chosen,
                )
    columns: dict[Formula, Formula] = {}
    for fold in folds:
        if any(inner in folds for inner in fold.body.walk()):
            raise NoMatch(sentence("maximum.double_sum", names=work.claim.names))
        for node in _varying(fold.body, fold.variable):
            if node not in columns and (column := _column_name(work, node, fold)):
                columns[node] = column[fold.variable]
                values |= _column(work, column, node, fold)
    if fact is work.fact and all(old == new for old, new in columns.items()):
        return work.with_values(values)
    if any(old != new for old, new in columns.items()):
        fact = rewritten(page.context, fact, t.substitute(fact.claim.formula, columns))
        page.say("maximum.columns", definitions=tuple(t.equal(new, old) for old, new in columns.items() if old != new))
    return work.with_values(values).restated(fact)


def _varying(formula: Formula, row: Name) -> Iterator[Formula]:
    """The members, and the inner sums, that change with the row."""
    if isinstance(formula, t.Index | t.Fold) and row.text in t.free_names(formula):
        yield formula
    if not isinstance(formula, t.Fold):
        yield from (node for child in formula.children() for node in _varying(child, row))


def _column_name(work: Work, node: Formula, rows: t.Fold) -> Name | None:
    """That of the plain sequence which it is; None if it needs no other."""
    page, row = work.page, rows.variable
    if isinstance(node, t.Fold):
        name, old = page.fresh("s", "u", "z"), Variable(row, range_of(node, page.context), "observed")
    elif not (isinstance(node, t.Index) and isinstance(node.base, Name) and row in node.indices):
        return None
    elif others := [x.text if isinstance(x, Name) else str(page.value(x)) for x in node.indices if x != row]:
        name, old = page.fresh(node.base.labelled(",".join(others)).text), page.context.variables[node.base.text]
    else:
        return node.base if page.context.meaning(node) else None
    origin = (rows.low,) * (rows.low != t.number(1))
    page.declare(Variable(name, old.range, old.role, length=(count(rows.low, rows.high),), origin=origin))
    page.let(name[row], node)
    return name


def _column(work: Work, name: Name, member: Formula, rows: t.Fold) -> dict[str, Value]:
    if not work.data:
        return {}
    with with_data(work):
        evaluator, n = Evaluator(work.page.context), rows.variable.text
        try:
            first, last = (integer(evaluator.value(end, {})) for end in (rows.low, rows.high))
            points = ({n: Fraction(k)} for k in range(first, last + 1))
            chosen = (at for at in points if not rows.where or evaluator.holds(rows.where, at))
            return {name.text: Column.of([exact(evaluator.value(member, at)) for at in chosen])}
        except Undefined:
            return {}


def _values(work: Work) -> dict[str, Value]:
    """The data, and what they make of each statistic."""
    if not work.data:
        return {}
    page, claim = work.page, work.claim
    ranges = (end for each in claim.unknowns for end in each.range.formulas)
    texts = (
        t.free_names(t.Listing((claim.formula, *claim.ties, *ranges, *page.context.assumptions)))
        - work.data.values.keys()
    )
    named = [Name(text) for text in sorted(texts) if Name(text) in page.context.definitions]
    with with_data(work):
        data = Data(work.data.problem, page.context)
        found = {name.text: data.value(name) for name in named if not holds_any(page.context, [name], *claim.names)}
    return {**work.data.values, **{text: value for text, value in found.items() if value is not None}}
