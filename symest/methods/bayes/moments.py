"""The posterior mean, which minimises the expected squared error, and the error that remains."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import starmap
from typing import Any

from ...algebra.integrals import Total, reduced
from ...algebra.rewriting import factored, shortest
from ...calculus.joint.summary import nodes
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import Context, Range, Variable
from ...formula.tidy import tidy
from ...formula.tree import Formula, Name
from ...formula.values import Value, real
from ...judge.claims import Comparison
from ...kernel.facts import Undecided
from ...numerics.quantiles import quantile
from .evidence import Divergent, divergence
from .factors import fraction, separate
from .naming import Named
from .posterior import Marginal
from .standard import Evaluation
from .workings import DATA, Workings, over

CENTRES = {"Normal": 0, "StudentT": 1}  # the symmetric families, and which argument is the centre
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
    """Of one parameter whose posterior has a closed form. What its mean assumes, its variance assumes too."""

    def __init__(self, work: Workings, marginal: Marginal) -> None:
        self.work, self.page, self.marginal, self.stage = work, work.page, marginal, marginal.stage
        named = marginal.named
        self.symmetric = named if named and not named.truncated and named.family in CENTRES else None
        self.assumed: tuple[Context | None, Sequence[t.Relation]] = None, ()

    @property
    def is_closed(self) -> bool:
        orders = (1, 2) if self.work.wants("posterior") else (1,)
        return bool(self.symmetric) or all(self._total(self._kernel(k)).status != "unknown" for k in orders)

    def write_mean(self, name: Name) -> None:
        work, key, heads = self.work, f"mmse.{name.text}", (estimator(name, "MMSE"), expectation(name))
        with work.scope():
            try:
                self.page.results[key] = work.closed(self._by_symmetry(heads) or self._moment(heads, 1))
            except Divergent as error:
                work.rule_out(key, sentence("mmse.no_mean", name=name), error.reason)
            self.assumed = self.page.context, work.conditions

    def write_variance(self, name: Name) -> None:
        work, key = self.work, f"posterior_variance.{name.text}"
        with work.scope(*self.assumed):
            try:
                if self.symmetric:
                    value = self._spread(self.symmetric)
                else:
                    self.page.say("mmse.second", name=name)
                    self._moment((expectation(name**2),), 2)
                    value = subtract_square(work, name)
            except Divergent as error:
                work.rule_out(key, sentence("mmse.no_variance", name=name), error.reason)
            else:
                self.page.results[key] = work.closed(value)

    def marginal_density(self, name: Name) -> tuple[Formula, Range]:
        return self.marginal.density, self.stage.range

    def quantiles(self, name: Name, levels: Sequence[float]) -> Sequence[Value] | None:
        work, named, range = self.work, self.marginal.named, self.stage.range
        if named is None:
            grid = work.grid(self.stage.kernel, {name: range}, moments=0)
            return [grid.quantile(0, level) for level in levels] if grid else None
        numbers = [work.value(self.page.write(each)) for each in (*work.ends(range), *named.arguments)]
        if None in numbers:
            return None
        low, high, *arguments = (float(real(number)) for number in numbers)
        return [quantile(named.family, arguments, low, high, level) for level in levels]

    def _kernel(self, order: int) -> Formula:
        return separate(self.work, self.stage.name**order * self.stage.kernel, [self.stage.name]).kernel

    def _total(self, kernel: Formula) -> Total:
        return self.work.total(kernel, self.stage.name, self.stage.range)

    def _finite(self, kernel: Formula) -> Total:
        total = self._total(kernel)
        if total.status == "divergent":
            raise Divergent(divergence(self.work, total, self.stage.name))
        if total.status == "unknown":
            raise Undecided(sentence("evidence.lost"))
        return total

    def _by_symmetry(self, heads: tuple[Formula, ...]) -> Formula | None:
        """The centre is the mean, if the tails are thin enough."""
        work, page, name, named = self.work, self.page, self.stage.name, self.symmetric
        if not named:
            return None
        centre = page.write(named.arguments[CENTRES[named.family]])
        conditions = work.require(self._finite(tidy(name - centre) * self.stage.kernel))
        page.say("mmse.symmetric", name=name, centre=centre, conditions=conditions)
        page.let(heads[-1], over(name * self.marginal.density, name, self.stage.range))
        sides = work.with_value(heads[-1], centre, *[work.spelt_out(centre)] * (work.value(centre) is None))
        shown = t.Relation((heads[0], *sides.sides), ("=", *sides.signs))
        page.conclude([shown], *starmap(Comparison, sides.links()))
        page.let(heads[-1], centre)
        return centre

    def _spread(self, named: Named) -> Formula:
        """The variance of a symmetric density, directly about its centre."""
        work, page, name = self.work, self.page, self.stage.name
        square = tidy(name - page.write(named.arguments[CENTRES[named.family]])) ** 2
        total = self._finite(square * self.stage.kernel)
        conditions, value = work.require(total), self._ratio(total.value)
        page.say(f"mmse.spread_{named.family}", name=name, conditions=conditions)
        page.let(work.posterior(name), self.marginal.density)
        page.let(variance(name), integral := over(square * work.posterior(name), name, self.stage.range))
        shown = work.with_value(integral, value)
        page.conclude(
            [t.Relation((variance(name), *shown.sides), ("=", *shown.signs))], *starmap(Comparison, shown.links())
        )
        return value

    def _moment(self, heads: tuple[Formula, ...], order: int) -> Formula:
        """Displays the heads, which stand for this moment, and works it out."""
        work, page, name, scale = self.work, self.page, self.stage.name, self.marginal.scale
        kernel = self._kernel(order)
        integral = tidy(scale * over(kernel, name, self.stage.range))
        page.conclude([t.equal(*heads, integral)], Comparison(name**order * self.marginal.density, "=", scale * kernel))
        total = self._finite(kernel)
        conditions, evaluation = work.require(total), Evaluation(work, name, total, kernel)
        sides = evaluation.sides(scale)
        value = self._ratio(total.value, fraction(scale, evaluation.value))
        steps = [evaluation.rearranged(scale)] if evaluation.is_rearranged else []
        steps = [step for step in steps + sides[:1] + sides[1:][-1:] if nodes(step) <= MAX_SHOWN]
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

    def _ratio(self, total: Any, *others: Formula) -> Formula:
        """In its lowest terms; or over the normalising constant as it stands, if nothing much cancels."""
        lowest = reduced(total / self.stage.total.reduced, self.work.sign)
        if lowest.is_rational_function():
            return self.page.write(shortest(lowest))
        over_mass = fraction(self.marginal.scale, self.page.write(reduced(total, self.work.sign)))
        return min(self.page.write(lowest), *others, over_mass, key=nodes)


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
