"""The evidence: the parameters are integrated out of likelihood times prior, one at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any

import sympy

from ...algebra.integrals import Total, reduced
from ...algebra.integrals.kernel import like_terms
from ...algebra.rewriting import factored, size
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ..likelihood.summary import nodes
from ..page import Undecided
from .factors import Factors, fraction, separate, under_one_root
from .standard import Evaluation, noun
from .workings import DATA, Workings, over

MAX_ORDERS = 6  # of integration that are tried
MAX_CONSTANT = 12  # nodes in a constant factor that is carried along without a name
MAX_RESTATED = 75  # nodes in a result that is repeated with its constant written out
MAX_COEFFICIENT = 4  # symbols in such a coefficient


class Divergent(Undecided):
    """The integral is proved to be infinite."""


@dataclass(frozen=True)
class Stage:
    """`mass` is the integral of `kernel` over the range of `name`, as the reader is shown it; `total` is SymPy's."""

    name: Name
    range: Range
    kernel: Formula
    mass: Formula
    total: Total


def closed_order(
    work: Workings, product: Formula, ranges: Mapping[Name, Range], last: Name | None = None
) -> tuple[Name, ...] | None:
    """An order in which each integral has a closed form, or one is proved to diverge."""
    parameters = [work.page.sympy(name) for name in work.problem.parameters]
    for order in islice((each for each in permutations(ranges) if last in (None, each[-1])), MAX_ORDERS):
        rest = product
        for name in order:
            factors = separate(work, rest, [name])
            total = work.total(factors.kernel, name, ranges[name])
            if total.status == "unknown" or any(c.has(*parameters) for c in total.conditions):
                break
            if total.status == "divergent" or name == order[-1]:
                return order
            rest = factors.constant * Evaluation(work, name, total, factors.kernel).value
    return None


def integrate_out(
    work: Workings, product: Formula, ranges: Mapping[Name, Range], heads: Sequence[Formula]
) -> tuple[list[Stage], Formula]:
    """`heads[0]` equals the product, and each later head is the integral of the one before.

    Returns the value of the last, with no letter for its constant factor.
    """
    page, stages, constants = work.page, [], {}
    for (name, range), before, head in zip(ranges.items(), heads, heads[1:]):
        factors = kernel_of(work, before, product, [name], constants)
        scale, discrete = factors.constant, int(range.integer)
        if len(ranges) == 1 and head == work.density(DATA):
            page.say("evidence.normalise", discrete=discrete)
        else:
            page.say("evidence.integrate", name=name, discrete=discrete, outside=int(scale != ONE))
        page.define(head, tidy(scale * over(factors.kernel, name, range)))
        stage, product = _evaluate(work, head, factors, name, range, constants if head == heads[-1] else {})
        stages.append(stage)
    return stages, product


def kernel_of(
    work: Workings,
    head: Formula,
    product: Formula,
    names: Sequence[Name],
    constants: dict[Formula, Formula],
    square: bool = True,
) -> Factors:
    """Displays `head` as a constant times a kernel in the names, unless it is written so already.

    A long constant gets a letter, which is entered in `constants`.
    """
    page, factors = work.page, separate(work, product, names)
    squared = square and _is_open_square(factors, page.sympy(names[0]))
    if squared:
        factors = _complete_square(work, factors, names[0])
    outer, definitions = separate(work, factors.constant, work.problem.parameters), []
    if square:
        (factors, definitions), (outer, more) = (_named_coefficients(work, each) for each in (factors, outer))
        definitions += more
    constant = outer.constant
    if nodes(constant) > MAX_CONSTANT:
        constant = work.name(page.fresh("C", "K", "A"), constant)
        constants[constant] = t.substitute(outer.constant, constants)
        definitions.insert(0, t.equal(constant, outer.constant))
    factors = replace(factors, constant=tidy(constant * outer.kernel))
    collected = t.equal(head, tidy(factors.constant * factors.kernel))
    if not (squared or definitions or factors.merged or outer.merged):
        page.checked(collected)
        return factors
    key = "evidence.put_back" if squared else "evidence.collect" if factors.merged else "evidence.separate"
    page.say(key, names=tuple(names), constant=constant if constant in constants else None)
    page.show(collected)
    if definitions:
        page.say("evidence.where")
        page.show(*definitions)
    return factors


def _named_coefficients(work: Workings, factors: Factors) -> tuple[Factors, list[t.Relation]]:
    exponent, definitions = dict(factors.exponent), []
    for shape, coefficient in factors.exponent.items():
        if size(coefficient) > MAX_COEFFICIENT and work.sign(coefficient) == -1:
            body = work.page.write(-coefficient)
            if work.is_free(body):
                name = work.abbreviate(body, "b", "beta", "r", range=POSITIVE)
                exponent[shape] = -work.page.sympy(name)
                definitions.append(work.with_value(name, body))
    return replace(factors, exponent=exponent), definitions


def _is_open_square(factors: Factors, x: Any) -> bool:
    """Whether the exponent is a quadratic that is not yet a single square."""
    terms = like_terms(sympy.Add(*(c * shape for shape, c in factors.exponent.items())), x)
    is_quadratic = x**2 in terms and x in terms and set(terms) <= {1, x, x**2}
    return is_quadratic and len(factors.exponent) > 1 and factors.work.sign(terms[x**2]) == -1


def _complete_square(work: Workings, factors: Factors, name: Name) -> Factors:
    """-Aθ²/2 + Bθ + c = -(θ - m)²/(2v) + (c + B²/(2A)), with v = 1/A and m = B/A."""
    page, x = work.page, work.page.sympy(name)
    exponent = sympy.Add(*(coefficient * shape for shape, coefficient in factors.exponent.items()))
    terms = like_terms(exponent, x)
    precision, pull = -2 * terms[x**2], terms[x]
    mean, variance = factored(pull / precision), factored(1 / precision)
    rest = page.write(factored(exponent.xreplace({x: mean})))
    written = t.add(*factors.terms)
    expanded = tidy(t.add(-(page.write(precision) * name**2 / 2), page.write(pull) * name, page.write(terms.get(1, 0))))
    if set(factors.exponent) == {x, x**2}:
        page.say("evidence.sorted", name=name, quadratic=page.checked(t.equal(written, expanded)).sides[-1])
        written = expanded
    else:
        page.say("evidence.quadratic", name=name)
        page.show(t.equal(written, expanded))
    definitions, ratio = [], []
    if work.is_free(body := page.write(variance)) and not variance.is_Atom:
        v = work.abbreviate(body, "v", "w", "s", range=POSITIVE)
        definitions.append(work.with_value(v, *[1 / page.write(precision)] * precision.is_Add, body))
        variance, ratio = page.sympy(v), [v * page.write(pull)]
    if work.is_free(body := page.write(mean)) and not mean.is_Atom:
        m = work.abbreviate(body, "m", "c", "u")
        definitions.append(work.with_value(m, *ratio, body))
        mean = page.sympy(m)
    if definitions:
        page.say("evidence.centre", name=name, names=tuple(each.sides[0] for each in definitions))
        page.show(*definitions)
    square = replace(factors, exponent={(x - mean) ** 2: -1 / (2 * variance)})
    page.say("evidence.square", name=name)
    page.show(t.equal(written, tidy(t.add(*square.terms, rest))))
    return replace(square, constant=factors.constant * t.call("exp", rest))


def _evaluate(
    work: Workings, head: Formula, factors: Factors, name: Name, range: Range, constants: Mapping[Formula, Formula]
) -> tuple[Stage, Formula]:
    page, scale, total = work.page, factors.constant, work.total(factors.kernel, name, range)
    if total.status == "divergent":
        raise Divergent(divergence(work, total, name))
    if total.status == "unknown":
        raise Undecided(sentence("evidence.lost"))
    evaluation = Evaluation(work, name, total, factors.kernel)
    conditions = work.require(total)
    if evaluation.is_rearranged:
        evaluation.say_how()
        page.show(t.equal(head, evaluation.rearranged(scale)))
    evaluation.explain()
    if conditions:
        page.say("evidence.provided", conditions=conditions)
    sides, mass = evaluation.sides(scale), evaluation.value
    if len(sides) > 1:
        page.say("evidence.factorials")
    if evaluation.by_antiderivative:
        sides.append(fraction(scale, mass))
    value = under_one_root(work, t.substitute(scale, constants), mass)
    if not t.free_names(value) and total.reduced.is_Rational:
        mass, value = page.write(total.reduced), page.write(reduced(page.sympy(value)))
        sides = sides[:1] if evaluation.by_antiderivative else sides
    shown = work.with_value(head, *sides, *[value] * (nodes(value) <= MAX_RESTATED))
    page.show(shown)
    page.let(head, value)
    if nodes(value) > MAX_RESTATED:
        page.checked(t.equal(head, sides[-1]))
    return Stage(name, range, factors.kernel, mass, total), value


def divergence(work: Workings, total: Total, name: Name) -> Sentence:
    """Why the total is infinite."""
    (failed,) = total.conditions
    if total.pieces and (piece := total.pieces[0]).form.antiderivative is None:
        fact = work.page.checked(t.chain(work.page.write(failed), "<=", 0))
        return sentence("evidence.diverges", integral=noun(piece), value=fact.sides[0])
    return sentence("evidence.unbounded", name=name, discrete=int(not total.pieces))
