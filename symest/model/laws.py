"""The distribution of each line, and the ranges that the declared bounds and the families' limits come to."""

from __future__ import annotations

import re
from dataclasses import replace

from ..errors import ModelError, Place
from ..formula.context import POSITIVE, Range
from ..formula.tree import Array, Call, Formula, Pow, Relation, chain, free_names, number
from .constants import constant
from .distributions import limits
from .draft import Declaration, Draft, names_in
from .families import FAMILIES, OWN
from .inequalities import decide, intersect, is_empty, is_scalar_product, links
from .literals import columns
from .problem import Distribution
from .ranges import Ranges, bare, membership
from .spelling import quoted
from .squares import only_squared
from .supports import contiguous, distribution_of, hull
from .validation import allowed

Laws = list[tuple[Declaration, Distribution]]


def build_laws(draft: Draft, ranges: Ranges) -> Laws:
    on_data = [bound for bound in draft.bounds if any(draft.roles[text] == "observed" for text in free_names(bound[0]))]
    for bound, place in draft.bounds:
        if isinstance(bound, Relation) and (bound, place) not in on_data:
            ranges.require(bound, place)
    ranges.settle()
    _take_deviations_positive(draft, ranges)
    laws = [(line, distribution_of(line, draft, ranges)) for line in draft.declarations]
    for line, law in laws:
        _require_limits(line, law, ranges)
        _require_domains(line, draft, ranges)
    _bound_data(laws, ranges)
    for line, law in laws:
        if line.family in ("Discrete", *OWN):
            from .totals import check_total

            check_total(line, law, draft, ranges)
    _bound_data(laws, ranges)
    for bound, place in on_data:
        _check_implied(bound, place, ranges)
    for line, law in laws:
        if line.kind == "prior":
            _check_overlap(line, law, ranges)
    return laws


def _take_deviations_positive(draft: Draft, ranges: Ranges) -> None:
    sampled = [formula for line in draft.lines("sample") for formula in line.formulas]
    for text in draft.named("known", "parameter", "covariate"):
        formulas = sampled if text in names_in(sampled) else [formula for formula, _ in draft.located()]
        plain = ranges.variables[text].range == Range() and not ranges.variables[text].shape
        deviation = draft.roles[text] != "covariate" or re.match("s|tau", text)  # the x of σ²x² may be negative
        if plain and deviation and only_squared(text, formulas) and _is_spread(text, draft):
            ranges.narrow(text, POSITIVE, draft.where(text))


def _check_implied(bound: Formula, place: Place, ranges: Ranges) -> None:
    """A bound on the data may repeat their support, and no more."""
    assert isinstance(bound, Relation)
    if "in" not in bound.signs:
        implied = all(decide(link, ranges.context) for link in links(bound))
    elif implied := bool(text := bare(bound.sides[0]) or ""):
        own = ranges.variables[text].range
        implied = intersect(own, contiguous(membership(bound)), ranges.context) == own
    if not implied:
        advice = "to truncate a distribution, write it as `density(…, conditions)`"
        raise ModelError(f"{quoted(bound)} narrows what is observed, which its distribution fixes; {advice}", place)


def _check_overlap(line: Declaration, law: Distribution, ranges: Ranges) -> None:
    for name, support in zip(line.names, law.support):
        own = ranges.variables[name.text].range
        both = intersect(own, support, ranges.context)
        if strays := [value for value in support.values if not own.values and not _within(value, own, ranges)]:
            needed = allowed(own, name.text)
            raise ModelError(
                f"the prior gives probability to {quoted(strays[0])}, but the model needs {needed}", line.place
            )
        if is_empty(both, ranges.context) or (own.values or support.values) and not both.values:
            raise ModelError(
                f"the prior gives no probability to {allowed(own, name.text)}, which the model needs", line.place
            )


def _within(value: Formula, range: Range, ranges: Ranges) -> bool:
    """Or at an end of it."""
    return bool(
        intersect(replace(range, low_closed=True, high_closed=True), Range(values=(value,)), ranges.context).values
    )


def _bound_data(laws: Laws, ranges: Ranges) -> None:
    for line, law in laws:
        for text, support in zip(line.texts, law.support) if line.kind == "sample" else ():
            ranges.change(text, range=hull(support, ranges.context))
    ranges.settle()


def _is_spread(text: str, draft: Draft) -> bool:
    """Whether the name's square is in a variance, so that the name is a standard deviation."""
    keywords = ("variance", "covariance", "precision")
    return any(
        text in free_names(line.arguments[key])
        for line in draft.declarations
        for key in keywords
        if key in line.arguments
    )


def _require_domains(line: Declaration, draft: Draft, ranges: Ranges) -> None:
    """The arguments of a family must be real: `log(mu)` needs μ > 0. An own density has its range worked out."""
    for node in (node for formula in line.formulas for node in formula.walk() if line.family not in OWN):
        match node:
            case Call("log" | "log2" | "log10", (inner,)):
                sign = ">"
            case Call("sqrt", (inner,)):
                sign = ">="
            case Pow(inner, exponent) if _is_fractional(exponent, ranges):
                sign = ">" if (constant(exponent) or 0) < 0 else ">="
            case _:
                continue
        roles = {draft.roles[text] for text in free_names(inner)}
        if roles and roles.isdisjoint(("observed", "latent")) and is_scalar_product(inner, ranges.context):
            ranges.require(chain(inner, sign, 0), line.place, quoted(node))


def _is_fractional(exponent: Formula, ranges: Ranges) -> bool:
    def is_whole(text: str) -> bool:
        if text in ranges.values:
            return all(column.denominator == 1 for column in columns(ranges.values[text]))
        return ranges.variables[text].range.integer or ranges.variables[text].role == "observed"

    return not all(map(is_whole, free_names(exponent))) or bool((constant(exponent) or 0) % 1)


def _require_limits(line: Declaration, law: Distribution, ranges: Ranges) -> None:
    for limit, rule in limits(law):
        left, *rest = limit.sides
        for entry in left.children() if isinstance(left, Array) else (left,):
            ranges.require(replace(limit, sides=(entry, *rest)), line.place, line.family, rule)
    family = FAMILIES.get(line.family)
    whole = (
        [law.arguments[keyword] for keyword in family.whole]
        if family
        else [end for s in law.support if s.integer for end in (s.low, s.high) if end]
    )
    for argument in whole:
        if (text := bare(argument)) and ranges.variables[text].role != "observed":
            ranges.narrow(text, Range(integer=True), line.place)
        elif (constant(argument) or 0) % 1:
            raise ModelError(f"{line.family} needs a whole number, not {quoted(argument)}", line.place)
    if line.family == "MultivariateNormal":
        ranges.require_positive_definite(list(law.arguments.values())[1], line.place)
    if line.family in ("Categorical", "Dirichlet"):
        vector = law.arguments.get("p") or line.names[0]
        if not (text := bare(vector)):
            raise ModelError(f"Categorical takes a name or a list of probabilities, not {quoted(vector)}", line.place)
        ranges.narrow(text, Range(number(0), number(1), True, True), line.place)
        ranges.change(text, structure="simplex")
