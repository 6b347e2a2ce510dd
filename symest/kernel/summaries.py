"""Data as an exercise gives it: a few sums, from which the statistics may or may not follow."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy

from ..algebra.sums import Summation
from ..errors import ModelError
from ..formula import tree as t
from ..formula.context import Context, integers
from ..formula.evaluate import evaluate
from ..formula.from_sympy import Style, from_sympy
from ..formula.numerals import numeral
from ..formula.to_sympy import symbol, to_sympy
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, Unevaluable, Value
from ..model.problem import Problem, Sample
from ..model.spelling import spell


def spelt_out(formula: Formula, context: Context, bound: tuple[Name, ...] = ()) -> Formula:
    """With every definition written out, and a new index for each sum that lands inside another."""
    if meaning := context.meaning(formula):
        body, arguments = meaning
        return spelt_out(t.substitute(body, {Name(k): v for k, v in arguments.items()}), context, bound)
    if isinstance(formula, t.Fold):
        if formula.variable in bound:
            letters = (Name(text + "_0" * k) for k in range(len(context.variables)) for text in "kjlsr")
            index = next(name for name in letters if name not in bound and name.text not in context.variables)
            formula = replace(formula, body=t.substitute(formula.body, {formula.variable: index}), variable=index)
        bound = (*bound, formula.variable)
    return formula.map(lambda child: spelt_out(child, context, bound))


class Summaries:
    """Every formula is reduced to elementary sums, such as Σx and Σx², and the summaries are equations in those."""

    def __init__(self, problem: Problem, context: Context) -> None:
        self.problem, self.context = problem, context
        self.unknowns = frozenset(name.text for name in problem.parameters)
        self.elementary: dict[tuple[str, Any, Any, Any], Any] = {}
        self.index = sympy.Dummy("n", integer=True, positive=True)
        given = {text: value for text, value in problem.values.items() if type(value) is Fraction}
        self.solved = {symbol(Name(text), context): _rational(value) for text, value in given.items()}
        for formula, value in problem.summaries.items():
            self._impose(formula, value)

    def known(self, formula: Formula) -> Any:
        """For SymPy, with all that the summaries determine put in."""
        expression = self._reduced(formula)
        index = to_sympy(self.problem.samples[0].index, self.context)
        for (operator, term, low, high), unknown in self.elementary.items():
            if expression.has(unknown):
                if operator != "sum":
                    raise Unevaluable("SymPy has no order statistics")
                limits = (index, low, high.xreplace(self.solved))
                expression = expression.xreplace({unknown: sympy.Sum(term.xreplace({self.index: index}), limits)})
        return expression

    def value(self, formula: Formula) -> Value | None:
        try:
            expression = self._reduced(formula)
            if expression.free_symbols or expression.has(sympy.nan, sympy.zoo, sympy.I):
                return None
            return evaluate(from_sympy(expression, Style(self.context)), self.context)
        except Undefined:
            return None

    def require(self, formula: Formula) -> None:
        try:
            needed = self._reduced(formula).free_symbols
        except Undefined:
            return
        missing = [(key[0], key[1]) for key, unknown in self.elementary.items() if unknown in needed]
        summation = Summation((self.index,), self.unknowns)
        chain = any(sample.lag for sample in self.problem.samples)
        if any(chain or operator == "median" or summation.is_unknown(term) for operator, term in missing):
            raise ModelError(
                "summaries are not enough for this model, whose likelihood needs the single observations; "
                f"give the data themselves, as in {self.problem.samples[0].names[0].text} = [...]"
            )
        names = [_typed(operator, term) for operator, term in missing]
        sizes = (sample.size for sample in self.problem.samples)
        names += [size.text for size in dict.fromkeys(sizes) if symbol(size, self.context) in needed]
        if names:
            raise ModelError(
                f"the summaries are not enough: the likelihood also depends on {' and '.join(names)}; "
                f"add `{names[0]} = ...`, or give the data themselves"
            )

    def _impose(self, formula: Formula, value: Value) -> None:
        """One step of Gaussian elimination."""
        if isinstance(formula, t.Fold) and formula.operator == "prod" and value > 0:
            logs = replace(formula, operator="sum", body=t.call("log", formula.body))
            equation = self._reduced(logs) - sympy.log(_rational(value))
        else:
            equation = sympy.expand(self._reduced(formula) - _rational(value))
        if equation.is_number and equation != 0:
            raise ModelError("the summaries contradict each other; check them, or leave one out")
        for unknown in reversed(self.elementary.values()):
            slope = equation.diff(unknown)
            if slope != 0 and not slope.has(*self.elementary.values()):
                solution = {unknown: sympy.expand(unknown - equation / slope)}
                self.solved = {key: old.xreplace(solution) for key, old in self.solved.items()} | solution
                return

    def _reduced(self, formula: Formula) -> Any:
        expression = self._in_elementary(spelt_out(formula, self.context)).xreplace(self.solved)
        # Where the size is not given it may still cancel, as in S/N.
        sizes = [symbol(sample.size, self.context) for sample in self.problem.samples]
        return sympy.factor_terms(sympy.together(expression)) if expression.has(*sizes) else expression

    def _in_elementary(self, formula: Formula) -> Any:
        folds: dict[Any, Any] = {}

        def cut(node: Formula) -> Formula:
            if not isinstance(node, t.Fold):
                return node.map(cut)
            hole = Name(f"fold {len(folds)}")
            folds[symbol(hole, self.context)] = self._fold(node)
            return hole

        return to_sympy(cut(formula), self.context).xreplace(folds)

    def _fold(self, fold: t.Fold) -> Any:
        body = self._in_elementary(fold.body).xreplace({symbol(fold.variable, self.context): self.index})
        low, high = (to_sympy(end, self.context) for end in (fold.low, fold.high))
        if fold.operator == "prod":
            return sympy.exp(self._sum(sympy.log(body), low, high))
        return self._sum(body, low, high) if fold.operator == "sum" else self._unknown(fold.operator, body, low, high)

    def _sum(self, body: Any, low: Any, high: Any) -> Any:
        terms = Summation((self.index,), self.unknowns).separate(sympy.expand(body.xreplace(self.solved)))
        if terms is None:
            return self._unknown("sum", body, low, high)
        return sympy.Add(*(coefficient * self._elementary_sum(term, low, high) for term, coefficient in terms.items()))

    def _elementary_sum(self, term: Any, low: Any, high: Any) -> Any:
        """Over a few values, every sum follows from the counts of all values but the first."""
        for sample in self.problem.samples:
            variate = to_sympy(sample.names[0][sample.index], self.context)
            variate = variate.xreplace({variate.indices[0]: self.index})
            if term.atoms(sympy.Indexed) == {variate} and (values := self._values(sample)):
                first, *others = (to_sympy(value, self.context) for value in values)
                base = term.subs(variate, first)
                indicators = {value: sympy.Piecewise((1, sympy.Eq(variate, value)), (0, True)) for value in others}
                excess = (
                    (term.subs(variate, value) - base) * self._unknown("sum", indicator, low, high)
                    for value, indicator in indicators.items()
                )
                return base * (high - low + 1) + sympy.Add(*excess)
        return high - low + 1 if term == 1 else self._unknown("sum", term, low, high)

    def _values(self, sample: Sample) -> list[Formula]:
        """All that the sample can hold: the values of its table, or those of a frequency table that accounts for it."""
        distribution, counts = sample.distribution, {}
        for key, count in self.problem.summaries.items():
            match key:
                case t.Fold(body=t.Call("indicator", (t.Relation((x, value), ("=",)),))) if x in distribution.variates:
                    counts[value] = count
        if counts and sum(counts.values()) == self.problem.values.get(sample.size.text):
            return [value for value, count in counts.items() if count]
        if counts and distribution.support[0] == integers(0, 1):
            return [t.number(0), t.number(1)]
        return [value for value, _ in distribution.table]

    def _unknown(self, operator: str, term: Any, low: Any, high: Any) -> Any:
        return self.elementary.setdefault((operator, term, low, high), sympy.Dummy(real=True))


def _rational(value: Value) -> Any:
    return to_sympy(numeral(value), Context())


def _typed(operator: str, term: Any) -> str:
    """As a summary has it, with no index: `sum(x^2)`, or `count(x = 1)`."""
    bare = term.xreplace({member: member.base.label for member in term.atoms(sympy.Indexed)})
    if isinstance(bare, sympy.Piecewise):
        operator, bare = "count", bare.args[0].cond
    return f"{operator}({spell(from_sympy(bare, Style(Context())))})"
