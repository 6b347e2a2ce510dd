"""The distribution of each line, and the ranges that the declared bounds and the families' limits come to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..errors import ModelError, Place
from ..formula.context import POSITIVE, Context, Range, integers
from ..formula.tree import (
    Array,
    Call,
    Cases,
    Fold,
    Formula,
    Name,
    Pow,
    Relation,
    add,
    chain,
    free_names,
    number,
    substitute,
)
from .combinators import censored_at, censored_by_event, mixture, truncated
from .constants import constant
from .distributions import limits
from .draft import Declaration, Draft, names_in
from .families import FAMILIES, OWN, SIMPLICES, WISHARTS, WRITTEN
from .forms import check_constant
from .inequalities import Link, decide, intersect, is_empty, is_scalar_product, links, sign_of
from .literals import columns
from .problem import Distribution
from .ranges import Ranges, bare, membership
from .spelling import figure, quoted
from .squares import only_squared
from .supports import contiguous, distribution_of, hull, own_support
from .validation import allowed

Laws = list[tuple[Declaration, Distribution]]


def build_laws(draft: Draft, ranges: Ranges) -> Laws:
    on_data = [bound for bound in draft.bounds if any(draft.roles[text] == "observed" for text in free_names(bound[0]))]
    for bound, place in draft.bounds:
        if isinstance(bound, Relation) and (bound, place) not in on_data:
            ranges.require(bound, place)
    ranges.settle()
    _take_deviations_positive(draft, ranges)
    simple = [(law, distribution_of(law, draft, ranges)) for law in draft.laws if not law.parts]
    for line, law in simple:
        _require_limits(line, law, draft, ranges)
    for line in draft.laws:
        _require_domains(line, draft, ranges)
        _require_of_compound(line, ranges)
    whole = [(line, law) for line, law in simple if line in draft.declarations]
    _bound_data(whole, ranges)
    for line, law in simple:
        if line.family in ("Discrete", "cdf", *OWN):
            from .totals import check_total

            check_total(line, law, draft, ranges)
        elif line.constant:
            check_constant(line, law, ranges.context.fix(ranges.values))
    laws = [(line, _built(line, simple, draft, ranges)) for line in draft.declarations]
    _bound_data(laws, ranges)
    for bound, place in on_data:
        _check_implied(bound, place, ranges)
    for line, law in laws:
        if line.kind == "prior":
            _check_overlap(line, law, ranges)
    return laws


def _built(line: Declaration, simple: Laws, draft: Draft, ranges: Ranges) -> Distribution:
    if not line.parts:
        return next(law for source, law in simple if source == line)
    parts = [_built(part, simple, draft, ranges) for part in line.inherited]
    kept = Range(line.arguments.get("low"), line.arguments.get("high"))
    if line.family == "truncated":
        listed = any(isinstance(condition, Relation) and "in" in condition.signs for condition in line.conditions)
        (kept,) = own_support(line, ranges, parts[0].discrete and listed)
    for low, high in ((kept.low, parts[0].support[0].high), (parts[0].support[0].low, kept.high)):
        fixed = low and high and all(draft.roles[text] == "known" for text in free_names(high - low))
        if low and high and fixed and free_names(high - low):  # or nothing would be left
            ranges.require(chain(low, "<=" if parts[0].discrete else "<", high), line.place, line.family)
    for limit in kept.formulas if line.family == "censored" and parts[0].support[0].integer else ():
        _require_whole(limit, line, ranges)
    ranges.settle()
    context, arguments = ranges.context.assume(*ranges.constraints), line.arguments
    if line.family == "mixture":
        return mixture(list(zip(arguments.values(), parts)), context, line.place)
    if line.family == "truncated":
        law = truncated(parts[0], kept, context, line.place)
        _require_mass(law.arguments["mass"], ranges)
        return law
    if line.kind != "sample":
        raise ModelError("only what is observed can be censored; for a prior, write `truncated(…)`", line.place)
    if "event" in arguments:
        context = context.narrow(line.names[0], hull(parts[0].support[0], context))
        return censored_by_event(parts[0], arguments["event"], context, line.place)
    return censored_at(parts[0], arguments.get("low"), arguments.get("high"), context, line.place)


def _require_mass(mass: Formula, ranges: Ranges) -> None:
    """An end of a range at which nothing is left, such as a Poisson rate of 0, is no part of a truncated model."""
    for text in sorted(free_names(mass)):
        for side in ("low", "high"):
            variable = ranges.variables[text]
            if (end := getattr(variable.range, side)) and variable.role == "parameter" and not variable.length:
                at_end = substitute(mass, {variable.name: end})
                if constant(at_end) == 0 or decide(Link(at_end, "=", number(0)), ranges.context):
                    ranges.change(text, range=replace(variable.range, **{f"{side}_closed": False}))  # type: ignore[arg-type]


def _require_of_compound(line: Declaration, ranges: Ranges) -> None:
    arguments = line.arguments
    if line.family == "mixture":
        _require_probabilities(list(arguments.values()), "the weights of a mixture", line, ranges)
    elif line.family == "censored" and "event" in arguments:
        ranges.narrow(names_in([arguments["event"]])[0], integers(0, 1), line.place)
    elif line.family == "censored" and len(arguments) == 2:
        ranges.require(chain(arguments["low"], "<", arguments["high"]), line.place, "censoring")


def _require_probabilities(shares: list[Formula], what: str, line: Declaration, ranges: Ranges) -> None:
    total = add(*shares)
    if not decide(Link(total, "=", number(1)), Context()):
        found = f"add up to {figure(size)}, not 1" if (size := constant(total)) is not None else "must add up to 1"
        advice = "; write one of them as 1 minus the others" * (size is None)
        raise ModelError(f"{what} {found}{advice}", line.place)
    for share in shares:
        ranges.require(chain(0, "<=", share, "<=", 1), line.place, "a probability")


def _take_deviations_positive(draft: Draft, ranges: Ranges) -> None:
    """Only σ² matters, so σ > 0 is no loss; but a prior that gives σ either sign keeps its range."""
    signed = [text for line in draft.lines("prior") if _may_be_negative(line, draft, ranges) for text in line.texts]
    sampled = [formula for line in draft.lines("sample") for formula in line.formulas]
    for text in draft.named("known", "parameter", "covariate"):
        formulas = sampled if text in names_in(sampled) else [formula for formula, _ in draft.located()]
        plain = ranges.variables[text].range == Range() and not ranges.variables[text].shape
        deviation = draft.roles[text] != "covariate" or re.match("s|tau", text)  # the x of σ²x² may be negative
        if plain and deviation and text not in signed and only_squared(text, formulas) and _is_spread(text, draft):
            ranges.narrow(text, POSITIVE, draft.where(text))


def _may_be_negative(prior: Declaration, draft: Draft, ranges: Ranges) -> bool:
    """`Flat` and `Jeffreys` have no range of their own."""
    if prior.family in ("Flat", "Jeffreys") or prior.dimension:
        return False
    if prior.parts:
        return True
    lows = [support.values or (support.low,) for support in distribution_of(prior, draft, ranges).support]
    return not all(low and sign_of(low, ranges.context).nonnegative for some in lows for low in some)


def _check_implied(bound: Formula, place: Place, ranges: Ranges) -> None:
    """A bound on the data may repeat their support, and no more."""
    assert isinstance(bound, Relation)
    if "in" not in bound.signs:
        implied = all(decide(link, ranges.context) for link in links(bound))
    elif implied := bool(text := bare(bound.sides[0]) or ""):
        own = ranges.variables[text].range
        implied = intersect(own, contiguous(membership(bound)), ranges.context) == own
    if not implied:
        advice = "to truncate a distribution, write `truncated(distribution, conditions)`"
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
            ranges.change(text, range=hull(support, ranges.context), atoms=tuple(value for value, _ in law.atoms))
    ranges.settle()


def _is_spread(text: str, draft: Draft) -> bool:
    """Whether the name's square is in a variance, so that the name is a standard deviation."""
    keywords = ("variance", "covariance", "precision")
    return any(
        text in free_names(line.arguments[key]) for line in draft.laws for key in keywords if key in line.arguments
    )


def _require_domains(line: Declaration, draft: Draft, ranges: Ranges) -> None:
    """The arguments of a family must be real: `log(mu)` needs μ > 0. An own density has its range worked out."""
    for node in (
        node for formula in line.own_formulas for node in _unconditional(formula) if line.family not in WRITTEN
    ):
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


def _unconditional(formula: Formula) -> Iterator[Formula]:
    """The nodes that need a value whichever case holds, and whatever term of a sum."""
    yield formula
    for child in () if isinstance(formula, Cases | Fold) else formula.children():
        yield from _unconditional(child)


def _is_fractional(exponent: Formula, ranges: Ranges) -> bool:
    def is_whole(text: str) -> bool:
        if text in ranges.values:
            return all(column.denominator == 1 for column in columns(ranges.values[text]))
        return ranges.variables[text].range.integer or ranges.variables[text].role == "observed"

    return not all(map(is_whole, free_names(exponent))) or bool((constant(exponent) or 0) % 1)


def _require_whole(argument: Formula, line: Declaration, ranges: Ranges) -> None:
    if (text := bare(argument)) and ranges.variables[text].role != "observed":
        ranges.narrow(text, Range(integer=True), line.place)
    elif (constant(argument) or 0) % 1:
        raise ModelError(f"{line.family} needs a whole number, not {quoted(argument)}", line.place)


def _require_limits(line: Declaration, law: Distribution, draft: Draft, ranges: Ranges) -> None:
    random = {text for other in draft.declarations for text in other.texts}
    for limit, rule in limits(law, line.dimension) if not line.vector else ():
        left, *rest = limit.sides
        if law.family == "Binomial" and left == law.arguments["n"] and free_names(left) & random:
            rest, rule = [number(0)], chain(Name("n"), ">=", 0)  # a random number of trials may be none
        for entry in left.children() if isinstance(left, Array) else (left,):
            ranges.require(replace(limit, sides=(entry, *rest)), line.place, line.family, rule)
    family = FAMILIES.get(line.family)
    whole = (
        [law.arguments[keyword] for keyword in family.whole]
        if family
        else [end for s in law.support if s.integer for end in (s.low, s.high) if end]
    )
    for argument in whole:
        _require_whole(argument, line, ranges)
    if line.family in ("MultivariateNormal", *WISHARTS) or line.vector:
        spread = list(law.arguments.values())[1]
        if not (line.lag and spread.children()[:1] == (number(0),)):  # a state may move with no noise
            ranges.require_positive_definite(spread, line.place)
    if line.family in WISHARTS:
        ranges.change(line.texts[0], structure="positive definite")
    if line.family in SIMPLICES:
        vector = law.arguments.get("p") or line.names[0]
        if isinstance(vector, Array):
            _require_probabilities(list(vector.children()), "the probabilities", line, ranges)
        elif text := bare(vector):
            ranges.narrow(text, Range(number(0), number(1), True, True), line.place)
            ranges.change(text, structure="simplex")
        else:
            raise ModelError(f"{line.family} takes a name or a list of probabilities, not {quoted(vector)}", line.place)
