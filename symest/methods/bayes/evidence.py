"""The integral of the joint density, and so the posterior: by a table, in closed form, or else by quadrature."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from ...calculus.marginalise.factors import separate
from ...calculus.marginalise.integration import DATA, InfiniteIntegral, Integration, Weight
from ...calculus.marginalise.region import nested
from ...calculus.marginalise.stages import closed_order, integrate_out
from ...derivation import sentence
from ...formula.tree import Name
from ...frozen import frozen
from ...kernel.averages import Tabulated
from ...kernel.facts import Fact
from ...kernel.posteriors import evidence_answer, weighted
from .estimates import Averaging, Posterior
from .mixture import Mixture, components
from .moments import ClosedForm
from .numerical import Quadrature
from .posterior import Marginal, marginal, write_posterior
from .prior import Beliefs
from .rule import Joint, NoPosterior, record_evidence, without_constant
from .table import BayesTable, Listed

if TYPE_CHECKING:
    from .arrays import BlockPosterior

AVERAGING = ("mmse", "predictive", "bayes", "risk")  # the goals that need the posterior's own density


@frozen
class Integrated:
    """The posterior and the joint density's `total`, if they were needed. A closed form has its factors, `parts`."""

    posterior: Posterior | None = None
    total: Weight | Fact[Tabulated] | None = None
    parts: Sequence[Marginal] = ()
    arrays: BlockPosterior | None = None
    whole: Joint | None = None  # before any arrays were integrated out

    @property
    def table(self) -> BayesTable | None:
        return self.posterior if isinstance(self.posterior, BayesTable) else None

    @property
    def is_open(self) -> bool:
        """Whether it holds an integral that has neither a formula nor a value."""
        return isinstance(self.posterior, Quadrature) and not self.posterior.is_fixed


def integrate(work: Integration, joint: Joint) -> Integrated:
    """Raises `NoPosterior` where the total is zero or infinite. If it is merely undecided, the page says why."""
    failure = None
    with work.page.attempt():
        try:
            return _integrate(work, joint)
        except InfiniteIntegral as error:
            work.page.say(error.reason.key, **error.reason.slots)
            failure = NoPosterior(sentence("posterior.improper"), error.fact)
        except NoPosterior as error:
            failure = error
    if failure:
        raise failure
    return Integrated()


def _integrate(work: Integration, joint: Joint) -> Integrated:
    region, numerical = (
        joint.region,
        cache(lambda: Quadrature(work, joint.weight, work.posterior(*joint.region.ranges))),
    )
    averaging = work.wants(*AVERAGING, "test") or bool(work.problem.probabilities)
    if region.is_listed:
        table = BayesTable(work, joint)
        table.write_evidence()
        if averaging or work.wants("map"):
            table.write_posterior()
        return Integrated(table, table.mass)
    needed = averaging or work.wants("evidence")
    if not needed and (joint.prior.standing == "proper" or region.couplings):
        return _unintegrated(work, joint)
    if terms := components(work, joint):
        mixture = Mixture(work, joint, terms, numerical)
        if averaging:
            mixture.write_posterior()
        return Integrated(mixture, mixture.total)
    for weight in nested(work, joint.weight) if region.couplings else [joint.weight]:
        if order := closed_order(work, joint.product, weight.claim.ranges):
            return _in_closed_form(work, replace(joint, weight=weight), order, numerical if averaging else None)
    if not needed and len(region.ranges) > 1:
        return _unintegrated(work, joint)
    work.page.section("evidence", sentence("evidence.heading"))
    mass = numerical().write_evidence(joint)
    if averaging:
        numerical().write_posterior(joint, mass)
    return Integrated(numerical(), numerical().table)


def _unintegrated(work: Integration, joint: Joint) -> Integrated:
    """Only a proper posterior has a mode. Under a proper prior it is one; else we integrate, where that is cheap."""
    if joint.prior.standing != "proper":
        work.page.say("map.if_proper")
    return Integrated()


def _in_closed_form(
    work: Integration, joint: Joint, order: Sequence[Name], numerical: Callable[[], Quadrature] | None
) -> Integrated:
    """Without the `numerical` fallback for its means, the posterior is not wanted."""
    page, names = work.page, tuple(joint.region.ranges)
    improper = joint.prior.standing == "improper" and not work.wants("test", alone=True)
    unwanted = improper or joint.prior.standing == "proper" and not work.wants("evidence", "test")
    by_kernel = unwanted and _is_standard(work, joint)
    if by_kernel and improper:
        page.section("evidence", sentence("evidence.heading"))
        page.say("evidence.none")
        for key in ("evidence", "log_evidence") * work.wants("evidence"):
            without_constant(work, joint.prior, key)
    part = "posterior" if by_kernel else "evidence"
    page.section(part, sentence(f"{part}.heading"))
    heads = [joint.head, *(work.density(DATA, *order[k + 1 :]) for k in range(len(order)))]
    stages = integrate_out(work, joint.weight, order, heads, told=not by_kernel)
    total = stages[-1].after
    if not by_kernel:
        record_evidence(work, joint.prior, partial(evidence_answer, page.context, total), total.claim.formula)
        page.section("posterior", sentence("posterior.heading"))
    if not numerical:
        return Integrated(None, total)
    density, parts = write_posterior(work, stages, joint, by_kernel)
    wanted = names if work.wants("mmse", "bayes", "risk", "test") or work.problem.probabilities else ()
    marginals = {name: own for name in wanted if (own := marginal(work, stages, parts, name))}
    return Integrated(ClosedForm(work, density, work.posterior(*names), marginals, numerical), total, parts)


def _is_standard(work: Integration, joint: Joint) -> bool:
    (name, range), *others = joint.region.ranges.items()
    named = None if others else work.recognise(separate(work, joint.product, [name]).kernel, name, range)
    return bool(named and not named.truncated)


def under_prior(work: Integration, prior: Beliefs) -> Averaging:
    """The same means and probabilities before any data, of a proper prior."""
    head = work.density(*prior.region.ranges)
    if prior.region.is_listed:
        return Listed(work, prior.fact)
    numerical = cache(lambda: Quadrature(work, weighted(work.page.context, prior.fact), head))
    return ClosedForm(work, prior.fact, head, {}, numerical)
