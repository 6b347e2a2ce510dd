"""Squares with a penalty on the absolute values of a vector's entries, as a Laplace prior gives: the lasso."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from ...algebra.matrices.expression import ONE
from ...algebra.matrices.writing import write
from ...density.squares import HALF, squares_of
from ...density.terms import Term, factors_of, product_of, terms_of, written
from ...derivation import sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import integers
from ...formula.matrices import as_matrix, determinant, inverse
from ...formula.tidy import ZERO, tidy
from ...formula.tree import Formula, Name, equal
from ...formula.values import Matrix, Value
from ...kernel.facts import Fact, Undecided
from ...kernel.lasso import one_norm, weights_of, zero_subgradient
from ...kernel.maxima import Maximum, holds_any
from ...kernel.optima import is_free
from ...rules import NoMatch, rule
from ..condition import index_over
from ..products import SumsOfProducts, coefficients, in_blocks, stacked
from ..values import show_values, value_of
from .evaluation import with_data
from .quadratic import linear_unknowns
from .work import Work

MAX_SWEEPS = 20_000
SETTLED = 1e-14


@rule
def _penalties(work: Work) -> tuple[dict[Name, Formula], Formula]:
    """The weight of each unknown's absolute values, and the other terms."""
    names, others = work.claim.names, list[Term]()
    found = dict.fromkeys(names, ZERO)
    for term in terms_of(work.claim.formula):
        factors, indices = factors_of(term.body), tuple(span.index for span in term.spans)
        sizes = {t.call("abs", name[indices] if indices else name): name for name in names}
        if size := next((each for each in factors if each in sizes), None):
            weight = tidy(-product_of(each for each in factors if each != size))
            if holds_any(work.page.context, [weight], *names, *indices):
                raise NoMatch
            found[sizes[size]] = tidy(found[sizes[size]] + weight)
        else:
            others.append(term)
    if not any(name.bold and weight != ZERO for name, weight in found.items()):
        raise NoMatch
    return found, written(others)


def lasso(work: Work) -> Work:
    workings, page, names = work.workings, work.page, work.claim.names
    penalties, rest = _penalties(work)
    costs = [tidy(-(weight * one_norm(name, page.context))) for name, weight in penalties.items() if weight != ZERO]
    page.checked(equal(work.claim.formula, t.add(rest, *costs)))
    squares = squares_of(rest, names, page.context)
    free = all(is_free(work.claim, page.context, name) and name.text not in squares.rest.names for name in names)
    if not free or len(linear_unknowns(workings, squares, names)) < len(names):
        raise NoMatch
    page.section("first-order", sentence("lasso.heading"))
    unknowns, statistics = list(map(workings.symbol, names)), SumsOfProducts(workings)
    blocks, column = coefficients(statistics, [one.collected(unknowns) for one in squares.gaussians], unknowns)
    statistics.introduce()
    rows, theta = stacked(workings, names)
    precision = workings.define((rows, rows), in_blocks(workings, blocks), "Lambda", "Omega", structure="symmetric")
    pull = workings.define((rows, ONE), in_blocks(workings, [[entry] for entry in column]), "h", "u")
    page.say("lasso.coefficients", unknown=theta)
    workings.display(precision, pull)
    x, curvature, h = map(workings.factor, (theta, precision, pull))
    page.say("lasso.concave")
    page.show(equal(work.head, t.add(write(h.T * x - x.T * curvature * x * HALF), *costs, t.CONST)), varying=names)

    point, at_data = None, page.context
    if work.data:
        with with_data(work):
            matrix, vector, at_data = value_of(page, precision), value_of(page, pull), page.context
            if matrix is not None and vector is not None and value_of(page, t.Listing(tuple(penalties.values()))):
                weights = [weight for _, weight in weights_of(penalties, at_data)]
                point = _descend(as_matrix(matrix), as_matrix(vector), weights)
    fact = zero_subgradient(page.context, work.fact, theta, precision, pull, penalties, point, at_data)
    _conditions(work, fact, theta, precision, pull, set(penalties.values()), rows)
    if point is not None:
        with with_data(work):
            show_values(page, [precision, pull], first=True)
        page.say("lasso.solved", zeros=sum(each == 0 for each in point))
    return replace(work, fact=fact)


def _conditions(
    work: Work, fact: Fact[Maximum], theta: Name, precision: Name, pull: Name, weights: set[Formula], rows: Formula
) -> None:
    page, j = work.page, index_over(work.page, integers(1, rows))
    slope = work.workings.define((rows, ONE), pull - precision * theta, "g", "r")
    work.workings.quantities.remove(slope)
    g, x, own = Name(slope.text)[j], Name(theta.text)[j], Name(precision.text)[j, j]
    weight = min(weights) if len(weights) == 1 else page.fresh("lambda", "kappa")[j]  # type: ignore[type-var]
    page.say("lasso.conditions", slope=work.workings.definition(slope), weight=weight, each=int(len(weights) > 1))
    cases = ((weight * t.call("sign", x), t.chain(x, "!=", 0)), (t.Listing((-weight, weight), "[]"), equal(x, 0)))
    page.follow(fact, t.chain(g, "in", t.Cases(((t.Listing(cases[0][:1], "{}"), cases[0][1]), cases[1]))))
    z = page.fresh("z", "s", "c")[j]
    page.say("lasso.threshold", entry=x, partial=equal(z, g + own * x), weight=weight)
    page.follow(fact, equal(x, t.call("sign", z) / own * t.call("max", t.call("abs", z) - weight, 0)))


@rule
def _descend(matrix: Matrix, pull: Matrix, weights: Sequence[Value]) -> list[Value]:
    """Coordinate descent finds which entries are zero, and the signs of the others. Those solve a linear system."""
    rows, h, limits = v.plain(matrix.rows), v.plain(pull.entries), [float(v.real(weight)) for weight in weights]
    x = [0.0] * len(h)
    for _ in range(MAX_SWEEPS):
        moved = 0.0
        for j, row in enumerate(rows):
            z = h[j] - sum(a * b for a, b in zip(row, x)) + row[j] * x[j]
            new = ((z > 0) - (z < 0)) * max(abs(z) - limits[j], 0) / row[j] if row[j] else 0.0
            moved, x[j] = max(moved, abs(new - x[j])), new
        if moved <= SETTLED * max(map(abs, x)):
            break
    else:
        raise Undecided(sentence("linear.no_convergence"))
    active = [j for j, each in enumerate(x) if abs(each) > 1e-11 * max(map(abs, x))]
    point: list[Value] = [Fraction(0)] * len(x)
    if active:
        own = Matrix.of([matrix.rows[i][j] for j in active] for i in active)
        if determinant(own) == 0:
            raise Undecided(sentence("lasso.degenerate"))
        right = Matrix.vector(
            v.minus(pull.entries[j], v.times(weights[j], Fraction(1 if x[j] > 0 else -1))) for j in active
        )
        for j, entry in zip(active, as_matrix(v.times(inverse(own), right)).entries):
            point[j] = entry
    return point
