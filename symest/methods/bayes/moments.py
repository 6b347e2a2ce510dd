"""The posterior mean, which minimises the expected squared error, and the error that remains."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...algebra.integrals import reduced
from ...algebra.rewriting import factored, shortest, size
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...formula.values import Value, real
from ...judge.claims import Comparison
from ..page import Undecided
from .evidence import Divergent, divergence
from .factors import fraction, separate
from .posterior import Marginal
from .standard import Evaluation
from .workings import DATA, Workings, nodes, over

MAX_SHOWN = 70  # nodes in a step on the way to a moment


def estimator(name: Name, kind: str) -> Name:
    return name.accented("hat").labelled(kind)


def expectation(body: Formula) -> Formula:
    return t.Moment("E", (body,), (DATA,))


def variance(name: Name) -> Formula:
    return t.Moment("Var", (name,), (DATA,))


def open_mmse(work: Workings) -> None:
    """Why the mean is best. The identity is judged for any first and second moments."""
    page, name = work.page, work.problem.parameters[0]
    page.section("mmse", sentence("mmse.heading"))
    with page.scope():
        guess, first, second = page.fresh("t", "c", "u"), page.fresh("M_1"), page.fresh("M_2")
        page.declare(*map(Variable, (guess, first, second)))
        error = expectation((name - guess) ** 2)
        page.let(expectation(name), first)
        page.let(variance(name), second - first**2)
        page.let(error, second - 2 * guess * first + guess**2)
        page.say("mmse.error", guess=guess, name=name, several=int(len(work.problem.parameters) > 1))
        page.show(t.equal(error, variance(name) + (expectation(name) - guess) ** 2))
    page.say("mmse.mean", guess=guess)


class Moments:
    """Of one parameter whose posterior has a closed form."""

    def __init__(self, work: Workings, marginal: Marginal) -> None:
        self.work, self.page, self.marginal, self.stage = work, work.page, marginal, marginal.stage
        named = marginal.named
        is_symmetric = named and not named.truncated and named.family in ("Normal", "StudentT")
        self.centre = self.page.write(named.arguments[named.family == "StudentT"]) if named and is_symmetric else None

    def write_mean(self, name: Name) -> None:
        key, heads = f"mmse.{name.text}", (estimator(name, "MMSE"), expectation(name))
        try:
            self.page.results[key] = self.work.closed(self._by_symmetry(heads) or self._moment(heads, name))
        except Divergent as error:
            self.work.rule_out(key, sentence("mmse.no_mean", name=name), error.reason)

    def write_variance(self, name: Name) -> None:
        page, key = self.page, f"posterior_variance.{name.text}"
        try:
            if self.centre:
                page.say("mmse.central", name=name)
                value = self._moment((variance(name),), tidy(name - self.centre) ** 2)
            else:
                page.say("mmse.second", name=name)
                self._moment((expectation(name**2),), name**2)
                value = subtract_square(self.work, name)
        except Divergent as error:
            self.work.rule_out(key, sentence("mmse.no_variance", name=name), error.reason)
        else:
            page.results[key] = self.work.closed(value)

    def marginal_density(self, name: Name) -> tuple[Formula, Range]:
        return self.marginal.density, self.stage.range

    def quantiles(self, name: Name, levels: Sequence[float]) -> Sequence[Value] | None:
        work, named, range = self.work, self.marginal.named, self.stage.range
        if named is None:
            from .grid import grid_of

            grid = grid_of(work, self.stage.kernel, {name: range}, moments=0)
            return grid and [grid.quantile(0, level) for level in levels]
        from ...algebra.integrals.quantiles import quantile

        numbers = [work.value(self.page.write(each)) for each in (*work.ends(range), *named.arguments)]
        if None in numbers:
            return None
        low, high, *arguments = (float(real(number)) for number in numbers)
        return [quantile(named.family, arguments, low, high, level) for level in levels]

    def _by_symmetry(self, heads: tuple[Formula, ...]) -> Formula | None:
        """The centre is the mean, if the tails are thin enough."""
        work, page, stage, centre = self.work, self.page, self.stage, self.centre
        if not centre or (total := work.total(stage.name * stage.kernel, stage.name, stage.range)).status != "finite":
            return None
        page.say("mmse.symmetric", name=stage.name, centre=centre, conditions=work.require(total))
        page.let(heads[-1], over(stage.name * self.marginal.density, stage.name, stage.range))
        sides = work.with_value(heads[-1], centre, work.spelt_out(centre))
        shown = t.Relation((heads[0], *sides.sides), ("=", *sides.signs))
        page.conclude([shown], *(Comparison(*link) for link in sides.links()))
        for head in heads:
            page.let(head, centre)
        return centre

    def _moment(self, heads: tuple[Formula, ...], weight: Formula) -> Formula:
        """Displays the heads, which stand for the expectation of `weight`, and works it out."""
        work, page, stage, scale = self.work, self.page, self.stage, self.marginal.scale
        kernel = weight * stage.kernel
        kernel = kernel if self.centre else separate(work, kernel, [stage.name]).kernel
        integral = tidy(scale * over(kernel, stage.name, stage.range))
        page.conclude([t.equal(*heads, integral)], Comparison(weight * self.marginal.density, "=", scale * kernel))
        total = work.total(kernel, stage.name, stage.range)
        if total.status == "divergent":
            raise Divergent(divergence(work, total, stage.name))
        if total.status == "unknown":
            raise Undecided(sentence("evidence.lost"))
        conditions, evaluation = work.require(total), Evaluation(work, stage.name, total)
        value, sides = self._ratio(total.value), evaluation.sides(scale)
        steps = [evaluation.rearranged(scale)] if evaluation.is_rearranged else []
        steps = [step for step in steps + sides[:1] + sides[2:] if nodes(step) <= MAX_SHOWN]
        if evaluation.is_rearranged:
            evaluation.say_how()
        evaluation.explain()
        if conditions:
            page.say("evidence.provided", conditions=conditions)
        if t.free_names(value) and _gammas(sides[0]) > _gammas(value):
            page.say("mmse.recurrence")
        page.let(heads[0], integral)
        page.show(work.with_value(heads[0], *steps, value))
        for head in heads:
            page.let(head, value)
        return value

    def _ratio(self, total: Any) -> Formula:
        """In its lowest terms; or over the normalising constant as it stands, if nothing much cancels."""
        lowest = reduced(total / self.stage.total.reduced, self.work.sign)
        if lowest.is_rational_function() or size(lowest) <= size(top := reduced(total, self.work.sign)) + 6:
            return self.page.write(shortest(lowest))
        return fraction(self.marginal.scale, self.page.write(top))


def _gammas(formula: Formula) -> int:
    return sum(isinstance(node, t.Call) and node.function in ("gamma", "beta") for node in formula.walk())


def subtract_square(work: Workings, name: Name, simplify: bool = True) -> Formula:
    """The variance, from the two moments that the page defines."""
    page, moments = work.page, (expectation(name**2), expectation(name))
    second, mean = (page.context.definitions[moment] for moment in moments)
    value = second - mean**2
    sides = [value] * (nodes(value) <= MAX_SHOWN)
    if simplify and (difference := page.sympy(value)).is_rational_function():
        value = page.write(factored(difference))
        sides.append(value)
    page.say("mmse.subtract")
    page.let(variance(name), moments[0] - moments[1] ** 2)
    page.show(work.with_value(variance(name), moments[0] - moments[1] ** 2, *sides))
    return value
