"""The small edits of a formula: the slips that people make, undone."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ..meaning.shapes import is_identity
from ..names import contains, name_of, size

ONE, TWO = t.number(1), t.number(2)
Rule = Callable[[Formula], Iterator[Formula]]


@frozen
class Edit:
    """`kind` is sign, factor, exponent, order, drop, offset or symbol; or a `term` or an `omitted` factor is put in."""

    kind: str
    formula: Formula


def edits(formula: Formula, other: Formula) -> Iterator[Edit]:
    """The likeliest slips come first. `other` is the side that it should equal, from which symbols are borrowed."""
    if isinstance(formula, t.Relation):
        for place, side in enumerate(formula.sides):
            yield from (Edit(e.kind, _with_child(formula, place, e.formula)) for e in edits(side, other))
        return
    symbols = list(dict.fromkeys(_symbols(t.Listing((other, formula)))))[:14]
    counts = [name for name in symbols if isinstance(name, Name) and name.text in ("n", "N", "m")][:1]
    sums = [node for node in other.walk() if isinstance(node, t.Add) and size(node) <= 5][:6]
    rules: list[tuple[str, Rule]] = [
        ("sign", _signs),
        ("factor", _numbers),
        ("exponent", _exponents),
        ("drop", _drops),
        ("factor", lambda node: _scalings(node, counts)),
        ("order", _orders),
        ("offset", lambda node: _offsets(node, sums)),
    ]
    seen = {formula}
    found = (Edit(kind, new) for kind, rule in rules for new in _anywhere(t.Add((formula,)), rule))
    for edit in (*found, *_substitutions(formula, symbols), *_omissions(formula, other, symbols)):
        if (new := _tidied(edit.formula)) not in seen and (edit.kind != "symbol" or not _cancels_itself(new)):
            seen.add(new)
            yield Edit(edit.kind, new)


def _cancels_itself(formula: Formula) -> bool:
    """`a - a` wipes out a whole term and `a/a` a whole factor, which is no small edit."""
    for node in formula.walk():
        match node:
            case t.Add((first, t.Neg(second))) if first == second:
                return True
            case t.Div(t.Mul(above), t.Mul(below)) if any(size(factor) > 2 and factor in below for factor in above):
                return True
    return False


def _anywhere(node: Formula, rule: Rule) -> Iterator[Formula]:
    """The formula with the rule applied at one place. The bounds of sums and the names in calls stay as they are."""
    yield from rule(node)
    if isinstance(node, t.Index | t.Relation) or (isinstance(node, t.Apply) and node.given and len(node.arguments) > 1):
        return
    fixed = [node.function] if isinstance(node, t.Apply) else [node.variable] if isinstance(node, t.BINDERS) else []
    by = node.variables if isinstance(node, t.Derivative) else ()
    for place, child in enumerate(node.children()):
        if not any(child is part for part in (*fixed, *by)):
            yield from (_with_child(node, place, new) for new in _anywhere(child, rule))


def _with_child(node: Formula, place: int, new: Formula) -> Formula:
    children = iter([new if k == place else child for k, child in enumerate(node.children())])
    return _tidied(node.map(lambda _: next(children)))


def _tidied(node: Formula) -> Formula:
    match node:
        case t.Mul((t.Number(value=1), *others)) if others:
            return _tidied(t.Mul(tuple(others)))
        case t.Add((only,)) | t.Mul((only,)) | t.Neg(t.Neg(only)) | t.Pow(only, t.Number(value=1)):
            return _tidied(only)
    return node


def _negated(node: Formula) -> Formula:
    return node.body if isinstance(node, t.Neg) else t.Neg(node)


def _signs(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Add(terms):
            yield from (_tidied(_with_child(node, k, _negated(term))) for k, term in enumerate(terms))
        case t.Call("exp", (inside,)) if not isinstance(inside, t.Add):
            yield t.call("exp", _negated(inside))
        case t.Pow(base, exponent) if not isinstance(exponent, t.Add):
            yield _tidied(t.Pow(base, _negated(exponent)))
        case t.Neg(body):
            yield body
        case t.Array():
            yield from (_with_child(node, k, _negated(entry)) for k, entry in enumerate(node.children()))


def _numbers(node: Formula) -> Iterator[Formula]:
    if isinstance(node, t.Number) and node.value and not node.decimals:
        values = (node.value + 1, node.value - 1, node.value * 2, node.value / 2)
        yield from (t.number(value) for value in values if value and value.denominator == 1)
    elif isinstance(node, t.Mul) and isinstance(node.factors[0], t.Number):
        yield t.mul(*node.factors[1:])
    elif isinstance(node, t.Number) and node.value == Fraction(1, 2):
        yield from (ONE, TWO)


def _exponents(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Pow(base, exponent):
            yield from (base, *([t.Transpose(base)] if exponent == TWO else []))
        case t.Transpose(body) | t.Call("sqrt", (body,)):
            yield body
        case Name() | t.Index() | t.Add((_, _, *_)):
            yield from (node**2, node**-1, t.call("sqrt", node))
            if (name := name_of(node)) and (name.bold or name.text[0].isupper()):
                yield t.Transpose(node)


def _drops(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Add(parts) | t.Mul(parts) if len(parts) > 1:
            yield from (_tidied(type(node)(parts[:k] + parts[k + 1 :])) for k in range(len(parts)))
        case t.Div(numerator, denominator):
            yield from (numerator, t.Div(ONE, denominator))
        case t.Call("log" | "exp" | "factorial" | "gamma", (inside,)):
            yield inside
        case t.Apply(Name(text)) if text.startswith("inverse:"):
            yield replace(node, function=Name(text.removeprefix("inverse:")))


def _scalings(node: Formula, counts: Sequence[Formula]) -> Iterator[Formula]:
    match node:
        case t.Add(terms):
            for k, term in enumerate(terms):
                sign, body = (t.Neg, term.body) if isinstance(term, t.Neg) else (_tidied, term)
                for factor in (TWO, *counts):
                    yield from (_tidied(_with_child(node, k, sign(new))) for new in (factor * body, body / factor))
        case t.Call("exp" | "log" | "sqrt" as function, (inside,)) if not isinstance(inside, t.Add):
            yield from (t.call(function, new) for new in (TWO * inside, inside / 2))


def _orders(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Div(numerator, denominator):
            yield replace(node, numerator=denominator, denominator=numerator)
        case t.Mul(factors):
            for k in range(1, len(factors)):
                if any(name.text[:1].isupper() or name.bold for name in factors[k].walk() if isinstance(name, Name)):
                    yield t.Mul((*factors[: k - 1], factors[k], factors[k - 1], *factors[k + 1 :]))
        case t.Add((*others, t.Mul((first, *rest)))) if others:  # a bracket closed too late
            yield t.Mul((t.Add((*others, first)), *rest))


def _offsets(node: Formula, sums: Sequence[t.Add]) -> Iterator[Formula]:
    if isinstance(node, Name | t.Index):
        yield from (whole for whole in sums if node in whole.walk())
    if isinstance(node, t.Pow) or (isinstance(node, t.Call) and node.function in ("gamma", "factorial")):
        place, inside = list(enumerate(node.children()))[-1]
        if not isinstance(inside.body if isinstance(inside, t.Neg) else inside, t.Number):
            yield from (_with_child(node, place, new) for new in (inside - 1, inside + 1))
    if isinstance(node, t.Div) and isinstance(node.denominator, Name):
        yield from (replace(node, denominator=new) for new in (node.denominator - 1, node.denominator + 1))


def _omissions(formula: Formula, other: Formula, symbols: Sequence[Formula]) -> Iterator[Edit]:
    """A term or a factor that was left behind, such as the cross term of a square or the inner derivative."""
    sums = [node for node in other.walk() if isinstance(node, t.Add)][:3]
    terms = [term for total in sums for term in total.terms if size(term) > 2]
    if not contains(formula, t.Fold, t.Moment, t.Transpose, t.Call) and len(symbols) == 2:
        terms += [sign(t.mul(2, *symbols)) for sign in (_tidied, t.Neg)]
    for term in list(dict.fromkeys(terms))[:12]:
        yield Edit("term", term if formula == t.number(0) else t.add(formula, term))
    factors = [factor for node in other.walk() if isinstance(node, t.Mul) for factor in node.factors]
    factors = list(dict.fromkeys([*symbols[:8], *(f for f in factors if 2 < size(f) < 12)]))[:12]

    def scaled(node: Formula) -> Iterator[Formula]:
        if isinstance(node, t.Mul | t.Div | t.Call) or (isinstance(node, t.Add) and len(node.terms) > 1):
            for factor in factors:
                yield from (t.mul(factor, node), t.mul(node, factor), node / factor)

    def shifted(node: Formula) -> Iterator[Formula]:
        if isinstance(node, t.Add) and node is not formula and size(node) < 8:
            yield from (new for symbol in symbols[:6] for new in (node + symbol, node - symbol))

    yield from (Edit("omitted", new) for new in islice(_anywhere(formula, scaled), 200))
    yield from (Edit("term", new) for new in islice(_anywhere(formula, shifted), 60))


def _symbols(node: Formula) -> Iterator[Formula]:
    if is_identity(node):
        return
    if isinstance(node, Name | t.Index) or (isinstance(node, t.Call) and node.function == "beta"):
        yield node
    if not isinstance(node, Name | t.Index):
        skipped = node.variable if isinstance(node, t.Fold) else node.function if isinstance(node, t.Apply) else None
        for child in node.children():
            yield from _symbols(child) if child is not skipped else ()


def _substitutions(formula: Formula, symbols: Sequence[Formula]) -> Iterator[Edit]:
    """One symbol for another, at one place or throughout."""

    def swaps(node: Formula) -> Iterator[Formula]:
        if isinstance(node, Name | t.Index) or node == ONE:
            yield from (symbol for symbol in symbols if not isinstance(symbol, t.Call))
        elif isinstance(node, t.Apply) and node.function == Name("B"):
            yield from (symbol for symbol in symbols if isinstance(symbol, t.Call))

    yield from (Edit("symbol", new) for new in _anywhere(formula, swaps))
    for old in dict.fromkeys(_symbols(formula)):
        yield from (Edit("symbol", t.substitute(formula, {old: new})) for new in symbols if type(new) is type(old))
