"""The density of one observation, and the log-likelihood of normal samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...algebra.matrices.expression import SCALAR, Expression, added
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings
from ...density.squares import HALF, Gaussian
from ...derivation import sentence
from ...formula.context import integers
from ...formula.tree import Apply, Fold, Formula, Index, Name, add, call, equal, free_names, number
from ...model.problem import Problem, Sample
from ...narrate.page import Page
from .gaussian import span_of


@dataclass(frozen=True)
class LogLikelihood:
    """`head` equals `constant` plus the terms of the Gaussians' log-densities that hold one of `parameters`."""

    head: Apply
    constant: Expression
    gaussians: tuple[Gaussian, ...]
    parameters: tuple[Name, ...]

    @property
    def body(self) -> Expression:
        """Where a sample's unknowns have all been estimated, the estimates' terms remain."""
        names = [name.text for name in self.parameters]
        logs = added(one.normaliser(self.parameters) for one in self.gaussians).split(names)[0]
        return self.constant + logs - added(one.quadratic for one in self.gaussians) * HALF


def densities(workings: Workings, problem: Problem) -> Formula:
    """Displays each sample's density, and returns the sum of their logarithms over all the observations."""
    page, terms = workings.page, []
    for sample in problem.samples:
        distribution = sample.distribution
        assert distribution.density is not None
        head = workings.density(*distribution.variates, given=_conditions(sample, problem))
        how = "single" if span_of(sample) is None else "chain" if sample.first > 1 else "each"
        family = sentence(f"family.{distribution.family}") if distribution.arguments else None
        page.say("linear.density", how=how, x=distribution.variates[0], family=family, discrete=distribution.discrete)
        page.define(head, distribution.density)
        if sample.first > 1:  # a shorter chain has no term
            page.context = page.context.narrow(sample.size, integers(sample.first))
        terms.append(over_sample(call("log", head), sample))
    return add(*terms)


def over_sample(body: Formula, sample: Sample) -> Formula:
    return body if span_of(sample) is None else Fold("sum", body, sample.index, number(sample.first), sample.size)


def _conditions(sample: Sample, problem: Problem) -> list[Formula]:
    """The earlier observations and the parameters on which the density depends."""
    density, observed = sample.distribution.density, problem.named("observed")
    assert density is not None
    earlier = [n for n in density.walk() if isinstance(n, Index) and n.base in observed]
    others = [node for node in dict.fromkeys(earlier) if node not in sample.distribution.variates]
    return [*others, *(name for name in problem.parameters if name.text in free_names(density))]


def say_why_logs_add(page: Page, problem: Problem) -> None:
    discrete = all(sample.distribution.discrete for sample in problem.samples)
    if any(is_conditional(s, problem) for s in problem.samples):
        page.say("linear.logs_chain", discrete=discrete, started=any(sample.first > 1 for sample in problem.samples))
    elif [span_of(sample) for sample in problem.samples] == [None]:
        page.say("linear.logs_single")
    else:
        page.say("linear.logs_add", discrete=discrete)


def is_conditional(sample: Sample, problem: Problem) -> bool:
    return any(isinstance(condition, Index) for condition in _conditions(sample, problem))


def log_likelihood(
    workings: Workings, problem: Problem, gaussians: Sequence[Gaussian], parameters: Sequence[Name], logs: Formula
) -> LogLikelihood:
    page = workings.page
    head = page.fresh("ell")(*parameters)
    fixed = added(one.normaliser(parameters) for one in gaussians).split(name.text for name in parameters)[1]
    constant = workings.free(SCALAR, "c", "C", "kappa", role="known")
    page.let(constant, write(fixed))
    likelihood = LogLikelihood(head, workings.read(constant), tuple(gaussians), tuple(parameters))
    say_why_logs_add(page, problem)
    page.define(head, logs, write(likelihood.body))
    page.let(head, write(likelihood.body))
    page.say("linear.constant", constant=equal(constant, write(fixed)), count=len(parameters), first=parameters[0])
    page.paragraph()
    return likelihood
