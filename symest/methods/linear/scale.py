"""An unknown variance or precision that multiplies every covariance: its posterior, and the mixture over it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import sympy

from ...algebra.matrices.expression import ONE, SCALAR, Expression, scalar
from ...algebra.matrices.operations import held, inverse, log_det, size
from ...algebra.matrices.writing import write
from ...calculus.workings import Workings
from ...density.squares import HALF, LOG_2PI
from ...derivation import sentence
from ...formula import tree as t
from ...formula.context import POSITIVE, Range, Variable
from ...formula.names import spelling
from ...formula.tree import Formula, Name, Relation, call, chain, equal, number
from ...judge.claims import Comparison, Maximiser
from ...kernel.facts import Undecided
from ...model.problem import Problem
from ...narrate.page import Page
from .gaussian import normal
from .predictor import logarithm
from .priors import DATA, Joint, Scale
from .square import Square, least_value, new_observation, volume
from .summary import Estimate, Marginal, Summary


@dataclass(frozen=True)
class Kernel:
    """u^-(shape ± 1) exp(-rate/u), in the common variance u: an inverse gamma kernel, or a gamma one in 1/u."""

    scale: Scale
    shape: Formula
    rate: Formula

    @property
    def formula(self) -> Formula:
        return self.scale.raised(self.shape + self.scale.power) * self.scale.decay(self.rate)

    @property
    def integral(self) -> Formula:
        return call("gamma", self.shape) / self.rate**self.shape

    @property
    def density(self) -> Formula:
        return self.rate**self.shape / call("gamma", self.shape) * self.formula

    def over_scale(self, body: Formula) -> Formula:
        return t.Integral(body, self.scale.unknown, number(0), t.INFINITY)

    def generalise(self, page: Page, least_shape: int = 0) -> None:
        """What follows holds for any such shape and rate."""
        assert isinstance(self.shape, Name) and isinstance(self.rate, Name)
        page.declare(Variable(self.shape, Range(number(least_shape))), Variable(self.rate, POSITIVE))


def with_unknown_scale(workings: Workings, problem: Problem, joint: Joint, square: Square, label: str) -> Summary:
    page, scale = workings.page, joint.scale
    assert scale is not None
    least = least_value(workings, joint.exponent, (*joint.samples, *joint.priors), square)
    page.section("posterior", sentence("scale.conditional_heading", unknown=square.unknown, scale=scale.unknown))
    unit = inverse(workings.factor(square.precision))
    conditional = normal(
        workings, square.unknown, workings.factor(square.mean), scalar(scale.unknown, scale.power) * unit
    )
    page.say("scale.conditional", unknown=square.unknown, scale=scale.unknown)
    page.checked(chain(joint.product, "propto", conditional), square.names)
    page.define(workings.density(square.unknown, given=[scale.unknown, DATA]), conditional)

    kernel, constant = _integrate_mean_out(workings, joint, square, least, label)
    formulas = _evidence(workings, kernel, constant, joint.proper)
    page.section("marginal", sentence("scale.marginal_heading", unknown=square.unknown))
    page.say("scale.marginal", unknown=square.unknown, scale=scale.unknown)
    _student(workings, kernel, square.unknown, workings.factor(square.mean), unit)
    marginals = [_of_mean(workings, kernel, square, unit), _of_scale(workings, kernel, square, joint.proper)]
    predictive = _predictive(workings, problem, kernel, square) if "predictive" in problem.goals else None
    statement = sentence("scale.result", unknown=square.unknown, scale=scale.unknown, variance=scale.power > 0)
    formulas["posterior"] = page.context.definitions[conditional] * kernel.density
    return Summary(statement, marginals, formulas, predictive, sentence("scale.intervals"))


def _prior_kernel(page: Page, scale: Scale) -> tuple[Any, Any, Any]:
    """The shape, the rate and the logarithm of the constant, for SymPy, if the prior is a multiple of a kernel."""
    s = page.sympy(scale.unknown)
    rest = sympy.expand(sympy.expand_log(page.sympy(logarithm(page.context.definitions[scale.prior]))), log=False)
    exponent, rate = rest.coeff(sympy.log(s)), -rest.coeff(s, -scale.power)
    constant = sympy.expand(rest - exponent * sympy.log(s) + rate * s**-scale.power, log=False)
    if any(part.has(s) for part in (exponent, rate, constant)) or rate == 0:
        raise Undecided(sentence("scale.not_conjugate", scale=scale.unknown, variance=scale.power > 0))
    return -(exponent + 1) * scale.power, rate, constant


def _integrate_mean_out(
    workings: Workings, joint: Joint, square: Square, least: Name, label: str
) -> tuple[Kernel, Name]:
    """What is left is a kernel in the scale, times the exponential of the constant that is returned."""
    page, scale, precision = workings.page, joint.scale, workings.factor(square.precision)
    assert scale is not None
    page.section("scale", sentence("scale.heading", scale=scale.unknown))
    shape, rate, constant = map(page.write, _prior_kernel(page, scale))
    rows = size(precision.shape[0])
    count = write(workings.read(scale.count) - workings.read(precision.shape[0]))
    outside = t.mul(
        call("exp", joint.constant), scale.raised(t.Div(scale.count, number(2))), scale.decay(least, 2), scale.prior
    )
    inside, head = scale.decay(write(square.body), 2), workings.density(DATA, scale.unknown)
    width = write(scalar(t.PI) * scalar(scale.unknown, scale.power) * 2)
    page.say("scale.integrate", unknown=square.unknown)
    page.define(head, outside * t.Integral(inside, square.unknown), outside * volume(width, precision))
    page.let(head, outside * volume(width, precision))

    def updated(old: Formula, gain: Formula, *letters: str) -> Name:
        own = [spelling(old.text).letter] if isinstance(old, Name) else []
        return workings.define(SCALAR, old + gain, *(Name(x).labelled(label or "post").text for x in (*own, *letters)))

    kernel = Kernel(scale, updated(shape, count / 2, "a", "alpha"), updated(rate, least / 2, "b", "beta"))
    logs = write((rows * LOG_2PI - log_det(precision)) * HALF)
    whole = workings.define(SCALAR, t.add(joint.constant, *[constant] * (constant != number(0)), logs), "C", "kappa")
    page.say("scale.update", scale=scale.unknown)
    workings.display(kernel.shape, kernel.rate)
    page.say("scale.collected", constant=whole)
    page.show(equal(head, call("exp", whole) * kernel.formula), beside=[workings.definition(whole)])
    return kernel, whole


def _evidence(workings: Workings, kernel: Kernel, constant: Name, proper: bool) -> dict[str, Formula]:
    page, unknown, evidence = workings.page, kernel.scale.unknown, call("exp", constant) * kernel.integral
    head = workings.density(DATA) if proper else page.fresh("Z", "K")
    logs = constant + call("log", call("gamma", kernel.shape)) - kernel.shape * call("log", kernel.rate)
    with page.scope():
        kernel.generalise(page)
        page.declare(Variable(constant))
        page.say("scale.evidence", scale=unknown, proper=proper)
        page.define(head, call("exp", constant) * kernel.over_scale(kernel.formula), evidence)
    page.let(head, evidence)
    page.say("scale.posterior", scale=unknown, variance=kernel.scale.power > 0, shape=kernel.shape, rate=kernel.rate)
    page.define(workings.density(unknown, given=[DATA]), workings.density(DATA, unknown) / head, kernel.density)
    page.let(workings.density(unknown, given=[DATA]), kernel.density)
    return {"evidence": evidence, "log_evidence": logs} if proper else {}


def _student(workings: Workings, kernel: Kernel, variate: Formula, mean: Expression, unit: Expression) -> Relation:
    """The normal density whose covariance is `unit` times the common variance, averaged over the kernel's density."""
    page, scale, rows = workings.page, kernel.scale, mean.shape[0]
    deviation = held(workings.read(variate) - mean)
    distance = workings.name(deviation.T * inverse(unit) * deviation, "q", "r", "u")
    workings.quantities.remove(distance)
    wider = Kernel(scale, kernel.shape + rows / 2, kernel.rate + distance / 2)
    integrand = normal(workings, variate, mean, scalar(scale.unknown, scale.power) * unit) * workings.density(
        scale.unknown, given=[DATA]
    )
    root = call("sqrt", write(unit) if rows == ONE else call("det", write(unit)))
    front = call("gamma", wider.shape) / (call("gamma", kernel.shape) * (2 * t.PI * kernel.rate) ** (rows / 2) * root)
    density = front * (1 + distance / (2 * kernel.rate)) ** -wider.shape
    head = workings.density(variate, given=[DATA])
    # The integrand is the result times a kernel's density, whose integral was found to be 1.
    relation = equal(head, kernel.over_scale(integrand), density)
    page.conclude([relation, workings.definition(distance)], Comparison(integrand, "=", density * wider.density))
    page.let(head, density)
    page.say(
        "scale.student",
        freedom=2 * kernel.shape,
        centre=write(mean),
        width=write(_width(kernel, unit)),
        scalar=rows == ONE,
    )
    page.paragraph()
    return equal(head, density)


def _width(kernel: Kernel, unit: Expression) -> Expression:
    return scalar(kernel.rate) * scalar(kernel.shape, -1) * held(unit)


def _of_mean(workings: Workings, kernel: Kernel, square: Square, unit: Expression) -> Marginal:
    page, shape, scale = workings.page, kernel.shape, kernel.scale
    page.section("map", sentence("linear.estimates_heading", with_mean=True))
    variance, expected = write(scalar(scale.unknown, scale.power)), kernel.rate / (shape - 1)
    page.say("scale.expected_variance", unknown=square.unknown, mean=square.mean, needed=chain(shape, ">", 1))
    _expectations(workings, kernel, {variance: expected}, least_shape=1)
    spread = t.Moment("Cov" if square.unknown.bold else "Var", (square.unknown,), (DATA,))
    page.let(spread, covariance := write(scalar(kernel.rate) * scalar(shape - 1, -1) * unit))
    mean = square.written_out(workings)[0]
    estimates = [
        Estimate("map", square.mean, mean),
        Estimate("mmse", square.mean, mean, (chain(shape, ">", HALF),)),
        Estimate("posterior_variance", spread, covariance, (chain(shape, ">", 1),)),
    ]
    quantile = _quantile(page, shape, lambda special, a, tail: special.stdtrit(2 * a, tail))
    return Marginal(square.names, estimates, square.mean, write(_width(kernel, unit)), quantile)


def _expectations(workings: Workings, kernel: Kernel, values: dict[Formula, Formula], least_shape: int) -> None:
    page = workings.page
    with page.scope():
        kernel.generalise(page, least_shape + 1)  # nearer the limit, the integral converges too slowly to be checked
        relations = [equal(t.Moment("E", (power,), (DATA,)), value) for power, value in values.items()]
        page.conclude(
            relations, *(Comparison(kernel.over_scale(p * kernel.density), "=", x) for p, x in values.items())
        )


def _of_scale(workings: Workings, kernel: Kernel, square: Square, proper: bool) -> Marginal:
    page, scale, a, b = workings.page, kernel.scale, kernel.shape, kernel.rate
    unknown, rows = scale.unknown, workings.symbol(square.unknown).shape[0]
    mean, spread = t.Moment("E", (unknown,), (DATA,)), t.Moment("Var", (unknown,), (DATA,))
    if scale.power > 0:
        first, second, variance = b / (a - 1), b**2 / ((a - 1) * (a - 2)), b**2 / ((a - 1) ** 2 * (a - 2))
        conditions: list[tuple[Relation, ...]] = [(), (chain(a, ">", 1),), (chain(a, ">", 2),)]
    else:
        first, second, variance = a / b, a * (a + 1) / b**2, a / b**2
        conditions = [() if proper else (chain(a + rows / 2, ">", 1),), (), ()]
    page.say("scale.moments", scale=unknown, needed=conditions[2])
    _expectations(
        workings, kernel, {unknown**2: second} if scale.power > 0 else {unknown: first, unknown**2: second}, 2
    )
    page.checked(equal(variance, second - first**2))
    page.let(mean, first)
    page.let(spread, variance)

    at_mean, exponent = Kernel(scale, a + rows / 2, b), a + rows / 2 + scale.power
    mode = workings.define(
        SCALAR, b / exponent if scale.power > 0 else exponent / b, unknown.accented("hat").labelled("MAP").text
    )
    workings.quantities.remove(mode)
    slope = t.Derivative(call("log", at_mean.formula), (unknown,))
    page.say("scale.mode", unknown=square.unknown, mean=square.mean, scale=unknown, height=at_mean.formula)
    with page.scope():
        kernel.generalise(page, 1)
        page.conclude(
            [workings.definition(mode)],
            Comparison(t.At(slope, unknown, mode), "=", number(0)),
            Maximiser(at_mean.formula, {unknown: mode}),
        )
    formulas = {
        "map": (mode, page.context.definitions[mode]),
        "mmse": (mean, first),
        "posterior_variance": (spread, variance),
    }
    estimates = [Estimate(key, *pair, needed) for (key, pair), needed in zip(formulas.items(), conditions)]
    if scale.power > 0:
        return Marginal(
            [unknown], estimates, number(0), b**2, _quantile(page, a, lambda s, a, p: 1 / s.gammainccinv(a, p))
        )
    return Marginal([unknown], estimates, number(0), 1 / b**2, _quantile(page, a, lambda s, a, p: s.gammaincinv(a, p)))


def _quantile(page: Page, shape: Formula, function: Callable[[Any, float, float], float]) -> Callable[[float], float]:
    def quantile(tail: float) -> float:
        from scipy import special

        return float(function(special, float(page.value(shape)), tail))

    return quantile


def _predictive(workings: Workings, problem: Problem, kernel: Kernel, square: Square) -> Relation | None:
    if (link := new_observation(workings, problem, square)) is None:
        return None
    page, scale = workings.page, kernel.scale
    link = replace(link, covariance=link.covariance * scalar(scale.unknown, -scale.power))
    unit = workings.name(link.spread(inverse(workings.factor(square.precision))), "V", "U")
    workings.quantities.remove(unit)
    page.say(
        "scale.predictive",
        new=link.variate,
        unknown=square.unknown,
        scale=scale.unknown,
        unit=workings.definition(unit),
        variance=write(scalar(scale.unknown, scale.power)),
        scalar=not unit.bold,
    )
    return _student(workings, kernel, link.variate, link.mean(workings.factor(square.mean)), workings.factor(unit))
