"""A family and its arguments make a distribution: a density, a support, and limits on the arguments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..errors import ModelError, Place
from ..formula.context import REALS, Range
from ..formula.tree import (
    INFINITY,
    PI,
    ZERO_ARRAY,
    Add,
    Apply,
    Array,
    Cases,
    Div,
    Fold,
    Formula,
    Index,
    Name,
    Neg,
    Relation,
    chain,
    mul,
    number,
    substitute,
)
from .arithmetic import fill
from .conditions import formula
from .draft import everywhere
from .families import FAMILIES, Family
from .problem import Distribution
from .spelling import listed, suggestion

_X = Name("x")
_SYNONYMS = {
    "mu": "mean", "loc": "location", "var": "variance", "std": "sd", "cov": "covariance", "prob": "p", "size": "n",
    "lambda": "rate", "min": "low", "max": "high", "nu": "df",
}  # fmt: skip


def keyworded(
    family: Family, listing: Sequence[tuple[str | None, Formula]], place: Place | None = None
) -> dict[str, Formula]:
    """The arguments of a call by their keywords, in the family's order."""
    keywords, values = list(family.arguments), [value for _, value in listing]
    if not any(keyword for keyword, _ in listing):
        if family.name in ("Categorical", "Dirichlet") and len(values) > 1:
            listing = [(None, Array(tuple((value,) for value in values)))]
        elif keywords == ["low", "high"] and len(values) == 1 and isinstance(values[0], Array):
            listing = [(None, end) for end in values[0].children()]
    usage = listed((f"{family.name}({signature(family, form)})" for form in family.forms), "or")
    named: dict[str, tuple[str, Formula]] = {}
    for written, value in listing:
        if written:
            allowed = [*keywords, *family.alternatives]
            keyword = written if written in allowed else _SYNONYMS.get(written, written)
            keyword = family.synonyms.get(keyword, keyword)
            if keyword not in allowed:
                hint = suggestion(written, allowed) or f"; write {usage}"
                raise ModelError(f"{family.name} has no argument `{written}`{hint}", place)
            named[family.alternatives[keyword].replaces if keyword in family.alternatives else keyword] = keyword, value
    positional = [value for keyword, value in listing if not keyword]
    open_keywords = [keyword for keyword in keywords if keyword not in named]
    if len(listing) != len(keywords) or len(positional) != len(open_keywords):
        count = ("no arguments", "one argument", "two arguments", "three arguments")[len(keywords)]
        raise ModelError(f"{family.name} takes {count}: write {usage}", place)
    named |= {keyword: (keyword, value) for keyword, value in zip(open_keywords, positional)}
    if any(node == INFINITY for value in values for node in value.walk()):
        raise ModelError(f"the arguments of {family.name} are finite; for a constant prior, write `Flat()`", place)
    return dict(named[keyword] for keyword in keywords)


def signature(family: Family, form: Sequence[str]) -> str:
    return ", ".join(keyword if keyword in family.arguments else f"{keyword}=…" for keyword in form)


def distribution(
    family: str,
    variate: Formula,
    *arguments: Formula,
    dimension: Formula = Name("d"),  # noqa: B008
    entry: Name = Name("k"),  # noqa: B008
    **keywords: Formula,
) -> Distribution:
    """`dimension` is the length of a vector variate or argument, and `entry` is the index that runs over it."""
    found = FAMILIES[family]
    declared = keyworded(found, [*((None, argument) for argument in arguments), *keywords.items()])
    if family == "Point":
        return tabulated(family, variate, ((declared["value"], number(1)),), declared)
    letters: dict[Formula, Formula] = {_X: variate, Name("pi"): PI, Name("d"): dimension, Name("k"): entry}
    density, standard = found.density, {}
    for keyword, argument in declared.items():
        if alternative := found.alternatives.get(keyword):
            letters[Name(keyword)] = argument
            density = alternative.density or density
            keyword, argument = alternative.replaces, fill(formula(alternative.meaning), letters)
        elif isinstance(argument, Div) and argument.numerator == number(1):  # a rate 1/θ is the scale θ
            for word, other in found.alternatives.items():
                if (other.replaces, other.meaning) == (keyword, f"1/{word}"):
                    letters[Name(word)], density = argument.denominator, other.density
        letters[Name(found.arguments[keyword])] = standard[keyword] = argument

    def finish(node: Formula) -> Formula | None:
        match node:
            case Apply(Name("sum" | "prod" as operator), (body,)):
                if isinstance(listed := declared.get("p"), Array):
                    rows = enumerate(listed.children(), 1)
                    return mul(*(substitute(body, {Index(listed, (entry,)): p, entry: number(k)}) for k, p in rows))
                return Fold(operator, body, entry, number(1), dimension)
            case Add((first, Neg(second))) if second == ZERO_ARRAY:
                return first
        return None

    written = everywhere(finish)(fill(formula(density), letters)) if density else None
    plain = all(isinstance(each, Name | Index) for each in declared.values())
    is_sampled = family == "Dirichlet" and isinstance(variate, Index)
    if written and (family == "Multinomial" or is_sampled or family in ("Categorical", "Dirichlet") and plain):
        written = everywhere(_plain_entry)(written)
    support = _support(formula(found.support), found.discrete, letters) if found.support else REALS
    return Distribution(family, (variate,), written, (support,), found.discrete, declared, standard)


def _plain_entry(node: Formula) -> Formula | None:
    """An entry of a vector is not bold, and that of a member of a sequence has both indices."""
    if not isinstance(node, Index):
        return None
    if isinstance(node.base, Index):
        node = Index(node.base.base, (*node.base.indices, *node.indices))
    return everywhere(lambda part: Name(part.text) if isinstance(part, Name) else None)(node)


def _support(relation: Formula, integer: bool, letters: Mapping[Formula, Formula]) -> Range:
    """From `a <= x < b` or `x > a`."""
    assert isinstance(relation, Relation)
    closed = ["=" in sign for sign in relation.signs]
    if len(closed) == 1:
        return Range(fill(relation.sides[1], letters), None, closed[0], False, integer)
    return Range(fill(relation.sides[0], letters), fill(relation.sides[2], letters), closed[0], closed[1], integer)


def tabulated(
    family: str, variate: Formula, table: tuple[tuple[Formula, Formula], ...], arguments: Mapping[str, Formula]
) -> Distribution:
    density = Cases(tuple((probability, chain(variate, "=", value)) for value, probability in table))
    support = Range(values=tuple(value for value, _ in table))
    return Distribution(family, (variate,), density, (support,), True, arguments, arguments, table)


def limits(distribution: Distribution, dimension: Formula | None = None) -> list[tuple[Relation, Formula]]:
    """What the family asks of its arguments: of these ones, and in the words of its keywords."""
    if distribution.family == "Discrete":
        rule = chain(0, "<=", Name("probability"), "<=", 1)
        return [(chain(0, "<=", probability, "<=", 1), rule) for _, probability in distribution.table]
    if not (family := FAMILIES.get(distribution.family)) or not family.limits:
        return []
    letters = list(map(Name, family.arguments.values()))
    values: dict[Formula, Formula] = dict(zip(letters, distribution.arguments.values()))
    values |= {Name("d"): dimension} if dimension else {}
    words = dict(zip(letters, map(Name, distribution.arguments)))
    rules = map(formula, family.limits.split("; "))
    return [
        (relation, substitute(rule, words)) for rule in rules if isinstance(relation := fill(rule, values), Relation)
    ]
