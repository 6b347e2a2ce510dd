"""The information in one observation about parameters that are not plain numbers, by the form in which they enter."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from ...algebra.matrices.expression import SCALAR, Expression, Span, added, scalar, zero
from ...algebra.matrices.lemmas import Linear
from ...algebra.matrices.operations import held, inverse, size, substitute, total, trace
from ...algebra.matrices.reading import read
from ...algebra.matrices.writing import write
from ...algebra.neatness import neat
from ...algebra.scalars import has_arrays
from ...density.logarithm import logarithm
from ...density.squares import HALF, effects, squares_of
from ...formula import tree as t
from ...formula.context import Variable, integers
from ...formula.tidy import tidy
from ...formula.tree import Apply, Formula, Name, equal
from ...frozen import frozen
from ...kernel.attainment import normal_variate
from ...kernel.blocks import (
    category_score,
    cells_of,
    falls,
    information_by_chain_rule,
    information_by_class,
    information_of_category,
    information_of_cells,
    normal_information,
    trials_in,
)
from ...kernel.densities import entry
from ...kernel.facts import Fact
from ...kernel.information import Information, Regularity, entries_of
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from ...rules import NoMatch, rule
from ..condition import entry_index, index_over, members_of
from ..workings import Workings, kind
from .one import in_numbers, written

Blocks = dict[tuple[Name, Name], Expression]


@frozen
class Asked:
    """The information in one member of `sample`, to be called `head`."""

    page: Page
    problem: Problem
    regular: Fact[Regularity]
    sample: Sample
    label: str
    head: Apply
    first: bool

    @property
    def names(self) -> tuple[Name, ...]:
        return self.regular.claim.parameters

    @property
    def density(self) -> Formula:
        assert self.sample.distribution.density is not None
        return self.sample.distribution.density

    def in_numbers(self, names: Sequence[Name], stand_ins: Mapping[Formula, Formula]) -> Fact[Information]:
        head = replace(self.head, function=self.page.fresh("J", "K", bold=len(names) > 1), arguments=tuple(names))
        return in_numbers(self.page, self.problem, self.regular, self.sample, self.label, head, self.first, stand_ins)


def by_numbers(asked: Asked) -> Fact[Information]:
    variables = asked.problem.variables
    if any(variables[x.text].length for x in asked.names) or has_arrays(asked.density, asked.page.context):
        raise NoMatch
    if any(variables[x.text].shape for x in (*asked.names, *asked.sample.names)):
        raise NoMatch
    return in_numbers(asked.page, asked.problem, asked.regular, asked.sample, asked.label, asked.head, asked.first)


def by_cells(asked: Asked) -> Fact[Information]:
    """Counts in cells whose probabilities are functions of numbers."""
    page, cells, variables = asked.page, cells_of(asked.sample), asked.problem.variables
    if not cells or any(variables[x.text].shape or variables[x.text].length for x in asked.names):
        raise NoMatch
    trials = asked.sample.distribution.arguments["n"]
    terms, formula = _over_cells(page, cells, trials, asked.names)
    fact = information_of_cells(page.context, asked.problem, asked.regular, asked.sample, formula, asked.head)
    names = asked.names
    page.say("categorical.cells", trials=trials, several=len(names) > 1)
    if len(names) == 1:
        page.let(asked.head, formula)
        page.show(equal(asked.head, terms, formula))
    else:
        page.say("quality.order", names=names)
        page.state(fact, asked.head)
    return fact


@rule
def _over_cells(
    page: Page, cells: Sequence[Formula], trials: Formula, names: Sequence[Name]
) -> tuple[Formula, Formula]:
    """n Σ_c ∂p_c ∂p_c/p_c: its first entry term by term, and the whole in its simplest form."""
    chances, symbols = list(map(page.sympy, cells)), list(map(page.sympy, names))
    squares = (t.Group(page.write(p.diff(symbols[0]))) ** 2 / cell for p, cell in zip(chances, cells))
    entries = [[sum(p.diff(a) * p.diff(b) / p for p in chances) for b in symbols] for a in symbols]
    matrix = (page.sympy(trials) * sympy.ImmutableMatrix(entries)).applyfunc(neat)
    return trials * t.add(*squares), written(page, matrix)


def on_simplex(asked: Asked) -> Fact[Information]:
    """An observation that is k with probability p_k, or that counts several such draws."""
    page, sample, (p, *others) = asked.page, asked.sample, asked.names
    x, chance = sample.distribution.variates[0], Name(p.text)
    if others or len(asked.problem.samples) > 1 or not (trials := trials_in(sample, p)):
        raise NoMatch
    k, last = entry_index(page, p), asked.problem.variables[p.text].shape[0]
    j, u = index_over(page, integers(1, last), k), page.fresh("u", "s")
    formula = tidy(trials * falls(j, k) / chance[k] + trials / chance[last])
    fact = information_of_category(
        page.context, asked.problem, asked.regular, j, k, formula, t.Moment("E", (u[j] * u[k],))
    )
    is_counts = bool(asked.problem.variables[sample.names[0].text].shape)
    count = partial(entry if is_counts else falls, x)
    log = (
        t.Fold("sum", count(j) * t.call("log", chance[j]), j, t.number(1), last)
        if is_counts
        else t.call("log", chance[x])
    )
    page.say("categorical.free_entries", last=chance[last], entry=chance[k], log=log)
    page.define(u[k], category_score(count, p, k, last))
    page.say("categorical.information", size=None)
    if is_counts:
        page.say("categorical.by_trials", trials=trials)
    page.state(fact, fact.claim.head)
    return fact


def by_class(asked: Asked) -> Fact[Information]:
    """Each parameter that is a sequence enters through the member that one label chooses."""
    page, variables = asked.page, asked.problem.variables
    members = {x.base: x for x in asked.density.walk() if isinstance(x, t.Index) and x.base in asked.names}
    sequences = [name for name in asked.names if variables[name.text].length]
    if not sequences or any(variables[x.text].shape for x in asked.names) or has_arrays(asked.density, page.context):
        raise NoMatch
    if len({member.indices for member in members.values()}) != 1 or set(members) != set(sequences) or asked.sample.lag:
        raise NoMatch
    whole = asked.sample.fold("sum", t.call("log", asked.density))
    (k,) = (span.index for span in members_of(page, whole, sequences[0]).spans)
    if k in (span.index for span in asked.sample.spans):
        page.declare(replace(page.context.variables[k.text], name=(k := page.fresh("k", "l", "m", "r"))))
    own = {
        name: page.fresh(*(f"{x}{'' if len(members) == 1 else f'_{j}'}" for x in ("eta", "xi")))
        for j, name in enumerate(members, 1)
    }
    page.declare(*(Variable(new, variables[name.text].range.interior(), "parameter") for name, new in own.items()))
    page.say("quality.class_member", members=tuple(equal(own[name], member) for name, member in members.items()))
    stand_ins: dict[Formula, Formula] = {members[name]: new for name, new in own.items()}
    unit = asked.in_numbers([own.get(name, name) for name in asked.names], stand_ins)
    head = replace(asked.head, arguments=tuple(name[k] if name in own else name for name in asked.names))
    fact = information_by_class(page.context, asked.problem, unit, asked.names, k, head)
    page.say("quality.class_information", k=k, shared=len(own) < len(asked.names))
    page.state(fact, head)
    return fact


def through_predictors(asked: Asked) -> Fact[Information]:
    """The vectors enter through numbers that are linear in them, such as wᵀx + b."""
    page, sample, workings = asked.page, asked.sample, Workings(asked.page)
    parts = list(dict.fromkeys(_predictors(workings, asked.density, sample)))
    if sample.lag or not parts or any(asked.problem.variables[x.text].length for x in asked.names):
        raise NoMatch
    symbols, indices = list(map(workings.symbol, asked.names)), tuple(span.index for span in sample.spans)
    slopes = {part: _slopes(workings, part, asked.names) for part in parts}
    members = {part: _named(page, part, indices) for part in parts}
    stand_ins: dict[Formula, Formula] = {part: _as_number(member) for part, member in members.items()}
    page.declare(*(Variable(new, role="parameter") for new in stand_ins.values() if isinstance(new, Name)))
    left = [x for x in asked.names if x.text in t.free_names(t.substitute(asked.density, stand_ins))]
    page.say("quality.predictor", predictors=tuple(equal(members[part], part) for part in parts))
    unit = asked.in_numbers([*stand_ins.values(), *left], stand_ins)  # type: ignore[list-item]
    columns = [*slopes.values(), *(_slopes(workings, name, asked.names) for name in left)]
    entries = {
        p: t.substitute(e, {stand_ins[x]: members[x] for x in parts}) for p, e in entries_of(unit.claim.formula).items()
    }
    pairs = [(j, k) for j in range(len(columns)) for k in range(len(columns))]
    blocks = {
        (a, b): added(
            (_number(workings, entries[min(j, k), max(j, k)]) * columns[j][a] * columns[k][b].T for j, k in pairs),
            (x.shape[0], y.shape[0]),
        )
        for a, x in zip(asked.names, symbols)
        for b, y in zip(asked.names, symbols)
    }
    fact = information_by_chain_rule(
        page.context, asked.problem, unit, asked.names, in_blocks(asked.names, blocks), asked.head
    )
    page.say("quality.chain_rule", names=asked.names, several=len(asked.names) > 1)
    page.state(fact, asked.head)
    return fact


def _number(workings: Workings, formula: Formula) -> Expression:
    """A fraction of sums stays whole."""
    found = workings.read(formula)
    return found if len(found.terms) < 2 else scalar(formula)


def _predictors(workings: Workings, formula: Formula, sample: Sample) -> Iterator[Formula]:
    """The smallest numbers that hold an array, each with whatever is added to it."""
    context, observed = workings.page.context, {name.text for name in sample.names}

    def is_product(part: Formula) -> bool:
        inner = part.body if isinstance(part, t.Neg) else part
        return has_arrays(part, context) and any(workings.read(x).shape != SCALAR for x in inner.children())

    if not has_arrays(formula, context):
        return
    terms = formula.terms if isinstance(formula, t.Add) else (formula,)
    if not isinstance(formula, t.Neg) and any(map(is_product, terms)):
        if not t.free_names(formula) & observed and workings.read(formula).shape == SCALAR:
            yield formula
            return
        if is_product(formula):
            raise NoMatch
    for child in formula.children():
        yield from _predictors(workings, child, sample)


@rule
def _slopes(workings: Workings, linear: Formula, names: Sequence[Name]) -> dict[Name, Expression]:
    """The gradient by each name."""
    symbols = list(map(workings.symbol, names))
    if any(kind(symbol.shape) == "matrix" for symbol in symbols):
        raise NoMatch
    forms, rest = effects(workings.read(linear), symbols)
    if rest.names & {name.text for name in names}:
        raise NoMatch
    found = {form.unknown: (held(form.left) * held(form.right)).T for form in forms}
    return {name: found.get(symbol, zero(symbol.shape)) for name, symbol in zip(names, symbols)}


def _named(page: Page, part: Formula, indices: tuple[Name, ...]) -> t.Index:
    known = (head for head, body in page.context.definitions.items() if body == part and isinstance(head, t.Index))
    page.let(head := next(known, page.fresh("eta", "m", "xi", "zeta")[indices]), part)
    return head


def _as_number(member: t.Index) -> Name:
    """It prints as the member does."""
    return Name(member.base.text).labelled(",".join(index.text for index in member.indices))  # type: ignore[attr-defined]


def in_blocks(names: Sequence[Name], blocks: Blocks) -> Formula:
    rows = tuple(tuple(write(blocks[a, b]) for b in names) for a in names)
    return t.Array(rows) if len(names) > 1 else rows[0][0]


@frozen
class NormalForm:
    """A normal observation. `effects` are the terms of its mean; `spread` is the parameter in its covariance."""

    mean: Expression
    covariance: Expression
    effects: Mapping[Name, Linear]
    spread: Name | None


@rule
def normal_form(page: Page, problem: Problem, sample: Sample) -> NormalForm:
    workings, law, names = Workings(page), sample.distribution, problem.parameters
    if law.density is None or len(law.variates) > 1 or any(problem.variables[x.text].length for x in names):
        raise NoMatch
    gaussians = squares_of(logarithm(law.density, page.context), sample.names, page.context).gaussians
    if len(gaussians) != 1:
        raise NoMatch
    (gaussian,), x = gaussians, workings.read(normal_variate(law))
    mean = next(
        (m for m in (x - gaussian.residual, x + gaussian.residual) if sample.names[0].text not in m.names), None
    )
    spreads = [name for name in names if name.text in gaussian.covariance.names]
    if mean is None or len(spreads) > 1 or any(name.text in mean.names for name in spreads):
        raise NoMatch
    forms, rest = effects(mean, [workings.symbol(name) for name in names if name.text in mean.names])
    if rest.names & {name.text for name in names}:
        raise NoMatch
    found = {name: form for form in forms for name in names if form.unknown.formula == name}
    return NormalForm(Expression(mean.terms, x.shape), gaussian.covariance, found, next(iter(spreads), None))


def of_normal_vector(asked: Asked) -> Fact[Information]:
    page, problem, names, workings = asked.page, asked.problem, asked.names, Workings(asked.page)
    form = normal_form(page, problem, asked.sample)
    asked_of = {name: each for name, each in form.effects.items() if name in names}
    form = replace(form, effects=asked_of, spread=form.spread if form.spread in names else None)
    precision, rows = inverse(form.covariance), {name: workings.symbol(name).shape[0] for name in names}
    directions: tuple[Name, ...] = ()
    if any(kind(workings.symbol(name).shape) == "matrix" for name in names):
        moves = {name: workings.factor(_direction(workings, name)) for name in names}
        directions = tuple(_direction(workings, name) for name in names)
        shift = held(added((substitute(each.term, {x: moves[x]}) for x, each in form.effects.items()), form.mean.shape))
        parts = [write(shift.T * precision * shift)] * bool(shift.terms)
        parts += [_spread_form(workings, form, name, moves[name]) for name in names if name == form.spread]
        formula = t.add(*parts)
    else:
        slopes = {name: held(each.left) * held(each.right) for name, each in form.effects.items()}
        blocks = {(a, b): zero((rows[a], rows[b])) for a in names for b in names}
        blocks |= {(a, b): slopes[a].T * precision * slopes[b] for a in slopes for b in slopes}
        blocks |= {(name, name): spread_block(workings, form, name) for name in names if name == form.spread}
        formula = in_blocks(names, blocks)
    mean, covariance = write(form.mean) if form.mean.terms else workings.zeros(form.mean.shape), write(form.covariance)
    fact = normal_information(
        page.context, problem, asked.regular, asked.sample, mean, covariance, formula, directions, asked.head
    )
    page.say("information.normal", x=asked.sample.distribution.variates[0], mean=mean, covariance=covariance)
    if asked.first:
        page.say("information.normal_parts", mean=bool(form.effects), spread=bool(form.spread))
        if directions:
            page.say("information.along", names=names, directions=directions)
        else:
            page.say("information.matrix", names=names)
    page.state(fact, asked.head)
    return fact


def _direction(workings: Workings, name: Name) -> Name:
    """The same one each time that it is asked for."""
    variable, shape = workings.page.context.variables[name.text], workings.symbol(name).shape
    label = name.text.split(":")[-1].removesuffix("^2")
    direction = Name(Name("E" if kind(shape) == "matrix" else "e").labelled(label).text, shape != SCALAR)
    structure = "symmetric" if workings.symbol(name).symmetric else ""
    if getattr(workings.page.context.variables.get(direction.text), "role", "direction") != "direction":
        raise NoMatch
    workings.page.declare(Variable(direction, role="direction", shape=variable.shape, structure=structure))
    return direction


@rule
def spread_block(workings: Workings, form: NormalForm, name: Name) -> Expression:
    """Half the trace of the square of C⁻¹dC, for a number that scales C, or for the vector on its diagonal."""
    page, (term, *others) = workings.page, form.covariance.terms
    if name.bold:
        diagonal = workings.read(t.call("diag", name))
        if form.covariance != diagonal:
            raise NoMatch
        return inverse(diagonal) * inverse(diagonal) * HALF
    scale = write(Expression((term.coefficient,)))
    if others or any(name.text in factor.names for factor in term.word) or has_arrays(scale, page.context):
        raise NoMatch
    slope = page.sympy(scale).diff(page.sympy(name)) / page.sympy(scale)
    return size(form.mean.shape[0]) * _number(workings, page.write(neat(slope**2 / 2)))


def _spread_form(workings: Workings, form: NormalForm, name: Name, move: Expression) -> Formula:
    if kind(workings.symbol(name).shape) != "matrix":
        return write(move.T * spread_block(workings, form, name) * move)
    if form.covariance != workings.factor(name):
        raise NoMatch
    change = inverse(form.covariance) * move
    return write(trace(change * change) * HALF)


def span_of(sample: Sample) -> Span:
    (span, *inner) = sample.spans
    if inner or not isinstance(span.first, t.Number):
        raise NoMatch
    return Span(span.index, int(span.first.value), span.last)


@rule
def summed_blocks(page: Page, units: Sequence[Information]) -> Formula:
    """Over all the samples, block by block, with what is free of the index in front of each sum."""
    workings, grids = Workings(page), []
    for unit in units:
        assert unit.sample is not None
        blocked = len(unit.parameters) > 1 and not unit.directions
        rows = unit.formula.rows if blocked and isinstance(unit.formula, t.Array) else ((unit.formula,),)
        grids.append([[_summed(workings, entry, unit.sample) for entry in row] for row in rows])
    rows = tuple(tuple(_added(workings, cells) for cells in zip(*lines)) for lines in zip(*grids))
    return t.Array(rows) if len(rows) > 1 else rows[0][0]


def _summed(workings: Workings, entry: Formula, sample: Sample) -> Formula:
    context = workings.page.context
    if entry in (t.number(0), t.ZERO_ARRAY):
        return entry
    outer, *inner = sample.spans
    for chosen in (x for x in entry.walk() if inner and isinstance(x, t.Call) and x.function == "indicator"):
        if (sides := chosen.arguments[0].children())[0] == outer.index:  # one group is left of the outer sum
            entry, sample = (
                tidy(t.substitute(entry, {chosen: t.number(1), outer.index: sides[1]})),
                replace(sample, spans=tuple(inner)),
            )
            break
    if inner and not context.dependencies(entry) & {span.index.text for span in sample.spans}:
        scalars = workings.page.scalars()
        return scalars.write(neat(scalars.sympy(sample.count * entry)))
    with suppress(NoMatch):
        return write(total(read(entry, context, hold=True), span_of(sample)))
    varies = context.dependencies(entry) & {span.index.text for span in sample.spans}
    return sample.fold("sum", entry) if varies else sample.count * entry


def _added(workings: Workings, cells: Sequence[Formula]) -> Formula:
    kept = [cell for cell in cells if cell not in (t.number(0), t.ZERO_ARRAY)]
    return t.add(*kept) if kept else cells[0]
