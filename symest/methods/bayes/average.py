"""The posterior mean as a weighted average of the MLE and the prior mean, where it is one."""

from __future__ import annotations

import math
from typing import Any

import sympy

from ...algebra.integrals import reduced
from ...algebra.rewriting import differentiated, factored
from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import Integration
from ...derivation import Result
from ...formula import tree as t
from ...formula.tree import Formula, Name
from ...judge.claims import Comparison
from ...kernel.facts import confirm
from ...kernel.posteriors import over
from .estimates import estimator
from .posterior import Marginal
from .rule import Joint, with_counts


def _mean(work: Integration, density: Formula, name: Name, range: Any) -> Any:
    """For SymPy; None unless it is a rational function."""
    kernel = separate(work, density, [name]).kernel
    top, bottom = (work.total(each, name, range) for each in (name * kernel, kernel))
    if top.status != "finite" or bottom.status != "finite" or top.conditions:
        return None
    mean = reduced(top.value / bottom.value, work.sign)
    return mean if mean.is_rational_function() else None


def write_weighted_average(work: Integration, joint: Joint, part: Marginal, peak: Result) -> None:
    """If the weight that puts the mean between the MLE and the prior mean is the same for all data of this size."""
    page, name, likelihood = work.page, part.name, work.likelihood
    result = page.results.get(f"mmse.{name.text}")
    assert likelihood is not None
    if joint.prior.standing != "proper" or not part.named or part.named.truncated or likelihood.support:
        return
    if not result or result.status != "closed" or result.formula is None or peak.status != "closed":
        return
    x = page.sympy(name)
    slope = sympy.numer(sympy.together(differentiated(page.sympy(likelihood.log), x)))
    root = _only_root(slope, x)
    before = _mean(work, joint.prior.density, name, part.range)
    after = _mean(work, joint.general, name, part.range) if joint.in_numbers else page.sympy(result.formula)
    if root is None or before is None or after is None or factored(root - before) == 0:
        return
    weight = factored((after - before) / (root - before))
    observed = {each.text for each in work.problem.named("observed")}
    if work.general.dependencies(page.write(weight)) & observed or work.sign(weight * (1 - weight)) != 1:
        for density, mean in ((joint.prior.density, before), *[(joint.general, after)] * joint.in_numbers):
            moment, mass = (over(each, name, part.range) for each in (name * density, density))
            confirm(Comparison(moment, "=", t.Group(page.write(mean)) * mass), work.general)
        return
    estimate = page.write(root)
    if not _is_root(work, peak, estimate):
        return
    _write_average(work, joint, name, weight, estimate, page.write(before), result.formula)


def _is_root(work: Integration, peak: Result, root: Formula) -> bool:
    """Whether the MLE is the zero of the score, and not an end of the range."""
    if peak.value is not None and (value := work.value(root)) is not None:
        return math.isclose(peak.value, value, rel_tol=1e-12)
    return peak.formula is not None and factored(work.page.sympy(peak.formula - root)) == 0


def _only_root(polynomial: Any, x: Any) -> Any:
    """Of a line, or of a line times a power of x."""
    line = sympy.Mul(*(f for f in sympy.Mul.make_args(factored(polynomial)) if f.is_Add and f.has(x)))
    return None if (slope := differentiated(line, x)) == 0 or slope.has(x) else factored(-line.xreplace({x: 0}) / slope)


def _write_average(
    work: Integration, joint: Joint, name: Name, weight: Any, estimate: Formula, before: Formula, mean: Formula
) -> None:
    page, sample = work.page, work.problem.samples[0]
    size = page.sympy(sample.count)
    worth = factored(size * (1 - weight) / weight)
    counted = len(work.problem.samples) == 1 and not sample.lag and not work.problem.named("covariate")
    counted = counted and not worth.has(*size.free_symbols)
    shares = [page.write(factored(share)) for share in (weight, 1 - weight)]
    formulas = [*shares, estimate, before, page.write(worth)]
    if joint.in_numbers:
        formulas = [_unreduced(work, f) if f in shares else with_counts(work, f) for f in formulas]
    first, second, estimate, before, count = formulas
    page.say("summary.average", mean=before, count=count if counted else None, one=int(count == t.number(1)))
    average = t.Mul((first, estimate), dots=True) + t.Mul((second, before), dots=True)
    hat = estimator(name, "MMSE")
    page.let(hat, mean)
    page.show(work.with_value(hat, average))


def _unreduced(work: Integration, share: Formula) -> Formula:
    """4/6, in which the reader can still see the two counts."""
    return share.map(lambda part: with_counts(work, part)) if isinstance(share, t.Div) else with_counts(work, share)
