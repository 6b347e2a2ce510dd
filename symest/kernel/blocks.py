"""The information about parameters that are vectors, matrices or sequences, and the bounds that follow from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ..derivation import sentence
from ..formula import tree as t
from ..formula.context import POSITIVE, REALS, Context, Law, Variable, integers
from ..formula.tidy import tidy
from ..formula.tree import Formula, Name, Relation
from ..judge.claims import Comparison
from ..model.distributions import distribution
from ..model.problem import Problem, Sample
from .bounds import Bound, of_all_data
from .densities import entry as entry_of
from .facts import Fact, Hypotheses, theorem
from .information import Information, Regularity, entries_of, is_regular, matrix_of
from .linear_estimators import stacked
from .means import inside_model
from .sampling import observed_in

ZERO, ONE, STEP = t.number(0), t.number(1), Name("any:t")


def rows_of(variable: Variable) -> Formula:
    return variable.shape[0] if variable.shape else ONE


def along(formula: Formula, moves: Mapping[Name, Formula]) -> Formula:
    """The derivative of the formula as each name moves in its direction."""
    moved = t.substitute(formula, {name: t.Group(name + STEP * direction) for name, direction in moves.items()})
    return t.At(t.Derivative(moved, (STEP,)), STEP, ZERO)


def free_directions(given: Hypotheses, problem: Problem, names: Sequence[Name]) -> dict[Name, Formula]:
    """A free direction for each name, of its shape; a symmetric matrix stays symmetric."""
    directions: dict[Name, Formula] = {}
    for k, variable in enumerate(problem.variables[name.text] for name in names):
        structure = "symmetric" if variable.structure in ("symmetric", "positive definite") else ""
        direction = Variable(Name(f"any:e{k}"), shape=variable.shape, structure=structure)
        given.context, directions[variable.name] = given.context.declare(direction), direction.name
    given.context = given.context.declare(Variable(STEP))
    return directions


def quadratic_form(information: Information, directions: Mapping[Name, Formula]) -> Formula:
    """The information in that direction."""
    moves = [directions[name] for name in information.parameters]
    if information.directions:
        return t.substitute(information.formula, {e: t.Group(move) for e, move in zip(information.directions, moves)})
    return t.Transpose(stacked(moves)) * information.formula * stacked(moves)


def inner_product(information: Information, first: Mapping[Name, Formula], second: Mapping[Name, Formula]) -> Formula:
    """The symmetric bilinear form that goes with it."""
    plus, minus = ({name: first[name] + sign * second[name] for name in first} for sign in (1, -1))
    return (quadratic_form(information, plus) - quadratic_form(information, minus)) / 4


def _agrees(given: Hypotheses, proposed: Information, form: Formula, directions: Mapping[Name, Formula]) -> None:
    given.check(Comparison(quadratic_form(proposed, directions), "=", form))
    if not proposed.directions and len(proposed.parameters) > 1:
        given.check(Comparison(proposed.formula, "=", t.Transpose(proposed.formula)))


@theorem()
def information_by_chain_rule(
    given: Hypotheses,
    problem: Problem,
    unit: Fact[Information],
    names: tuple[Name, ...],
    formula: Formula,
    head: Formula,
) -> Information:
    """The parameters act through the stand-ins, so a move of the parameters is a move of those."""
    inside_model(given, problem)
    old, meanings = unit.claim, {new: part for part, new in unit.claim.stand_ins.items()}
    _covers(given, old, names)
    directions = free_directions(given, problem, names)
    moves = {name: along(meanings.get(name, name), directions) for name in old.parameters}
    form = quadratic_form(
        replace(old, formula=t.substitute(old.formula, {x: t.Group(m) for x, m in meanings.items()})), moves
    )
    _agrees(given, new := Information(names, formula, head, old.sample), form, directions)
    return new


def _covers(given: Hypotheses, unit: Information, names: Sequence[Name]) -> None:
    assert unit.sample and unit.sample.distribution.density
    left = t.free_names(t.substitute(unit.sample.distribution.density, unit.stand_ins))
    given.demand(all(name in unit.parameters for name in names if name.text in left), "no parameter is left out")
    given.demand(set(unit.stand_ins.values()) <= set(unit.parameters), "no stand-in is left out")


@theorem()
def information_by_class(
    given: Hypotheses, problem: Problem, unit: Fact[Information], names: tuple[Name, ...], k: Name, head: Formula
) -> Information:
    """An observation informs only about the members that its label chooses. This is the block of member k.

    The blocks stand apart from one another only if the members' scores are uncorrelated with the shared parameters'.
    """
    inside_model(given, problem)
    old, members = unit.claim, {new: part for part, new in unit.claim.stand_ins.items() if isinstance(part, t.Index)}
    _covers(given, old, names)
    (label, *others) = dict.fromkeys(member.indices for member in members.values())
    given.demand(not others and len(label) == 1 and len(members) == len(old.stand_ins), "one label chooses")
    given.demand([members[x].base if x in members else x for x in old.parameters] == list(names), "they are in order")
    at_k, entries = {new: member.base[k] for new, member in members.items()}, {}  # type: ignore[index]
    for (a, b), entry in entries_of(old.formula).items():
        own = [old.parameters[j] in members for j in (a, b)]
        given.require(own[0] == own[1] or entry == ZERO, sentence("quality.shared_with_classes"))
        chosen = t.call("indicator", t.equal(label[0], k)) * t.substitute(entry, at_k)
        entries[a, b] = tidy(chosen if own[0] else t.substitute(entry, members))
    return Information(names, matrix_of(entries), head, old.sample, entry=(k,))


@theorem()
def normal_information(
    given: Hypotheses,
    problem: Problem,
    regular: Fact[Regularity],
    sample: Sample,
    mean: Formula,
    covariance: Formula,
    formula: Formula,
    directions: tuple[Name, ...],
    head: Formula,
) -> Information:
    """As a normal vector's mean moves by dm and its covariance by dC, it is dmᵀC⁻¹dm + ½ tr(C⁻¹dC C⁻¹dC)."""
    is_regular(given, problem, regular, sample)
    law, names = sample.distribution, regular.claim.parameters
    (x,), size = law.variates, rows_of(problem.variables[sample.names[0].text])
    given.require(not observed_in(mean + covariance, problem, given.context), sentence("information.random_design"))
    given.demand(law.support == (REALS,), "it takes all values")
    normal = distribution("MultivariateNormal", x, mean, covariance, dimension=size).density
    assert law.density and normal
    given.check(Comparison(law.density, "=", normal))
    moves = free_directions(given, problem, names)
    whole = covariance * t.Identity(size)
    shift, change = along(mean, moves), whole**-1 * along(whole, moves)
    form = t.Transpose(shift) * whole**-1 * shift + t.call("tr", change * change) / 2
    _agrees(given, new := Information(names, formula, head, sample, directions=directions), form, moves)
    return new


def with_categories(context: Context, p: Name, indices: Sequence[Name]) -> Context:
    """The last category's probability is 1 minus the others, so the indices stop before it."""
    context = context.narrow(p, POSITIVE)
    for index in indices:
        context = context.narrow(index, integers(1, context.variables[p.text].shape[0] - 1))
    return context


def trials_in(sample: Sample, p: Name) -> Formula | None:
    """How many independent draws one observation counts, if each of them is k with probability p_k."""
    law = sample.distribution
    if law.family == "Multinomial" and law.arguments["p"] == p:
        return law.arguments["n"]
    return ONE if law.density == Name(p.text)[law.variates[0]] else None


def category_score(count: Callable[[Formula], Formula], p: Name, k: Formula, last: Formula) -> Formula:
    return count(k) / Name(p.text)[k] - count(last) / Name(p.text)[last]


def falls(x: Formula, k: Formula) -> Formula:
    return t.call("indicator", t.equal(x, k))


def cells_of(sample: Sample) -> tuple[Formula, ...]:
    """The probabilities of a multinomial law that lists them."""
    law = sample.distribution
    return law.arguments["p"].children() if law.family == "Multinomial" and type(law.arguments["p"]) is t.Array else ()


@theorem()
def information_of_cells(
    given: Hypotheses, problem: Problem, regular: Fact[Regularity], sample: Sample, formula: Formula, head: Formula
) -> Information:
    """A trial falls in the cell c with chance p_c, and then has the score ∂p_c/p_c. The trials' information adds."""
    is_regular(given, problem, regular, sample)
    names, entries = regular.claim.parameters, entries_of(formula)
    given.demand(cells := cells_of(sample), "the law is multinomial")
    given.demand(max(entries) == (len(names) - 1,) * 2, "no entry is missing")
    for (j, k), each in entries.items():
        terms = (t.Derivative(t.Group(p), (names[j],)) * t.Derivative(t.Group(p), (names[k],)) / p for p in cells)
        given.check(Comparison(each, "=", sample.distribution.arguments["n"] * t.add(*terms)))
    return Information(names, formula, head, sample)


@theorem()
def information_of_category(
    given: Hypotheses, problem: Problem, regular: Fact[Regularity], j: Name, k: Name, formula: Formula, head: Formula
) -> Information:
    """The expected product of the scores of two free entries of p. It adds over the draws in an observation."""
    (sample,), (p,) = problem.samples, regular.claim.parameters
    is_regular(given, problem, regular, sample)
    x, variable, entry, trials = Name("any:x"), problem.variables[p.text], Name(p.text), trials_in(sample, p)
    given.demand(variable.structure == "simplex" and trials, "a draw is k with chance p_k")
    assert trials
    last, context = variable.shape[0], with_categories(given.context, p, (j, k))
    given.context = context.declare(Variable(x, integers(1, last))).distribute(Law(x, integers(1, last), entry[x]))
    own = t.Fold("sum", falls(x, j) * t.call("log", entry[j]), j, ONE, last - 1)
    log = own + falls(x, last) * t.call("log", 1 - t.Fold("sum", entry[j], j, ONE, last - 1))
    first, second = (category_score(partial(falls, x), p, index, last) for index in (j, k))
    given.check(
        Comparison(t.Derivative(log, (entry[k],)), "=", second),
        Comparison(trials * t.Moment("E", (first * second,)), "=", formula),
    )
    return Information((p,), formula, head, sample, entry=(j, k))


@theorem()
def simplex_bound(
    given: Hypotheses, problem: Problem, information: Fact[Information], inverse: Formula, value: Formula
) -> Bound:
    """The diagonal of the inverse. Any category could have been the last, so it holds for that one too."""
    claim = of_all_data(given, problem, information)
    (p,), (j, k), m = claim.parameters, claim.entry, Name("any:m")
    given.context = with_categories(given.context, p, (j, k))
    terms = t.substitute(claim.formula, {k: m}) * t.substitute(inverse, {j: m})
    product = t.Fold("sum", terms, m, ONE, problem.variables[p.text].shape[0] - 1)
    given.check(Comparison(product, "=", t.call("indicator", t.equal(j, k))))
    given.check(Comparison(t.substitute(inverse, {j: k}), "=", value))
    return Bound(p, value, value, (k,))


def block_of_inverse(problem: Problem, information: Information, name: Name) -> Formula:
    def selector(other: Name) -> Formula:
        ones = (t.call("diag", t.Identity(rows_of(problem.variables[each.text]))) for each in (other, name))
        return (
            t.Identity(rows_of(problem.variables[name.text]))
            if other == name
            else 0 * next(ones) * t.Transpose(next(ones))
        )

    if len(information.parameters) == 1:
        return information.head**-1
    chosen = stacked(list(map(selector, information.parameters)))
    return t.Transpose(chosen) * information.head**-1 * chosen


@theorem()
def block_bound(
    given: Hypotheses,
    problem: Problem,
    information: Fact[Information],
    name: Name,
    value: Formula,
    entry: Formula,
    index: Name | None,
    provided: Sequence[Relation],
) -> Bound:
    """The name's block of the inverse. `entry` is its diagonal at the index, or the bound for a sequence's member."""
    claim, variable = of_all_data(given, problem, information), problem.variables[name.text]
    given.demand(not claim.directions and len(claim.entry) < 2, "the information is a matrix")
    given.suppose(*provided)
    given.check(Comparison(block_of_inverse(problem, claim, name), "=", value))
    if index and variable.shape:
        context = given.context.declare(Variable(index, integers(1, variable.shape[0]), "index"))
        given.check(
            Comparison(t.Index(t.Group(value * t.Identity(variable.shape[0])), (index, index)), "=", entry),
            context=context,
        )
        return Bound(name, value, entry, (index,), t.call("tr", value * t.Identity(variable.shape[0])))
    given.demand(entry == value and not variable.shape, "it is a number")
    return Bound(name, value, value, claim.entry if variable.length else (), value)


@theorem()
def bound_by_direction(
    given: Hypotheses,
    problem: Problem,
    information: Fact[Information],
    name: Name,
    probes: tuple[Name, Name],
    solution: Mapping[Name, Formula],
    factor: Formula,
    matrices: Sequence[Formula],
    indices: tuple[Name, ...],
    provided: Sequence[Relation],
) -> Bound:
    """The bound for uᵀθv is its change along the direction whose inner product with any other is its change there.

    That is `factor` times uᵀPu vᵀQv for the `matrices` P and Q, as far as θ has rows and columns; if θ is symmetric,
    (uᵀPv)² is added to the product.
    """
    claim, variable = of_all_data(given, problem, information), problem.variables[name.text]
    given.suppose(*provided)
    rank, symmetric = len(variable.shape), variable.structure in ("symmetric", "positive definite")
    given.demand(len(matrices) == len(indices) == rank, "there is a matrix for each index")
    given.context = given.context.declare(*(Variable(u, shape=(size,)) for u, size in zip(probes, variable.shape)))
    (u, v), directions = probes, free_directions(given, problem, claim.parameters)

    def change(move: Formula) -> Formula:
        return t.mul(*[t.Transpose(u)][:rank], t.Group(move), *[v] * (rank == 2))

    squares = t.mul(*(t.Group(t.Transpose(w) * matrix * w) for w, matrix in zip(probes, matrices)))
    diagonal = t.mul(*(entry_of(matrix, j, j) for matrix, j in zip(matrices, indices)))
    total = t.mul(*(t.call("tr", matrix) for matrix in matrices))
    if symmetric:
        given.check(Comparison(solution[name], "=", t.Transpose(solution[name])))
        squares += (t.Transpose(u) * matrices[0] * v) ** 2
        diagonal += entry_of(matrices[0], *indices) ** 2
        total += t.call("tr", matrices[0] ** 2)
    given.check(
        Comparison(inner_product(claim, solution, directions), "=", change(directions[name])),
        Comparison(change(solution[name]), "=", factor * squares),
    )
    entry = tidy(factor * diagonal)
    return Bound(name, tidy(factor * matrices[0]) if rank == 1 else entry, entry, indices, tidy(factor * total))
