"""Sums of squared normal residuals, by Cochran's theorem."""

from __future__ import annotations

from typing import Any

import sympy

from ...algebra.signs import sign
from ...formula.context import POSITIVE
from ...formula.tree import chain, equal
from ...narrate.page import Page
from .deviations import Deviation, Deviations
from .estimator import Estimator
from .forms import is_closed, neat
from .generating import gamma_density
from .pivots import Core, Pivot, density_head


def chi_squared(page: Page, estimator: Estimator, core: Core, deviations: Deviations) -> Pivot | None:
    raw = deviations.random_sums(core.opened)
    if estimator.orders or not core.opened.is_polynomial(*raw) or sympy.Poly(core.opened, *raw).total_degree() > 2:
        return None
    form = sympy.cancel(deviations.centred(core.opened))
    used = deviations.used(deviations.design.closed(form))
    if len({d.observation for d in used}) < len(used) or not (found := _projection(page, deviations, form, used)):
        return None
    if not all(map(_is_normal, used)):
        return None
    scale, rank = found
    freedom = sum(deviation.observation.size for deviation in used) - rank
    name = page.fresh("Q", "T", "W", "U")
    function = neat(core.function.subs(core.symbol, scale * sympy.Symbol(name.text, positive=True)))
    definition = page.write(neat(core.expression / scale))
    page.let(name, definition)
    page.say("quality.function_of", hat=estimator.hat, pivot=name)
    page.show(equal(estimator.hat, page.write(function)), beside=[equal(name, definition)])
    normal = tuple(page.write(deviation.quantity) for deviation in used)
    page.say("quality.cochran", pivot=name, normal=normal, fitted=int(rank), freedom=page.write(freedom))
    head, density = density_head(page, name), gamma_density(page, name, freedom / 2, sympy.S.Half)
    page.cite("cochran", equal(head, density), chain(name, ">", 0))
    return Pivot(name, function, POSITIVE, head, density, () if sign(freedom, page.context).positive else (freedom,))


def _projection(page: Page, deviations: Deviations, form: Any, used: list[Deviation]) -> tuple[Any, Any] | None:
    """The scale s and the rank of P, if the form is s zᵀ(I - P)z in standardised deviations z, for a projection P."""
    sums = {symbol: deviations.design.raw[symbol].term for symbol in deviations.random_sums(form)}
    linear = [s for s, term in sums.items() if sympy.total_degree(term, *(d.symbol for d in used)) == 1]
    squares = sympy.Add(*(form.diff(s) * term for s, term in sums.items() if s not in linear))
    scales = {sympy.cancel(squares.diff(d.symbol, 2) * deviations.mean(d.symbol**2) / 2) for d in used}
    if len(scales) != 1:
        return None
    (scale,), vector = scales, sympy.Matrix(len(linear), 1, linear)
    weights = -sympy.hessian(form, linear) / 2 if linear else sympy.zeros(0)
    remainder = form - sum(form.diff(s) * s for s in sums if s not in linear) + sum(vector.T * weights * vector)
    if scale.has(sympy.Indexed, *sums) or sympy.cancel(remainder) != 0 or not sign(scale, page.context).positive:
        return None
    covariance = (vector * vector.T).applyfunc(lambda product: deviations.evaluated(deviations.of_sums(product)))
    projection = (weights * covariance / scale).applyfunc(sympy.cancel)
    if not (projection * weights - weights).applyfunc(sympy.cancel).is_zero_matrix:
        return None
    return scale, sympy.cancel(projection.trace())


def _is_normal(deviation: Deviation) -> bool:
    """The logarithm of a normal moment generating function is quadratic."""
    t = sympy.Dummy(real=True)
    mean = deviation.observation.mean(sympy.exp(t * deviation.quantity))
    return is_closed(mean) and sympy.cancel(sympy.powsimp(mean.diff(t) / mean).diff(t, 2)) == 0
