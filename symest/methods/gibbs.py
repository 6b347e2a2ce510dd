"""The full conditionals of a Gibbs sampler: the law of each unknown, given the data and all the other unknowns."""

from __future__ import annotations

from ..calculus.condition import condition, named, proportional
from ..calculus.expect import mean
from ..calculus.joint import joint
from ..density import Law, LogDensity
from ..derivation import sentence
from ..formula import tree as t
from ..formula.tree import Name
from ..kernel.conditionals import conditional_mean, conditional_variance, full_conditional, full_conditional_kernel
from ..kernel.data import Data
from ..kernel.facts import Undecided
from .study import Study

DATA = Name("cal:D")


def gibbs(study: Study) -> None:
    page, problem = study.page, study.problem
    p, density = page.fresh("p", "f", "q"), joint(page, problem)
    unknowns = [name for name in density.claim.variates if name not in problem.named("observed")]
    page.section("joint", sentence("gibbs.joint_heading"))
    page.say("gibbs.joint")
    page.state(density, t.call("log", p(DATA, *unknowns)))
    for name in unknowns:
        page.section("conditional", sentence("gibbs.heading", name=name))
        with page.attempt(), page.scope():
            _conditional(study, density, name, p(name, given=[*(x for x in unknowns if x != name), DATA]))


def _conditional(study: Study, density: LogDensity, name: Name, head: t.Formula) -> None:
    page = study.page
    page.say("gibbs.keep", name=name)
    page.state(kernel := proportional(page, density, name), t.call("log", head))
    try:
        law = condition(page, density, name)
    except Undecided as error:
        if error.reason.key.startswith("page."):
            raise
        page.say("gibbs.kernel", name=name)
        study.report(full_conditional_kernel(page.context, kernel))
        return
    page.say("gibbs.finite" if law.claim.law.family == "pmf" else "gibbs.named", name=name, law=named(law))
    page.state(law, t.substitute(head, {name: law.claim.variate}))
    study.report(full_conditional(page.context, law))
    if law.claim.law.family != "pmf":
        _moments(study, law)


def _moments(study: Study, law: Law) -> None:
    page, x = study.page, law.claim.variate
    at_start = Data(study.problem, page.context, study.problem.starts)
    is_vector = bool(page.context.variables[law.claim.name.text].shape)
    first, second = mean(page, x, law), mean(page, x * t.Transpose(x) if is_vector else x**2, law)
    if is_vector:
        spread = law.claim.law.standard["covariance"]
    else:
        spread = page.scalars().simplified(second.claim.formula - first.claim.formula**2)
    page.report(conditional_mean(page.context, first), at_start)
    page.report(conditional_variance(page.context, first, second, spread), at_start)
