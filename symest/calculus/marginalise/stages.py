"""Unknowns are integrated out of a product one at a time, each by the standard integral that its kernel has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from itertools import islice, permutations

from ...algebra.integrals import Total, reduced
from ...algebra.rewriting import size
from ...derivation import Sentence, sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Range
from ...formula.tidy import ONE, tidy
from ...formula.tree import Formula, Name
from ...frozen import frozen
from ...kernel.facts import Undecided
from ...kernel.posteriors import by_comparison, integrated, over
from ..joint.summary import nodes
from .factors import Factors, fraction, separate, under_one_root
from .integration import DATA, InfiniteIntegral, Integration, Weight
from .square import as_square, complete_square, is_quadratic
from .standard import Evaluation, noun
from .tails import poles

MAX_ORDERS = 6  # of integration that are tried
MAX_CONSTANT = 12  # nodes in a constant factor that is carried along without a name
MAX_RESTATED = 75  # nodes in a result that is repeated with its constant written out
MAX_COEFFICIENT = 4  # symbols in such a coefficient


@frozen
class InnerIntegral:
    """`mass` is the integral of `kernel` over the range of `name`, as the reader is shown it; `total` is SymPy's.

    It takes the weight `before` to the weight `after`.
    """

    name: Name
    range: Range
    kernel: Formula
    mass: Formula
    total: Total
    before: Weight
    after: Weight


def closed_order(
    work: Integration, product: Formula, ranges: Mapping[Name, Range], last: Name | None = None
) -> tuple[Name, ...] | None:
    """An order in which each integral has a closed form, or one is proved to diverge."""
    parameters = [work.page.sympy(name) for name in work.problem.parameters]
    # A mean goes before its variance: the other way round, the formulas are far longer.
    names = sorted(ranges, key=lambda name: bool(ranges[name].formulas))
    for order in islice((each for each in permutations(names) if last in (None, each[-1])), MAX_ORDERS):
        if any(
            name.text in t.free_names(end)
            for k, name in enumerate(order)
            for x in order[k + 1 :]
            for end in ranges[x].formulas
        ):
            continue  # a range that moves with an unknown is integrated over first
        rest = product
        for name in order:
            factors = separate(work, rest, [name])
            if is_quadratic(factors, name):
                factors = as_square(factors, name)
            total = work.total(factors.kernel, name, ranges[name])
            if total.status == "unknown" or any(c.has(*parameters) for c in total.conditions):
                break
            if total.status == "divergent" or name == order[-1]:
                return order
            rest = factors.constant * work.page.write(total.value)
    return None


def integrate_out(
    work: Integration, weight: Weight, order: Sequence[Name], heads: Sequence[Formula], told: bool = True
) -> list[InnerIntegral]:
    """`heads[0]` equals the weight, and each later head is the integral of the one before.

    The last has no letter for its constant factor. Unless the integrals are `told`, only their kernels are shown.
    """
    page, stages = work.page, list[InnerIntegral]()
    constants: dict[Formula, Formula] = {}
    for name, before, head in zip(order, heads, heads[1:]):
        factors, range = kernel_of(work, before, weight.claim.formula, [name], constants), weight.claim.ranges[name]
        scale, discrete = factors.constant, int(range.integer)
        with nullcontext() if told else page.quietly():
            if len(order) == 1 and head == work.density(DATA):
                page.say("evidence.normalise", discrete=discrete)
            else:
                page.say("evidence.integrate", name=name, discrete=discrete, outside=int(scale != ONE))
            page.define(head, tidy(scale * over(factors.kernel, name, range)))
            stages.append(_evaluate(work, weight, head, factors, name, constants if head == heads[-1] else {}))
        weight = stages[-1].after
    return stages


def kernel_of(
    work: Integration,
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
    squared = square and is_quadratic(factors, names[0])
    if squared:
        factors = complete_square(work, factors, names[0])
    outer = separate(work, factors.constant, work.problem.parameters)
    definitions: list[t.Relation] = []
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
    only_constant = constant in constants and not factors.merged and not outer.merged
    key = "evidence.put_back" if squared else "evidence.separate" if only_constant else "evidence.collect"
    page.say(key, names=tuple(names), constant=constant if constant in constants else None)
    with page.routine() if only_constant else nullcontext():
        page.show(collected)
    if definitions:
        page.say("evidence.where")
        page.show(*definitions)
    return factors


def _named_coefficients(work: Integration, factors: Factors) -> tuple[Factors, list[t.Relation]]:
    exponent, definitions = dict(factors.exponent), []
    if any(is_quadratic(factors, name) for name in work.problem.parameters):
        return factors, []
    for shape, coefficient in factors.exponent.items():
        if size(coefficient) > MAX_COEFFICIENT and work.sign(coefficient) == -1:
            body = work.page.write(-coefficient)
            if work.is_free(body):
                name = work.abbreviate(body, "b", "beta", "r", range=POSITIVE)
                exponent[shape] = -work.page.sympy(name)
                definitions.append(work.with_value(name, body))
    return replace(factors, exponent=exponent), definitions


def _evaluate(
    work: Integration, weight: Weight, head: Formula, factors: Factors, name: Name, constants: Mapping[Formula, Formula]
) -> InnerIntegral:
    page, scale, range = work.page, factors.constant, weight.claim.ranges[name]
    total = finite_total(work, weight, factors.kernel, name)
    evaluation = Evaluation(work, name, total, factors.kernel)
    conditions = work.require(total)
    sides, mass = evaluation.sides(scale), evaluation.value
    by_factorials = len(sides) > 1
    if evaluation.by_antiderivative:
        sides.append(fraction(scale, mass))
    value = under_one_root(work, t.substitute(scale, constants), mass)
    if not t.free_names(value) and total.reduced.is_Rational:
        mass, value = page.write(total.reduced), page.write(reduced(page.sympy(value)))
        sides = sides[:1] if evaluation.by_antiderivative else sides
    after = integrated(page.context, weight, [name], scale, factors.kernel, value, *work.conditions)
    if evaluation.is_rearranged:
        evaluation.say_how()
        page.let(head, value)
        with page.routine():
            page.show(t.equal(head, evaluation.rearranged(scale)))
    evaluation.explain()
    if conditions:
        page.say("evidence.provided", conditions=conditions)
    if by_factorials:
        page.say("evidence.factorials")
    work.show(after, head, *sides, *[value] * (nodes(value) <= MAX_RESTATED))
    return InnerIntegral(name, range, factors.kernel, mass, total, weight, after)


def finite_total(work: Integration, weight: Weight, kernel: Formula, name: Name) -> Total:
    """Of the kernel, which is the weight but for a constant. Raises `InfiniteIntegral` where it is infinite."""
    total = work.total(kernel, name, weight.claim.ranges[name])
    if total.status == "divergent":
        fact = by_comparison(work.page.context, weight, name, *poles(work, kernel, name))
        raise InfiniteIntegral(_divergence(work, total, name), fact)
    if total.status == "unknown":
        raise Undecided(sentence("evidence.lost"))
    return total


def _divergence(work: Integration, total: Total, name: Name) -> Sentence:
    """Why the total is infinite."""
    (failed,) = total.conditions
    if total.pieces and (piece := total.pieces[0]).form.antiderivative is None:
        argument = work.page.checked(t.chain(work.page.write(failed), "<=", 0)).sides[0]
        return sentence("evidence.diverges", integral=noun(piece), value=work.valued(argument))
    return sentence("evidence.unbounded", name=name, discrete=int(not total.pieces))
