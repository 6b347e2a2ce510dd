"""The Cramér–Rao bound for parameters that are vectors, matrices or sequences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from ...algebra.matrices.expression import ONE, SCALAR, Expression, Term, added, identity, scalar, zero
from ...algebra.matrices.operations import held, inverse, loosened, total
from ...algebra.matrices.reading import read
from ...algebra.matrices.writing import write
from ...algebra.neatness import neat
from ...formula import tree as t
from ...formula.context import Variable, integers
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name, Relation, equal
from ...judge import judge
from ...judge.claims import Comparison
from ...kernel.blocks import (
    block_bound,
    block_of_inverse,
    bound_by_direction,
    simplex_bound,
    trials_in,
    with_categories,
)
from ...kernel.bounds import Bound
from ...kernel.densities import entry as entry_of
from ...kernel.facts import Fact
from ...kernel.information import Information, entries_of
from ...kernel.sampling import observed_in
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..workings import Workings, kind, nonsingular
from .arrays import Blocks, NormalForm, in_blocks, normal_form, span_of, spread_block

Found = dict[Name, Fact[Bound]]


def of_simplex(page: Page, problem: Problem, information: Fact[Information]) -> Found:
    claim = information.claim
    if len(claim.entry) != 2:
        raise NoMatch
    (p,), (j, k), (sample,) = claim.parameters, claim.entry, problem.samples
    entry, same, last = Name(p.text), t.call("indicator", equal(j, k)), problem.variables[p.text].shape[0]
    trials = trials_in(sample, p)
    assert trials
    draws = sample.fold("sum", trials) if sample.index.text in t.free_names(trials) else tidy(trials * sample.count)
    inverted, bound = (entry[k] * same - entry[j] * entry[k]) / draws, entry[k] * (1 - entry[k]) / draws
    fact = simplex_bound(page.context, problem, information, inverted, bound)
    with page.scope(with_categories(page.context, p, (j, k))):
        letter, m = page.fresh("C", "V"), page.fresh("m", "l", "r")
        page.say("categorical.inverse")
        page.define(letter[j, k], inverted)
        page.say("categorical.check_inverse")
        page.show(equal(t.Fold("sum", t.substitute(claim.head, {k: m}) * letter[m, k], m, ONE, last - 1), same))
        page.say("categorical.diagonal", last=equal(k, last))
        page.show(equal(letter[k, k], bound))
    return {p: fact}


def of_classes(page: Page, problem: Problem, information: Fact[Information]) -> Found:
    claim, found = information.claim, {}
    if len(claim.entry) != 1:
        raise NoMatch
    entries, several = entries_of(claim.formula), len(claim.parameters) > 1
    diagonal = all(entry == t.number(0) for (j, k), entry in entries.items() if j != k)
    page.say(
        "quality.inverse" if diagonal and several else "quality.inverse_unwritten" if several else "quality.reciprocal",
        diagonal=True,
        restated=(),
    )
    for j, name in enumerate(claim.parameters):
        scalars = page.scalars()
        general = t.Index(claim.head**-1, (t.number(j + 1),) * 2) if several else 1 / claim.head
        value = scalars.write(neat(1 / scalars.sympy(entries[j, j]))) if diagonal else general
        found[name] = block_bound(page.context, problem, information, name, value, value, None, ())
        if diagonal:
            page.show(equal(general, value))
    return found


@dataclass
class _Inversion:
    """Inverts a matrix of blocks that is a number times a sum of products, in the statistics that the page has."""

    workings: Workings
    problem: Problem
    conditions: list[Relation] = field(default_factory=list)

    def inverse(self, names: Sequence[Name], blocks: Blocks) -> Blocks:
        """Raises `NoMatch` for more than a vector and a number that are tied to each other."""
        found: Blocks = {(a, b): zero(blocks[a, b].shape) for a in names for b in names}
        for name in names:
            tied = sorted((x for x in names if blocks[name, x].terms), key=lambda x: blocks[x, x].shape == SCALAR)
            if len(tied) > 2 or not tied or len(tied) == 2 and not blocks[tied[1], tied[1]].commutes:
                raise NoMatch
            if name == tied[0]:
                found |= self._of_one(name, blocks) if len(tied) == 1 else self._centred(tied[0], tied[1], blocks)
        return found

    def _split(self, block: Expression) -> tuple[Expression, Expression]:
        """The factor that holds the parameters, and the rest."""
        unknown = {name.text for name in self.problem.parameters}
        (term, *others), context = block.terms, self.workings.page.context
        own = [
            item for item in term.scalars if isinstance(item[0], Formula) and item[0] != self.problem.samples[0].count
        ]
        factor = Expression((Term(term.number if not others else Fraction(1), tuple(own)),))
        rest = inverse(factor) * block
        if context.dependencies(write(rest)) & unknown and any(isinstance(x, t.Fold) for x in write(rest).walk()):
            raise NoMatch
        return factor, rest

    def _of_one(self, name: Name, blocks: Blocks) -> Blocks:
        factor, rest = self._split(blocks[name, name])
        if any(isinstance(node, t.Fold) for node in write(rest).walk()):
            rest = self._invertible(self._named(rest, "T", "G"))
        elif len(rest.terms) == 1 and len(word := rest.terms[0].word) > 1:
            if any(each != word[0] for each in word):
                self.conditions.append(nonsingular(write(Expression((Term(word=word),), rest.shape)), rest.shape))
            else:  # a power of one matrix
                powers = tuple(each.inverse for each in word)
                return {
                    (name, name): inverse(factor * Expression((rest.terms[0].coefficient,)))
                    * Expression((Term(word=powers),), rest.shape)
                }
        return {(name, name): inverse(factor) * inverse(rest)}

    def _centred(self, vector: Name, number: Name, blocks: Blocks) -> Blocks:
        """Eliminating the number centres the covariates of the vector."""
        factor, square = self._split(blocks[vector, vector])
        count, pull = (inverse(factor) * blocks[name, number] for name in (number, vector))
        mean = self._named(inverse(count) * pull, "m", "c")
        scatter = self._invertible(self._named(square - held(count) * mean * mean.T, "S", "G"))
        spread = inverse(factor) * inverse(scatter)
        lever = mean.T * inverse(scatter) * mean
        own = inverse(factor) * (inverse(count) + (lever if lever.commutes else scalar(loosened(lever))))
        return {
            (vector, vector): spread,
            (vector, number): -spread * mean,
            (number, vector): -mean.T * spread,
            (number, number): own,
        }

    def _invertible(self, matrix: Expression) -> Expression:
        self.conditions.append(nonsingular(write(matrix), matrix.shape))
        return matrix

    def _named(self, expression: Expression, *letters: str) -> Expression:
        """By the name that the page has for it, or by a new one."""
        workings, page, formula = self.workings, self.workings.page, write(expression)
        for name in (x.name for x in page.context.variables.values() if x.name in page.context.definitions):
            fits = workings.symbol(name).shape == expression.shape and not observed_in(name, self.problem, page.context)
            if fits and judge(Comparison(name, "=", formula), page.context, quick=True).holds:
                return workings.read(name)
        name = workings.name(expression, *letters)
        page.say("information.name")
        workings.display(name)
        return workings.read(name)


def _indices(page: Page, sizes: Sequence[Formula]) -> tuple[Name, ...]:
    with page.scope():
        letters = []
        for size in sizes:
            letters.append(page.fresh("j", "k", "l", "r", "s"))
            page.declare(Variable(letters[-1], integers(1, size)))
    return tuple(letters)


def _apart(matrix: Expression) -> tuple[Expression, Formula]:
    """A number, and the matrix that it multiplies."""
    (term, *others) = matrix.terms
    if others:
        return scalar(ONE), write(matrix)
    rest = write(Expression((Term(word=term.word),), matrix.shape)) if term.word else t.Identity(matrix.shape[0])
    return Expression((term.coefficient,)), rest


def of_blocks(page: Page, problem: Problem, information: Fact[Information]) -> Found:
    """The information is a matrix, with a row of blocks for each parameter."""
    claim, workings = information.claim, Workings(page)
    if claim.directions:
        raise NoMatch
    names, inversion = claim.parameters, _Inversion(workings, problem)
    sizes = {name: workings.symbol(name).shape[0] for name in names}
    try:
        with page.tentatively():
            inverted = inversion.inverse(names, _blocks(page, claim, sizes))
    except NoMatch:
        return _by_the_inverse(page, problem, information, sizes)
    page.assume(*inversion.conditions)
    page.say("information.invert", tied=any(block.terms for (a, b), block in inverted.items() if a != b))
    page.show(equal(claim.head**-1, in_blocks(names, inverted)))
    found = {}
    for name in names:
        block, (index,) = inverted[name, name], _indices(page, [sizes[name]])
        factor, matrix = _apart(block)
        entry = (
            write(factor) if isinstance(matrix, t.Identity) else tidy(write(factor) * entry_of(matrix, index, index))
        )
        value = write(block)
        entry = entry if name.bold else value
        found[name] = block_bound(page.context, problem, information, name, value, entry, index, inversion.conditions)
    return found


@rule
def _blocks(page: Page, information: Information, sizes: Mapping[Name, Formula]) -> Blocks:
    names, formula = information.parameters, information.formula
    rows = formula.rows if len(names) > 1 and isinstance(formula, t.Array) else ((formula,),)
    cells = ((a, b, read(cell, page.context, hold=True)) for a, row in zip(names, rows) for b, cell in zip(names, row))
    return {(a, b): Expression(cell.terms, (sizes[a], sizes[b])) for a, b, cell in cells}


def _by_the_inverse(
    page: Page, problem: Problem, information: Fact[Information], sizes: Mapping[Name, Formula]
) -> Found:
    claim, found, start = information.claim, {}, list[Formula]()
    head, several = claim.head, len(claim.parameters) > 1
    provided = (t.chain(t.call("det", head), ">", 0),)
    page.say("quality.inverse_unwritten")
    for name, size in sizes.items():
        (index,) = _indices(page, [size])
        place = t.add(index, *start) if name.bold else page.write(page.sympy(t.add(*start, 1)))
        entry, block = t.Index(t.Group(head**-1), (place, place)), head**-1
        if name.bold and several:
            page.let(
                block := Name(page.fresh("V", "C", "B").labelled(name.text).text, True),
                block_of_inverse(problem, claim, name),
            )
            page.say("information.block", block=block, name=name)
        value = block if name.bold else entry
        found[name] = block_bound(page.context, problem, information, name, value, entry, index, provided)
        start.append(size)
    return found


def of_directions(page: Page, problem: Problem, information: Fact[Information]) -> Found:
    """The information is a quadratic form, as it is where a parameter of normal vectors is a matrix."""
    workings, names = Workings(page), information.claim.parameters
    forms = [(sample, normal_form(page, problem, sample)) for sample in problem.samples]
    inversion, found = _Inversion(workings, problem), {}
    means = [name for name in names if any(name in form.effects for _, form in forms)]
    on_right = any(kind(workings.symbol(name).shape) == "matrix" for name in means)
    inverted = inversion.inverse(means, _gram(workings, forms, means, on_right))
    page.assume(*inversion.conditions)
    page.say("information.solve_direction")
    for name in names:
        shape = problem.variables[name.text].shape
        probes = Name("any:u", True), Name("any:v", True)
        with page.scope():
            page.declare(*(Variable(probe, shape=(size,)) for probe, size in zip(probes, shape)))
            u, v = (workings.factor(probe) if k < len(shape) else scalar(ONE) for k, probe in enumerate(probes))
            if name not in means:
                moves, factor, matrices = _for_spread(workings, forms, name, u, v)
            elif on_right:
                (covariance,) = {form.covariance for _, form in forms if name in form.effects}
                moves = {
                    x: write(covariance * u) * write(v.T * held(inverted[name, x]))
                    for x in means
                    if inverted[name, x].terms
                }
                (a, left), (b, right) = _apart(covariance * identity(u.shape[0])), _apart(held(inverted[name, name]))
                factor, matrices = (
                    (write(a * b), [left, right])
                    if len(shape) == 2
                    else (write(a * held(inverted[name, name])), [left])
                )
            else:
                moves = {x: write(held(inverted[x, name]) * u) for x in means if inverted[x, name].terms}
                a, left = _apart(inverted[name, name])
                factor, matrices = (write(a), [left]) if shape else (write(inverted[name, name]), [])
        solution = {x: moves.get(x, 0 * x) for x in names}
        parts = probes, solution, factor, matrices, _indices(page, shape), inversion.conditions
        found[name] = bound_by_direction(page.context, problem, information, name, *parts)
    return found


@rule
def _gram(
    workings: Workings, forms: Sequence[tuple[Sample, NormalForm]], names: Sequence[Name], on_right: bool
) -> Blocks:
    """Σ z zᵀ where each term of the mean is a coefficient times z; otherwise the information about the mean."""
    blocks: Blocks = {}
    sizes = {name: workings.symbol(name).shape[on_right] for name in names}
    for a, b in ((a, b) for a in names for b in names):
        parts = []
        for sample, form in ((sample, form) for sample, form in forms if a in form.effects and b in form.effects):
            first, second = form.effects[a], form.effects[b]
            alike = all(other.covariance == form.covariance for _, other in forms if a in other.effects)
            if on_right and not (first.left.is_isotropic and alike and sample.index.text not in form.covariance.names):
                raise NoMatch
            left, right = (
                Expression(x.left.terms) * held(x.right) if on_right else held(x.left) * held(x.right)
                for x in (first, second)
            )
            parts.append(
                total(left * right.T if on_right else left.T * inverse(form.covariance) * right, span_of(sample))
            )
        blocks[a, b] = Expression(added(parts).terms, (sizes[a], sizes[b]))
    return blocks


def _for_spread(
    workings: Workings, forms: Sequence[tuple[Sample, NormalForm]], name: Name, u: Expression, v: Expression
) -> tuple[dict[Name, Formula], Formula, list[Formula]]:
    own = [(sample, form) for sample, form in forms if form.spread == name]
    count = t.add(*(sample.count for sample, _ in own))
    if kind(workings.symbol(name).shape) == "matrix":
        return {name: 1 / count * name * write(u * v.T + v * u.T) * name}, 1 / count, [name, name]
    if name.bold:
        square = t.call("diag", name) ** 2
        return {name: 2 / count * square * write(u)}, 2 / count, [square]
    block = added(total(spread_block(workings, form, name), span_of(sample)) for sample, form in own)
    return {name: write(inverse(block))}, write(inverse(block)), []
