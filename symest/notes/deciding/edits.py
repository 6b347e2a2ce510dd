"""The small edits of a formula: the slips that people make, undone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, pairwise, product
from types import UnionType

from ...formula import tree as t
from ...formula.tree import Formula, Name
from ..meaning.densities import family
from ..meaning.shapes import is_identity
from ..names import contains, free, letter, letters, name_of, parts, remembered, shifted, size

COMMON = ("sign", "digit", "lost power", "stray power", "negation")
RARE = (
    *("factor", "lost sum", "operator", "order", "brackets", "transposed", "index", "offset"),
    *("miscopy", "symbol", "stray part", "lost part"),
)
MAX_COPIES = 30
ONE, TWO = t.number(1), t.number(2)
Rule = Callable[[Formula], Iterator[Formula]]


def edits(kind: str, formula: Formula, other: Formula) -> Iterator[Formula]:
    """`kind` is a slip in `costs.TABLE`. `other` is what the formula should equal, from which symbols are borrowed."""
    symbols = list(dict.fromkeys(symbols_in(t.Listing((other, formula)))))[:12]
    counts = [fold.high for fold in parts(t.Fold, other, formula)][:1]
    rules: dict[str, Rule] = {
        "sign": _signs,
        "digit": _numbers,
        "lost power": _lost_powers,
        "stray power": _stray_powers,
        "factor": lambda node: _scalings(node, [count for count in counts if count in symbols]),
        "operator": partial(_operators, {call.function for call in parts(t.Call, other, formula)}),
        "order": _orders,
        "brackets": _brackets,
        "offset": _offsets,
        "index": partial(_indices, letters(*(i for x in parts(t.Index, formula, other) for i in x.indices))[:5]),
        **dict.fromkeys(("transpose", "transposed"), _transposes),
        "lost sum": partial(_sums, list(parts(t.Fold, other)), free(formula)),
        "stray part": _drops,
    }
    if kind == "negation":
        found: Iterable[Formula] = [_negated(formula)]
    elif kind == "miscopy":
        found = _copies(formula, other)
    elif kind == "symbol":
        found = _substitutions(formula, symbols)
    elif kind == "lost part":
        found = _omissions(formula, other, symbols)
    else:
        whole = t.Add((formula,)) if kind == "factor" and not isinstance(formula, t.Add) else formula
        found = chain(_anywhere(whole, rules[kind]), _throughout(formula, rules[kind]) if kind in COMMON else ())
    seen, odd = {formula, *[_negated(formula)] * (kind != "negation")}, []
    for new in map(_tidied, found):
        if new not in seen and is_odd(formula, new):
            odd.append(new)
        elif new not in seen:
            yield new
        seen.add(new)
    yield from odd


def _throughout(formula: Formula, rule: Rule) -> Iterator[Formula]:
    """A sum that stands twice, as in a quadratic form, was copied with its slip."""
    repeated = (part for part, count in Counter(parts(t.Add, formula)).items() if count > 1)
    for part in islice(repeated, 2):
        yield from (t.substitute(formula, {part: new}) for new in _anywhere(part, rule))


def is_odd(formula: Formula, edited: Formula) -> bool:
    """Such an edit may show that a slip is near, but it is not what the author meant."""
    return _oddities(edited) > _oddities(formula)


@remembered
def _oddities(node: Formula) -> int:
    """How often it has what nobody writes: `a - a`, `a/1`, `log a⁻¹`, `p(a | a)`, an empty sum or integral."""
    match node:
        case t.Add((first, t.Neg(second))) | t.Add((t.Neg(first), second)) | t.Div(first, second) if first == second:
            return 1
        case t.Fold(high=t.Neg() | t.Add((t.Neg(), *_))) | t.Transpose(t.Pow(_, t.Number())):
            return 1
        case t.Div(_, t.Number(value=1) | t.Pow(_, t.Neg(t.Number()))) | t.Pow(t.Pow(_, t.Neg(t.Number())), t.Neg()):
            return 1
        case t.Call("log" | "abs" | "det", (t.Pow(_, t.Neg(t.Number(value=1))),)):
            return 1
        case t.Integral(_, _, first, second) | t.At(_, first, second) if first and first == second:
            return 1
        case t.Fold(_, body, index) if index.text not in free(body):
            return 1
        case t.Apply() if len(set(node.children())) < len(node.children()):
            return 1
    return sum(map(_oddities, node.children()))


def _anywhere(node: Formula, rule: Rule) -> Iterator[Formula]:
    """The formula with the rule applied at one place. The bounds of sums and the names in calls stay as they are."""
    yield from rule(node)
    if isinstance(node, t.Index) or (isinstance(node, t.Apply) and node.given and len(node.arguments) > 1):
        return
    fixed = [node.function] if isinstance(node, t.Apply) else [node.variable] if isinstance(node, t.BINDERS) else []
    fixed += [node.low, node.high] if isinstance(node, t.Fold) and rule not in (_numbers, _signs) else []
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
        case t.Pow(only, t.Number(value=1)) | t.Div(only, t.Number(value=1)):
            return _tidied(only)
        case t.Add((only,)) | t.Mul((only,)) | t.Neg(t.Neg(only)) | t.Neg(t.Number(value=0) as only):
            return _tidied(only)
    return node


def _negated(node: Formula) -> Formula:
    return node.body if isinstance(node, t.Neg) else t.Neg(node)


def _signs(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Add(terms):
            places = [*range(1, len(terms)), 0]  # (x + μ)² was meant as (x - μ)², and not as (-x + μ)²
            yield from (_with_child(node, k, _negated(terms[k])) for k in places)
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


def _lost_powers(node: Formula) -> Iterator[Formula]:
    is_gram = isinstance(node, t.Mul) and contains(node, t.Transpose)
    if is_gram or isinstance(node, Name | t.Index | t.Add | t.Moment | t.Apply):
        yield from (node**2, node**-1)
    if isinstance(node, t.Mul) and isinstance(first := node.factors[0], t.Number | t.Div):  # as in Var(3X) = 3 Var(X)
        yield _with_child(node, 0, t.number(first.value**2) if isinstance(first, t.Number) else first**2)
    if is_gram and len(factors := node.children()) > 2:  # after a number, as in σ²(XᵀX)⁻¹
        yield factors[0] * t.Mul(factors[1:]) ** -1


def _stray_powers(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Pow(base, exponent):
            yield from (base, *([t.Transpose(base)] if exponent == TWO else []))
        case t.Call("sqrt", (body,)):
            yield body
        case Name() | t.Add():
            yield t.call("sqrt", node)


def _operators(written: set[str], node: Formula) -> Iterator[Formula]:
    if isinstance(node, Name | t.Index | t.Add | t.Div | t.Neg | t.Mul | t.Call | t.Fold):
        yield from (t.call(function, node) for function in ("log", "exp", "sqrt") if function in written)
    match node:
        case t.Fold("sum" | "prod" as operator):
            yield replace(node, operator="sum" if operator == "prod" else "prod")
        case t.Call("min" | "max" as end):
            yield replace(node, function="min" if end == "max" else "max")
        case t.Call("log" | "exp" | "factorial" | "gamma", (inside,)):
            yield inside
        case t.Apply(Name(text)) if text.startswith("inverse:"):
            yield replace(node, function=Name(text.removeprefix("inverse:")))
        case t.Apply(_, arguments, given):
            yield t.call("log", node)
            yield from [replace(node, arguments=given, given=arguments)] * (bool(given) and not family(node))
        case t.Mul((*first, t.Add() | t.Fold() | t.Mul() as last)) if first:
            yield t.mul(*first) + last


def _drops(node: Formula) -> Iterator[Formula]:
    match node:
        case t.Add(each) | t.Mul(each) if len(each) > 1:
            yield from (_tidied(type(node)(each[:k] + each[k + 1 :])) for k in range(len(each)))
        case t.Div(numerator, denominator):
            yield from (numerator, t.Div(ONE, denominator))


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
            for k, factor in enumerate(numerator.factors if isinstance(numerator, t.Mul) else ()):
                yield replace(node, numerator=_with_child(numerator, k, denominator), denominator=factor)
        case t.Transpose(body):
            yield from (body, body**-1)
        case t.Mul(factors):
            for k, factor in enumerate(factors[:-1]):
                match factor:
                    case t.Pow(base, t.Neg(t.Number(value=2))):  # two factors gathered across a third
                        yield t.Mul((*factors[:k], base**-1, factors[k + 1], base**-1, *factors[k + 2 :]))


def _brackets(node: Formula) -> Iterator[Formula]:
    """Put back round the end of one term and the start of the next, as in `n(1 - p)²` for `n 1 - p²`."""
    terms = node.terms if isinstance(node, t.Add) else ()
    for k, (first, second) in enumerate(pairwise(terms)):
        ours, theirs = (x.body if isinstance(x, t.Neg) else x for x in (first, second))
        (*before, last), (following, *after) = (getattr(x, "factors", [x]) for x in (ours, theirs))
        for head, tail in product(_opened(last, t.Call | t.Fold), _opened(following, t.Pow | t.Transpose)):
            whole = t.add(head, t.Neg(tail) if isinstance(second, t.Neg) else tail)
            whole = whole if tail is following else _with_child(following, 0, whole)
            whole = t.mul(*before, whole if head is last else _with_child(last, 0, whole), *after)
            if not isinstance(whole, t.Add):
                yield _tidied(t.Add((*terms[:k], t.Neg(whole) if ours is not first else whole, *terms[k + 2 :])))
    match terms:
        case (*others, t.Mul((first, *rest))) if others[1:]:
            yield t.Mul((t.Add((*others, first)), *rest))


def _opened(factor: Formula, kind: type | UnionType) -> tuple[Formula, ...]:
    """It, and what it acts on."""
    return (factor, *factor.children()[: isinstance(factor, kind)])


def _transposes(node: Formula) -> Iterator[Formula]:
    """With one more or one less; or with matrices in another order: two neighbours, all, or an inverse at one end."""
    factors = node.factors if isinstance(node, t.Mul) else ()
    for k, factor in enumerate(factors):
        if isinstance(factor, Name | t.Index | t.Add | t.Transpose | t.Moment):
            yield _with_child(node, k, factor.body if isinstance(factor, t.Transpose) else t.Transpose(factor))
    arrays = [contains(x, t.Transpose) or any(y.bold or letter(y).istitle() for y in letters(x)) for x in factors]
    for k, (first, second) in enumerate(pairwise(factors)):
        pairs = [(second, first)] * (arrays[k] and arrays[k + 1] or isinstance(first, t.Transpose))
        pairs += [(second.body, t.Transpose(first))] if isinstance(second, t.Transpose) else []  # uvᵀ for vuᵀ
        yield from (t.Mul((*factors[:k], *pair, *factors[k + 2 :])) for pair in pairs)
    for k, end in ((1, 0), (-1, -1)) if factors[2:] else ():
        yield from [t.Mul((*factors[k:], *factors[:k]))] * (arrays[end] and isinstance(factors[end], t.Pow))
    yield from [t.Mul(factors[::-1])] * (len(factors) > 2 and all(arrays))


def _sums(folds: Sequence[t.Fold], loose: frozenset[str], node: Formula) -> Iterator[Formula]:
    """With a loose letter bound: by a sum of the other side, or by an integral that binds nothing."""
    if isinstance(node, t.Integral) and node.variable.text not in free(node.body):
        yield from (replace(node, variable=name) for name in letters(node.body) if name.text in loose)
    factors = getattr(node, "factors", (node,))
    for fold in {(x.operator, x.variable, x.low, x.high): x for x in folds if x.variable.text in loose}.values():
        for k in [k for k, factor in enumerate(factors) if fold.variable.text in free(factor)][:1]:
            yield t.mul(*factors[:k], replace(fold, body=t.mul(*factors[k:])))


def _copies(formula: Formula, other: Formula) -> Iterator[Formula]:
    """With a part put back as the other side has it, where the two differ in one place. The longest come first."""
    ours = set(formula.walk())
    originals = sorted((part for part in dict.fromkeys(other.walk()) if part not in ours), key=size, reverse=True)
    pairs = ((copy, part) for part in originals for copy in dict.fromkeys(formula.walk()) if _is_miscopied(copy, part))
    for copy, part in islice(pairs, MAX_COPIES):
        yield from _anywhere(formula, partial(_swapped, copy, part))


def renamings(formula: Formula, old: Name, new: Name) -> Iterator[Formula]:
    """Throughout, and then at one place."""

    def renamed(node: Formula) -> Iterator[Formula]:
        if name_of(node) == old and not isinstance(node, t.Pow):
            yield _with_child(node, 0, new) if node.children() else new

    yield from dict.fromkeys([t.substitute(formula, {old: new}), *_anywhere(formula, renamed)])


def _swapped(old: Formula, new: Formula, node: Formula) -> Iterator[Formula]:
    yield from [_tidied(new)] * (node == old)


def _is_miscopied(copy: Formula, part: Formula) -> bool:
    """Whether they differ in one leaf that stands among other things, or in one piece that only one of them has."""
    old, new = difference(part, copy)
    return bool(surplus(old, new) or surplus(new, old)) or new != copy and not (old.children() or new.children())


def surplus(whole: Formula, part: Formula) -> Formula | None:
    """The term or the factor that the whole has beside the part; or the whole, if it is an operation on the part."""
    if not isinstance(whole, t.Add | t.Mul | t.Div):
        return whole if part in whole.children()[:1] and not isinstance(part, t.Number) else None
    pieces = whole.children()[:: -1 if isinstance(whole, t.Div) else 1]
    return next((piece for piece, rest in zip(pieces, _drops(whole)) if part in (rest, _negated(rest))), None)


def difference(old: Formula, new: Formula) -> tuple[Formula, Formula]:
    """The least parts of two formulas outside which they agree."""
    pairs = [pair for pair in zip(old.children(), new.children()) if pair[0] != pair[1]]
    is_alike = len(pairs) == 1 and old.map(lambda _: ONE) == new.map(lambda _: ONE)
    return difference(*pairs[0]) if is_alike else (old, new)


def _offsets(node: Formula) -> Iterator[Formula]:
    """1 more or less."""
    if isinstance(node, t.Pow) or family(node) or getattr(node, "function", "") in ("gamma", "factorial"):
        place, inside = list(enumerate(node.children()))[-1]
        if not isinstance(inside.body if isinstance(inside, t.Neg) else inside, t.Number):
            yield from (_with_child(node, place, new) for new in (inside - 1, inside + 1))
    if isinstance(node, t.Fold):
        yield from (replace(node, low=shifted(node.low, by)) for by in (1, -1))
        yield from (replace(node, high=shifted(node.high, by)) for by in (1, -1) if node.high != t.INFINITY)
    if isinstance(node, t.Div) and isinstance(node.denominator, Name):
        yield from (replace(node, denominator=new) for new in (node.denominator - 1, node.denominator + 1))


def _indices(others: Sequence[Name], node: Formula) -> Iterator[Formula]:
    """Another letter for one, or 1 more or less."""
    if isinstance(node, t.Index):
        for k, index in enumerate(node.indices):
            for new in (*others, shifted(index, 1), shifted(index, -1)):
                yield replace(node, indices=(*node.indices[:k], new, *node.indices[k + 1 :]))


def _omissions(formula: Formula, other: Formula, symbols: Sequence[Formula]) -> Iterator[Formula]:
    """A term or a factor that was left behind, such as the cross term of a square or the inner derivative."""
    terms = [term for total in islice(parts(t.Add, other), 3) for term in total.terms if size(term) > 2]
    if not contains(formula, t.Fold, t.Moment, t.Transpose, t.Call) and len(symbols) == 2:
        terms += [sign(t.mul(2, *symbols)) for sign in (_tidied, t.Neg)]
    for term in list(dict.fromkeys(terms))[:12]:
        yield term if formula == t.number(0) else t.add(formula, term)
    factors = [factor for term in parts(t.Mul, other) for factor in term.factors]
    factors = list(dict.fromkeys([*symbols[:8], *(f for f in factors if 2 < size(f) < 12)]))
    factors = sorted(factors, key=lambda factor: factor in formula.walk())[:14]
    has_order = contains(other, t.Transpose)

    def scaled(factor: Formula, node: Formula) -> Iterator[Formula]:
        if node is formula or isinstance(node, t.Mul | t.Div | t.Call | t.Add):
            yield from (t.mul(factor, node), *[t.mul(node, factor)] * has_order)
            yield from [node / factor] * (factor not in node.children())  # or it would be a stray part
        if isinstance(node, t.Neg) and isinstance(node.body, Name):
            yield t.Neg(factor * node.body)
        if isinstance(node, t.Mul) and has_order:
            yield from (t.Mul((*node.factors[:k], factor, *node.factors[k:])) for k in range(1, len(node.factors)))

    yield from islice((new for factor in factors for new in _anywhere(formula, partial(scaled, factor))), 450)


def symbols_in(node: Formula) -> Iterator[Formula]:
    if is_identity(node) or isinstance(node, Name) and node.text.startswith("#"):
        return
    if isinstance(node, Name | t.Index) or (isinstance(node, t.Call) and node.function == "beta"):
        yield node
    if not isinstance(node, Name | t.Index):
        skipped = node.variable if isinstance(node, t.Fold) else node.function if isinstance(node, t.Apply) else None
        for child in node.children():
            yield from symbols_in(child) if child is not skipped else ()


def _substitutions(formula: Formula, symbols: Sequence[Formula]) -> Iterator[Formula]:
    """One symbol for another, at one place or throughout."""

    def swaps(node: Formula) -> Iterator[Formula]:
        if isinstance(node, Name | t.Index) or node in (ONE, t.number(0)):
            yield from (symbol for symbol in symbols if not isinstance(symbol, t.Call))
        elif isinstance(node, t.Apply) and node.function == Name("B"):
            yield from (symbol for symbol in symbols if isinstance(symbol, t.Call))

    yield from islice(_anywhere(formula, swaps), 200)
    for old in dict.fromkeys(symbols_in(formula)):
        yield from (t.substitute(formula, {old: new}) for new in symbols if type(new) is type(old))
