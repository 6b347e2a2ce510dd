"""A typed density of a vector, a matrix or a category is known by its form, and its constant is then judged."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import prod

from ..algebra.scalars import Scalars
from ..errors import ModelError
from ..formula import tree as t
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.numerals import numeral
from ..formula.tidy import ONE, ZERO, tidy
from ..formula.tree import Formula, Index, Name, Transpose
from ..formula.values import Undefined
from ..frozen import frozen
from ..judge import judge
from ..judge.claims import Comparison
from ..rules import NoMatch
from .draft import Declaration, Draft, names_in
from .entries import MAX_WRITTEN_OUT, term_at
from .families import OWN
from .problem import Distribution
from .spelling import figure, quoted, spell

D = Name("d")  # the size of a matrix, unless another is declared
NORMAL = "`density(det(2*pi*S)^(-1/2)*exp(-(x - mu)'*S^-1*(x - mu)/2))`, with no support"
DIRICHLET = "`density(c*prod(x[k]^(a[k] - 1) for k in 1..K), sum(x) = 1)`, with its constant for `c`"
MULTINOMIAL = "`pmf(n!*prod(p[k]^x[k]/x[k]! for k in 1..K), sum(x) = n)`"
WISHART = "`density(c*det(X)^((nu - d - 1)/2)*exp(-tr(V^-1*X)/2))` or its inverse, with its constant for `c`"


@frozen
class Form:
    """`size` is that of the vectors or matrices, where the formula shows it."""

    family: str
    arguments: dict[str, Formula]
    constant: Formula
    size: Formula | None = None


def by_form(line: Declaration, draft: Draft) -> Declaration:
    """The line as it is, if it is a density of numbers."""
    x = Index(line.names[0], line.indices) if line.indices else line.names[0]
    if line.family == "improper" and {t.call("det", x), D} <= {*line.arguments["density"].walk()}:
        draft.shapes.setdefault(line.texts[0], ("matrix", (D, D)))
    if line.family not in OWN:
        return line
    nodes = list(line.arguments["density"].walk())
    matrices = (node for node in nodes if isinstance(node, t.Call) and node.function in ("det", "tr"))
    if any(isinstance(node, Transpose) and _mean(node.body, x) for node in nodes):
        read, what = _normal, f"the density of a vector can be typed out if it is normal, as in {NORMAL}"
    elif any(x in node.walk() for node in matrices):
        read, what = _wishart, f"the density of a matrix can be typed out if it is Wishart's, as in {WISHART}"
    elif not any(_total(condition, x) for condition in line.conditions):
        return _categorical(line, x, draft)
    elif line.family == "pmf":
        read, what = _multinomial, f"counts with a fixed total can be typed out if multinomial, as in {MULTINOMIAL}"
    else:
        read, what = _dirichlet, f"probabilities can be typed out if their law is Dirichlet's, as in {DIRICHLET}"
    try:
        form = read(line, x, draft)
    except NoMatch:
        form = None
    if not form or line.names[1:] or any(_holds(each, x) for each in (form.constant, *form.arguments.values())):
        raise ModelError(what, line.place)
    if form.size:
        shape = ("matrix", (form.size, form.size)) if read is _wishart else ("vector", (form.size,))
        _declare(line.texts[0], shape, line, draft)
    return replace(line, family=form.family, arguments=form.arguments, conditions=(), constant=form.constant)


def check_constant(line: Declaration, law: Distribution, context: Context) -> None:
    assert line.constant and law.density
    *_, needed = _apart(law.density, law.variates[0])
    if not (verdict := judge(Comparison(line.constant, "=", needed), context)).holds:
        fault = "does not integrate to 1" if verdict.kind == "wrong" else "is not seen to integrate to 1"
        factor = quoted(needed)
        with suppress(Undefined):
            factor = figure(evaluate(needed, context))
        raise ModelError(f"the density {fault}; for this form, the factor in front is {factor}", line.place)


def _declare(text: str, shape: tuple[str, tuple[Formula, ...]], line: Declaration, draft: Draft) -> None:
    if not draft.shapes.get(text, ("", ()))[1]:
        draft.shapes[text] = shape
    elif draft.shapes[text] != shape:
        declared = quoted(draft.shapes[text][1][0])
        raise ModelError(f"`{text}` has the size {declared}, but here it has {quoted(shape[1][0])}", line.place)


def _declared_size(line: Declaration, draft: Draft) -> Formula | None:
    return next(iter(draft.shapes.get(line.texts[0], ("", ()))[1]), None)


def _holds(formula: Formula, x: Formula) -> bool:
    """Itself or an entry of it, in bold or not."""
    if not isinstance(x, Index):
        return spell(x) in t.free_names(formula)
    members = (node for node in formula.walk() if isinstance(node, Index) and spell(node.base) == spell(x.base))
    return any(member.indices[: len(x.indices)] == x.indices for member in members)


def _apart(formula: Formula, x: Formula) -> tuple[list[Formula], list[Formula], Formula]:
    """The factors that hold x, above the line and below it, and the product of the others."""
    sides = _factors(formula)
    above, below = ([each for each in side if _holds(each, x)] for side in sides)
    top, bottom = (t.mul(*(each for each in side if not _holds(each, x))) for side in sides)
    return above, below, tidy(top / bottom)


def _factors(formula: Formula) -> tuple[list[Formula], list[Formula]]:
    """Above the line and below it, in order, with -1 for a minus sign."""
    match formula:
        case t.Group(body):
            return _factors(body)
        case t.Neg(body):
            return _factors(t.Mul((t.number(-1), body))) if body != ONE else ([formula], [])
        case t.Mul(factors):
            aboves, belows = zip(*map(_factors, factors))
            return [x for each in aboves for x in each], [x for each in belows for x in each]
        case t.Div(top, bottom):
            (a, b), (c, d) = _factors(top), _factors(bottom)
            return a + d, b + c
    return [formula] * (formula != ONE), []


def _power(factor: Formula) -> tuple[Formula, Formula]:
    match factor:
        case t.Call("exp", (exponent,)):
            return t.E, exponent
        case t.Call("sqrt", (base,)):
            return base, ONE / 2
        case t.Pow(base, exponent):
            return base, exponent
    return factor, ONE


def _powers(above: list[Formula], below: list[Formula]) -> dict[Formula, Formula]:
    found = defaultdict[Formula, list[Formula]](list)
    for k, (base, exponent) in enumerate(map(_power, above + below)):
        found[base].append(exponent if k < len(above) else -exponent)
    return {base: t.add(*exponents) for base, exponents in found.items()}


def _simplified(formula: Formula) -> Formula:
    return Scalars(Context()).simplified(formula)


def _normal(line: Declaration, x: Formula, draft: Draft) -> Form:
    """c exp(-a (x - μ)ᵀ P (x - μ)) has the mean μ and the precision 2aP."""
    above, below, constant = _apart(line.arguments["density"], x)
    powers = _powers(above, below)
    if list(powers) != [t.E] or line.conditions or line.family == "pmf":
        raise NoMatch
    arguments = _of_square(powers[t.E], x)
    exponents = names_in(node.exponent for node in constant.walk() if isinstance(node, t.Pow))
    sizes = [Name(text) for text in exponents if text not in names_in(arguments.values())]
    is_shown = len(sizes) == 1 and not _declared_size(line, draft)
    return Form("MultivariateNormal", arguments, constant, sizes[0] if is_shown else None)


def _of_square(exponent: Formula, x: Formula) -> dict[str, Formula]:
    above, below = _factors(exponent)
    match [k for k, each in enumerate(above) if x in each.walk()]:
        case [first, last] if above[first] == Transpose(above[last]) and (mean := _mean(above[last], x)):
            spread, is_inverted = _spread([*above[:first], *above[last + 1 :]], below, above[first + 1 : last])
            return {"mean": mean, "covariance" if is_inverted else "precision": spread}
    raise NoMatch


def _spread(above: list[Formula], below: list[Formula], matrices: list[Formula]) -> tuple[Formula, bool]:
    """Of -P/2, from its numbers and its matrices: P, or its inverse where that is plainer; and whether it is that."""
    if above.count(t.number(-1)) % 2 == 0:
        raise NoMatch
    above = [each for each in above if each != t.number(-1)]
    over, under = (prod(f.value for f in each if isinstance(f, t.Number)) for each in (below, above))
    top, bottom = ([f for f in each if not isinstance(f, t.Number)] for each in (below, above))
    if not over * under:
        raise NoMatch
    share = numeral(Fraction(over) / (2 * under))
    match matrices:
        case [t.Pow(matrix, power)] if power == t.number(-1):
            return tidy(t.mul(share, t.mul(*top) / t.mul(*bottom), matrix)), True
        case [] if not bottom:
            return tidy(t.mul(share, *top, t.Identity())), True
    return tidy(t.mul(t.mul(*bottom) / t.mul(share, *top), *(matrices or [t.Identity()]))), False


def _mean(residual: Formula, x: Formula) -> Formula | None:
    """From x - μ, or from μ - x."""
    terms = residual.terms if isinstance(residual, t.Add) else (residual,)
    for k, term in enumerate(terms):
        if term in (x, t.Neg(x)):
            return tidy(t.add(*(-each if term == x else each for each in (*terms[:k], *terms[k + 1 :]))))
    return None


def _wishart(line: Declaration, x: Formula, draft: Draft) -> Form:
    """det(X)^a exp(-tr(P X)/2) has ν = 2a + d + 1 and the scale P⁻¹. With X⁻¹ in the trace, they are -ν and P."""
    above, below, constant = _apart(line.arguments["density"], x)
    powers = _powers(above, below)
    power, exponent = powers.pop(t.call("det", x), ZERO), powers.pop(t.E, ZERO)
    ends = (node.high for node in constant.walk() if isinstance(node, t.Fold))  # of the product of Gamma functions
    if powers or line.conditions or line.family == "pmf":
        raise NoMatch
    if not (size := _declared_size(line, draft) or next(ends, None)):
        raise ModelError(f"declare the size of the matrix, as in `{line.texts[0]}: matrix(2, 2)`", line.place)
    numbers, below = _factors(exponent)
    match [each for each in numbers if _holds(each, x)]:
        case [t.Call("tr", (product,)) as trace]:
            matrices, under = _factors(product)
        case _:
            raise NoMatch
    inside = [each for each in matrices if isinstance(each, t.Number) or each == t.number(-1)]
    matrices = [each for each in matrices if each not in inside]
    if (own := next((each for each in matrices[:1] + matrices[-1:] if each in (x, x**-1)), None)) is None:
        raise NoMatch
    matrices.remove(own)
    spread, is_inverted = _spread([each for each in numbers if each != trace] + inside, below + under, matrices)
    scale = spread if is_inverted == (own == x) else spread**-1
    freedom = _simplified((1 if own == x else -1) * t.Group(2 * t.Group(power) + size + 1))
    return Form("Wishart" if own == x else "InverseWishart", {"df": freedom, "scale": scale}, constant, size)


def _entry(x: Formula, position: Formula) -> Formula:
    return Index(x.base, (*x.indices, position)) if isinstance(x, Index) else Index(x, (position,))


def _total(condition: Formula, x: Formula) -> tuple[Formula, Formula | None] | None:
    """What the entries add up to, and how many they are if the condition shows it."""
    match condition:
        case t.Relation((t.Apply(Name("sum"), (whole,)), total), ("=",)) if whole == x:
            return total, None
        case t.Relation((t.Fold("sum", body, k, low, high), total), ("=",)) if (body, low) == (_entry(x, k), ONE):
            return total, high
        case t.Relation((t.Add(terms), total), ("=",)):
            entries = tuple(_entry(x, t.number(k + 1)) for k in range(len(terms)))
            return (total, t.number(len(terms))) if terms == entries else None
    return None


@frozen
class Entries:
    """A product over the entries of x, which add up to `total`. Each entry has its `powers`, by their bases.

    They are listed by position, or under one index that runs over them all.
    """

    powers: dict[Formula, dict[Formula, Formula]]
    constant: Formula
    total: Formula
    size: Formula

    def vector(self, entries: list[Formula]) -> Formula:
        """The name whose entries these are, or the list of them."""
        match entries, list(self.powers), self.size:
            case [Index(Name() as name, (index,))], [Name() as k], _ if index == k:
                return name
            case [entry], [Name() as k], t.Number(count) if count <= MAX_WRITTEN_OUT:
                entries = [term_at(t.Fold("prod", entry, k, ONE, self.size), j + 1) for j in range(int(count))]
            case _, [Name()], _:
                raise NoMatch
        return t.Array(tuple((entry,) for entry in entries))


def _by_entries(line: Declaration, x: Formula, draft: Draft) -> Entries:
    (total, count), *others = filter(None, (_total(condition, x) for condition in line.conditions))
    signs = ("<=",) if line.family == "pmf" else ("<", "<=")
    implied = [t.chain(0, s, x, *end) for s in signs for end in ((), *((u, total) for u in signs))]
    implied += [t.chain(x, s.replace("<", ">"), 0) for s in signs]
    if others or any(each not in implied and not _total(each, x) for each in line.conditions):
        raise NoMatch
    above, below, constant = _apart(line.arguments["density"], x)
    folds = [each for each in above + below if isinstance(each, t.Fold) and (each.operator, each.low) == ("prod", ONE)]
    sizes = {
        *filter(None, [count, *(fold.high for fold in folds)] if count or folds else [_declared_size(line, draft)])
    }
    if len(sizes) != 1:
        raise NoMatch
    (size,) = sizes
    positions: list[Formula] = [folds[0].variable] if folds else list(_positions(size))
    factors: dict[Formula, tuple[list[Formula], list[Formula]]] = {k: ([], []) for k in positions}
    for side, factor in (*((0, each) for each in above), *((1, each) for each in below)):
        top, bottom = [factor], list[Formula]()
        if isinstance(factor, t.Fold) and factor in folds:
            top, bottom, fixed = _apart(t.substitute(factor.body, {factor.variable: positions[0]}), x)
            constant *= t.Fold("prod", fixed, folds[0].variable, ONE, size) ** (1 - 2 * side)
        elif folds:
            raise NoMatch
        if not (own := [k for k in positions if folds or _entry(x, k) in factor.walk()]):
            raise NoMatch
        factors[own[0]][side].extend(top)
        factors[own[0]][1 - side].extend(bottom)
    return Entries({k: _powers(*sides) for k, sides in factors.items()}, constant, total, size)


def _positions(size: Formula) -> Iterator[Formula]:
    if not isinstance(size, t.Number) or size.value > MAX_WRITTEN_OUT:
        raise NoMatch
    return map(t.number, range(1, int(size.value) + 1))


def _dirichlet(line: Declaration, x: Formula, draft: Draft) -> Form:
    """Π x_k^(a_k - 1), where Σ x_k = 1."""
    found = _by_entries(line, x, draft)
    if found.total != ONE or any(powers.keys() - {_entry(x, k)} for k, powers in found.powers.items()):
        raise NoMatch
    exponents = (powers.get(_entry(x, k), ZERO) for k, powers in found.powers.items())
    concentration = found.vector([_simplified(exponent + 1) for exponent in exponents])
    return Form("Dirichlet", {"concentration": concentration}, found.constant, found.size)


def _multinomial(line: Declaration, x: Formula, draft: Draft) -> Form:
    """Π p_k^x_k / x_k!, where Σ x_k = n."""
    found, shares = _by_entries(line, x, draft), list[Formula]()
    for k, powers in found.powers.items():
        others = {base: each for base, each in powers.items() if base != t.call("factorial", _entry(x, k))}
        if powers.get(t.call("factorial", _entry(x, k))) != -ONE or list(others.values()) != [_entry(x, k)]:
            raise NoMatch
        shares += others
    return Form("Multinomial", {"n": found.total, "p": found.vector(shares)}, found.constant, found.size)


def _categorical(line: Declaration, x: Formula, draft: Draft) -> Declaration:
    """p_x, or Π p_k^[x = k], where 1 ≤ x ≤ K. Any other line stays as it is."""
    match line.conditions:
        case [t.Relation((first, variate, size), ("<=", "<="))] if (line.family, first, variate) == ("pmf", ONE, x):
            density = line.arguments["density"]
        case _:
            return line
    k = density.variable if isinstance(density, t.Fold) else Name("k")
    for p in map(Name, names_in([density])):
        if density in (p[x], t.Fold("prod", p[k] ** t.call("indicator", t.equal(x, k)), k, ONE, size)):
            _declare(spell(p), ("vector", (size,)), line, draft)
            return replace(line, family="Categorical", arguments={"p": p}, conditions=())
    return line
