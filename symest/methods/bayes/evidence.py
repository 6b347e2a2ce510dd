"""The evidence: the parameters are integrated out of likelihood times prior, one at a time."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations
from typing import Any

import sympy

from ...algebra.integrals import Total
from ...algebra.integrals.kernel import like_terms
from ...algebra.rewriting import factored, shortest, size
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ..page import Undecided
from .factors import Factors, fraction, separate
from .standard import Evaluation, noun
from .workings import Workings, nodes, over

MAX_ORDERS = 6  # of integration that are tried
MAX_CONSTANT = 12  # nodes in a constant factor that is carried along without a name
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
            rest = factors.constant * Evaluation(work, name, total).value
    return None


def integrate_out(
    work: Workings, product: Formula, ranges: Mapping[Name, Range], heads: Sequence[Formula]
) -> tuple[list[Stage], Formula]:
    """`heads[0]` equals the product, and each later head is the integral of the one before. Returns the last's value."""
    page, stages = work.page, []
    for (name, range), before, head in zip(ranges.items(), heads, heads[1:]):
        factors = kernel_of(work, before, product, [name])
        scale = named_constant(work, factors.constant, [name])
        key = "evidence.integrate" if len(ranges) > 1 or not _is_evidence(head) else "evidence.normalise"
        page.say(key, name=name, discrete=int(range.integer), outside=int(scale != ONE))
        page.define(head, tidy(scale * over(factors.kernel, name, range)))
        stage = _evaluate(work, head, scale, factors, name, range)
        product = page.context.definitions[head]
        stages.append(stage)
    return stages, product


def named_constant(work: Workings, constant: Formula, names: Sequence[Name]) -> Formula:
    """A letter for it, if it is too long to carry along."""
    if nodes(constant) <= MAX_CONSTANT or not work.is_free(constant):
        return constant
    name = work.name(work.page.fresh("C", "K", "c"), constant)
    work.page.say("evidence.constant", constant=name, name=tuple(names))
    work.page.given(t.equal(name, constant))
    return name


def _is_evidence(head: Formula) -> bool:
    return isinstance(head, t.Apply) and not head.given


def kernel_of(work: Workings, head: Formula, product: Formula, names: Sequence[Name], square: bool = True) -> Factors:
    """Displays `head` as a constant times a kernel in the names, unless it is written so already."""
    page, factors, name = work.page, separate(work, product, names), tuple(names)
    if square and _is_open_square(factors, page.sympy(names[0])):
        factors = _complete_square(work, factors, names[0])
        page.say("evidence.put_back")
    else:
        factors, definitions = _named_coefficients(work, factors) if square else (factors, [])
        if not definitions and nodes(factors.constant * factors.kernel) >= nodes(tidy(product)) - 1:
            page.checked(t.equal(product, factors.constant * factors.kernel))
            return factors
        if definitions:
            page.say("evidence.abbreviate", name=name)
            page.show(*definitions)
        page.say("evidence.collect", name=name)
    page.show(t.equal(head, tidy(factors.constant * factors.kernel)))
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
    rest = factored(exponent.xreplace({x: mean}))
    written = t.add(*factors.terms)
    expanded = t.add(-(page.write(precision) * name**2 / 2), page.write(pull) * name, page.write(terms.get(1, 0)))
    page.say("evidence.quadratic", name=name)
    page.show(t.equal(written, tidy(expanded)))
    definitions = []
    if work.is_free(body := page.write(variance)) and not variance.is_Atom:
        v = work.abbreviate(body, "v", "w", "s", range=POSITIVE)
        definitions.append(work.with_value(v, *[1 / page.write(precision)] * precision.is_Add, body))
        variance = page.sympy(v)
    if work.is_free(body := page.write(mean)) and not mean.is_Atom:
        m = work.abbreviate(body, "m", "c", "u")
        definitions.append(work.with_value(m, body))
        mean = page.sympy(m)
    if definitions:
        page.say("evidence.centre", name=name, several=int(len(definitions) > 1))
        page.show(*definitions)
    square = replace(factors, exponent={(x - mean) ** 2: -1 / (2 * variance)})
    page.say("evidence.square", name=name)
    page.show(t.equal(written, tidy(t.add(*square.terms, page.write(rest)))))
    return replace(square, constant=separate(work, factors.constant * t.call("exp", page.write(rest)), []).constant)


def _evaluate(work: Workings, head: Formula, scale: Formula, factors: Factors, name: Name, range: Range) -> Stage:
    page, total = work.page, work.total(factors.kernel, name, range)
    if total.status == "divergent":
        raise Divergent(divergence(work, total, name))
    if total.status == "unknown":
        raise Undecided(sentence("evidence.lost"))
    evaluation = Evaluation(work, name, total)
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
    value = fraction(factors.constant, mass)
    if not t.free_names(value) and (number := page.sympy(value)).is_number and (exact := total.reduced).is_Rational:
        mass, value = page.write(exact), page.write(shortest(number.rewrite(sympy.gamma)))
    page.show(work.with_value(head, *sides, *[fraction(scale, mass)] * evaluation.by_antiderivative, value))
    page.let(head, value)
    return Stage(name, range, factors.kernel, mass, total)


def divergence(work: Workings, total: Total, name: Name) -> Sentence:
    """Why the total is infinite."""
    (failed,) = total.conditions
    if total.pieces and (piece := total.pieces[0]).form.antiderivative is None:
        fact = work.page.checked(t.chain(work.page.write(failed), "<=", 0))
        return sentence("evidence.diverges", integral=noun(piece), value=fact.sides[0])
    return sentence("evidence.unbounded", name=name, discrete=int(not total.pieces))
