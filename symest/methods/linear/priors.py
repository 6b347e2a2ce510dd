"""Normal and flat priors, and their product with a normal likelihood: the exponential of one quadratic form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...algebra.matrices.expression import added, scalar
from ...algebra.matrices.operations import size, total
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings, kind, matching
from ...density.squares import Gaussian
from ...derivation import sentence
from ...formula import tree as t
from ...formula.tree import Formula, Name, call, equal
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...rules import NoMatch
from .gaussian import NORMAL, gaussian, gaussians_of
from .likelihood import densities, say_why_logs_add
from .structure import require_free

DATA = Name("cal:D")


@dataclass(frozen=True)
class Scale:
    """Every covariance is a known multiple of `unknown` to the `power` 1 or -1, over `count` coordinates in all."""

    unknown: Name
    power: int
    count: Formula
    prior: Formula

    def raised(self, exponent: Formula) -> Formula:
        """The common variance to minus this exponent."""
        return self.unknown ** (-exponent if self.power > 0 else exponent)

    def decay(self, top: Formula, bottom: int = 1) -> Formula:
        """exp(-top / (bottom × the common variance))."""
        above = [self.unknown, top] if self.power < 0 else [top]
        below = [t.number(bottom)] * (bottom != 1) + [self.unknown] * (self.power > 0)
        return call("exp", -(t.mul(*above) / t.mul(*below) if below else t.mul(*above)))


@dataclass(frozen=True)
class Joint:
    """`product`, the likelihood times the prior, is exp(`constant` - `exponent`/2).

    With a `scale`, that is so where the common variance is 1, and the Gaussians have their covariances there.
    """

    product: Formula
    constant: Name
    exponent: t.Apply
    samples: tuple[Gaussian, ...]
    priors: tuple[Gaussian, ...]
    proper: bool
    scale: Scale | None


def normal_priors(
    workings: Workings, problem: Problem, means: Sequence[Name]
) -> tuple[list[Gaussian], dict[Formula, Formula], bool]:
    """Displays the priors. Returns those of the means, the densities of all, and whether none of them is flat."""
    page, priors = workings.page, []
    heads: dict[Formula, Formula] = {}
    page.section("prior", sentence("linear.prior_heading"))
    for name in means:
        if kind(workings.symbol(name).shape) == "matrix":
            raise Undecided(sentence("linear.prior_on_matrix", unknown=name))
    for prior in (prior for prior in problem.priors if prior.family != "Flat"):
        variate = prior.variates[0]
        if prior.density is None or len(prior.variates) > 1 or variate in means and prior.family not in NORMAL:
            raise Undecided(sentence("linear.prior_not_normal", unknown=variate))
        given = [
            other for other in problem.parameters if other != variate and other.text in t.free_names(prior.density)
        ]
        heads[variate] = workings.density(variate, given=given)
        page.say("linear.prior", unknown=variate, normal=variate in means, given=tuple(given))
        page.define(heads[variate], prior.density)
        with matching("linear.not_linear"):
            priors += (
                [gaussian(workings, prior).collected(list(map(workings.symbol, means)))] if variate in means else []
            )
    if flat := tuple(name for name in problem.parameters if name not in heads):
        page.say("linear.flat", unknowns=flat)
    for name in means:
        if any(name.text in one.covariance.names for one in priors):
            raise Undecided(sentence("linear.prior_on_spread", unknown=name))
        require_free(workings, problem, name)
    return priors, heads, not flat


def joint_density(workings: Workings, problem: Problem) -> Joint:
    page, parameters, samples = workings.page, problem.parameters, gaussians_of(workings, problem)
    covariances = [write(one.covariance) for one in samples]
    covariances += [[*prior.standard.values()][1] for prior in problem.priors if prior.family in NORMAL]
    spreads = [name for name in parameters if name.text in t.free_names(t.add(*covariances))]
    means = [name for name in parameters if name not in spreads]
    priors, heads, proper = normal_priors(workings, problem, means)
    page.section("likelihood", sentence("linear.likelihood_heading"))
    logs, likelihood = densities(workings, problem), workings.density(DATA, given=parameters)
    samples = [one.collected(list(map(workings.symbol, means))) for one in samples]
    page.let(likelihood, call("exp", logs))
    say_why_logs_add(page, problem)
    page.show(equal(call("log", likelihood), logs, write(added(one.log_density(spreads) for one in samples))))

    page.section("bayes", sentence("linear.bayes_heading"))
    product = t.mul(likelihood, *heads.values())
    page.say("linear.bayes")
    page.cite("bayes", t.chain(workings.density(*parameters, given=[DATA]), "propto", product))
    gaussians, scale = [*samples, *priors], None
    if spreads:
        with matching("linear.prior_on_spread", unknown=spreads[-1]):
            if len(spreads) > 1 or not means or spreads[0] not in heads:
                raise NoMatch
            gaussians, scale = _unit_covariances(gaussians, spreads[0], heads[spreads[0]])
        require_free(workings, problem, scale.unknown, spread=True)
    constant = workings.name(added(one.normaliser() for one in gaussians), "c", "C", "kappa", role="known")
    exponent = page.fresh("Q", "J", "G")(*means)
    page.say("linear.exponent", scale=scale.unknown if scale else None)
    page.define(exponent, write(added(one.quadratic for one in gaussians)))
    whole: Formula = call("exp", constant - exponent / 2)
    if scale:
        whole = t.mul(
            call("exp", constant), scale.raised(t.Div(scale.count, t.number(2))), scale.decay(exponent, 2), scale.prior
        )
    page.say("linear.joint", constant=constant)
    page.show(equal(product, whole), beside=[workings.definition(constant)])
    count = len(samples)
    return Joint(product, constant, exponent, tuple(gaussians[:count]), tuple(gaussians[count:]), proper, scale)


def _unit_covariances(gaussians: Sequence[Gaussian], unknown: Name, prior: Formula) -> tuple[list[Gaussian], Scale]:
    power = dict(gaussians[0].covariance.terms[0].scalars).get(unknown, 0)
    units = [replace(one, covariance=one.covariance * scalar(unknown, -power)) for one in gaussians] if power else []
    if abs(power) != 1 or any(unknown.text in one.covariance.names | one.residual.names for one in units):
        raise NoMatch
    count = added(total(size(one.residual.shape[0]), one.span) for one in units)
    return units, Scale(unknown, power, write(count), prior)
