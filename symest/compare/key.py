"""The answer key: the model's likelihood and our results, all in the model's own names."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from ..derivation import Transcript
from ..errors import SymestError
from ..formula import tree as t
from ..formula.context import POSITIVE, Context, Variable
from ..formula.numerals import numeral
from ..formula.tree import Formula, Name
from ..formula.values import Undefined, is_scalar
from ..model.problem import BAYESIAN, Problem

MAX_DEPTH = 30
# The results that a goal gives on the way, beside those that it promises.
BY_THE_WAY = {"log_likelihood": "mle", "variance": "bias", "bayes_factor": "test"}
BY_THE_WAY |= dict.fromkeys(("conditional_mean", "conditional_variance"), "gibbs")


def written_out(formula: Formula, context: Context, depth: int = 0) -> Formula:
    """With every definition substituted."""
    if depth > MAX_DEPTH:
        raise Undefined("a definition refers to itself")
    if meaning := context.meaning(formula):
        body = written_out(meaning[0], context, depth + 1)
        return t.substitute(body, {Name(old): written_out(new, context, depth) for old, new in meaning[1].items()})
    if isinstance(formula, t.BINDERS):
        context = context.free(formula.variable.text)
    return formula.map(lambda child: written_out(child, context, depth))


def _goal_of(kind: str) -> str:
    from ..methods.goals import RESULTS

    promising = (goal for goal, keys in RESULTS.items() if any(key.partition(".")[0] == kind for key in keys))
    return BY_THE_WAY.get(kind) or next(promising)


class Key:
    """A person's σ² is the square of σ, so here the variable is σ wherever the model has the one name `sigma^2`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.roots = {
            name: Name(name.text[:-2]) for name in problem.named("parameter", "known") if name.text.endswith("^2")
        }
        self.parameters = tuple(self.roots.get(name, name) for name in problem.parameters)
        self.sequences = problem.named("observed", "covariate")
        self.sizes = tuple(dict.fromkeys(sample.size for sample in problem.samples))
        self._transcripts: dict[tuple[str, bool], Transcript | None] = {}

    def rooted(self, formula: Formula) -> Formula:
        return t.substitute(formula, {square: root**2 for square, root in self.roots.items()})

    @cached_property
    def context(self) -> Context:
        """For any data, with the known values and every observation inside its support."""
        problem, context = self.problem, self.problem.context
        for square, root in self.roots.items():
            if square.text in problem.values:
                context = context.define(root, t.call("sqrt", square))
            else:
                context = context.declare(Variable(root, POSITIVE, "parameter")).define(square, root**2)
        for distribution in (*(sample.distribution for sample in problem.samples), *problem.priors):
            limits = (range.relation(variate) for range, variate in zip(distribution.support, distribution.variates))
            context = context.assume(*(limit for limit in limits if limit and not self._has_shape(limit)))
        return context.fix({name.text: problem.values[name.text] for name in self._known})

    @cached_property
    def context_with_data(self) -> Context:
        context = self.context.fix(self.problem.values)
        for summary, value in self.problem.summaries.items():
            total, count = summary.children() if isinstance(summary, t.Div) else (summary, t.number(1))
            context = context.define(total, numeral(value) * count)
        # Summaries leave the observations themselves unknown, and our formulas do not need them.
        return replace(context, assumptions=self.problem.constraints) if self.problem.summaries else context

    @property
    def _known(self) -> list[Name]:
        return [name for name in self.problem.named("known") if is_scalar(self.problem.values.get(name.text))]

    def _has_shape(self, formula: Formula) -> bool:
        return any(self.problem.variables[name].shape for name in t.free_names(formula) & self.problem.variables.keys())

    def likelihood(self, log: bool, with_data: bool) -> Formula | None:
        if with_data and self.problem.summaries:
            found = self.result("log_likelihood", with_data)
            return found and (found[0] if log else t.call("exp", found[0]))
        folds = []
        for sample in self.problem.samples:
            if sample.latent or (density := sample.distribution.density) is None:
                return None
            body = t.call("log", density) if log else density
            folds.append(sample.fold("sum" if log else "prod", body))
        return self.rooted((t.add if log else t.mul)(*folds))

    @property
    def has_improper_prior(self) -> bool:
        return any(prior.family in ("Flat", "Jeffreys") for prior in self.problem.priors)

    def prior(self) -> Formula | None:
        densities = [prior.density for prior in self.problem.priors if prior.density]
        return self.rooted(t.mul(*densities)) if densities and len(densities) == len(self.problem.priors) else None

    def result(self, key: str, with_data: bool) -> tuple[Formula, tuple[t.Relation, ...]] | None:
        """Our formula for a result, and what it assumes; a number if it is known only numerically."""
        transcript = self.transcript(_goal_of(key.partition(".")[0]), with_data)
        if not transcript or not (result := transcript.results.get(key)):
            return None
        if result.status == "numeric" and isinstance(result.value, float):
            return t.decimal(Fraction(result.value), 8), ()
        if result.status != "closed" or not result.formula:
            return None
        formula = result.formula.sides[-1] if isinstance(result.formula, t.Relation) else result.formula
        if result.sympy is not None:
            from ..formula.from_sympy import Style, from_sympy

            formula = from_sympy(result.sympy, Style(self.problem.context))
        formula, *conditions = self._in_own_names([formula, *result.conditions], transcript)
        if not self.is_in_own_names(formula):
            return None
        assumed = (c for c in conditions if isinstance(c, t.Relation) and self.is_in_own_names(c) and not with_data)
        return formula, tuple(assumed)

    def _in_own_names(self, formulas: Iterable[Formula], transcript: Transcript) -> list[Formula]:
        context = transcript.context.free(*self.problem.variables)
        return [self.rooted(written_out(formula, context)) for formula in formulas]

    def is_in_own_names(self, formula: Formula) -> bool:
        return t.free_names(formula) <= {*self.problem.variables, *(root.text for root in self.roots.values())}

    def transcript(self, goal: str, with_data: bool) -> Transcript | None:
        if (goal, with_data) not in self._transcripts:
            from ..methods.plan import transcribe

            problem = replace(self.problem, goals=(goal,))
            if not with_data:
                problem = replace(problem, values={n.text: problem.values[n.text] for n in self._known}, summaries={})
            self._transcripts[goal, with_data] = None
            lacks_prior = goal in BAYESIAN and not problem.priors
            if not lacks_prior and (goal != "test" or problem.null):
                with suppress(SymestError):
                    self._transcripts[goal, with_data] = transcribe(problem)
        return self._transcripts[goal, with_data]
