"""Posteriors of one parameter or two, often with several modes, against SciPy's densities on a fine grid."""

from random import Random

import numpy as np
from scipy import special

from .case import Case, against
from .maxima import disagreement
from .scalars import random_model

REACH = 14  # of the grid, in a variable that stretches each range to the whole line
LOSSES = [("abs(d - a)", 1 / 2), ("if(d > a, 3*(d - a), a - d)", 1 / 4), ("max(d - a, 9*(a - d))", 9 / 10)]


def grid(span, steps):
    """Points and the logarithms of their weights."""
    u, step = np.linspace(-REACH, REACH, steps, retstep=True)
    if np.isfinite(span.high):
        width = span.high - span.low
        return span.low + width * special.expit(2 * u), np.log(
            2 * step * width * special.expit(2 * u) * special.expit(-2 * u)
        )
    if np.isfinite(span.low):
        return span.low + np.exp(2 * u), np.log(2 * step) + 2 * u
    return np.sinh(u), np.log(step * np.cosh(u))


def masses(model, steps):
    """The points of a grid, and the logarithm of likelihood times prior times the weight of each."""
    axes, weights = zip(*(grid(span, steps) for span in model.spans.values()))
    points = np.meshgrid(*axes, indexing="ij")
    return points, model.height(np.array(points)) + sum(np.meshgrid(*weights, indexing="ij"))


def summaries(model, steps, levels=()):
    """Of each parameter, with its quantiles at these levels."""
    points, logs = masses(model, steps)
    if not np.isfinite(evidence := special.logsumexp(logs)):
        return {}
    found = {"log_evidence": evidence}
    for k, name in enumerate(model.spans):
        mass = np.moveaxis(np.exp(logs - evidence), k, 0).reshape(steps, -1).sum(axis=1)
        values = np.moveaxis(points[k], k, 0).reshape(steps, -1)[:, 0]
        mean, far = mass @ values, abs(values) > 1e4  # where a moment that does not exist shows itself
        for key, terms in (("mmse", mass * values), ("posterior_variance", mass * (values - mean) ** 2)):
            if abs(terms[far]).sum() < 1e-6 * (1 + abs(terms.sum())):
                found[f"{key}.{name}"] = terms.sum()
        near = np.interp(np.add.outer([-1e-5, 0, 1e-5], levels), mass.cumsum() - mass / 2, values)
        if levels and np.ptp(near, axis=0).max() < 2e-3:  # and not in a gap between two modes
            found[f"credible_interval.{name}"] = near[1]
    return found


def agreed(model, keys, within, levels=()):
    """Only what two grids agree on."""
    steps = 40_001 if len(model.spans) == 1 else 701
    coarse, fine = summaries(model, steps, levels), summaries(model, 3 * steps // 2, levels)
    return {key: fine[key] for key in keys if key in fine and np.all(abs(fine[key] - coarse.get(key, np.inf)) < within)}


def posterior(seed):
    model = random_model(seed, goal="mmse, evidence")
    keys = ["log_evidence", *(f"mmse.{name}" for name in model.spans)]
    return against(model.text, lambda: agreed(model, keys, 1e-5), 1e-3)(*keys)


def several_modes(seed):
    model = random_model(seed, goal="posterior", bent=True)
    keys = [f"{key}.{name}" for key in ("mmse", "posterior_variance", "credible_interval") for name in model.spans]
    spread = against(model.text, lambda: agreed(model, keys, 2e-4, (0.025, 0.975)), 3e-3)(*keys)
    modes = [f"map.{name}" for name in model.spans]

    def fault(results):
        return spread.fault(results) or disagreement(model, [results[key] for key in modes])

    return Case(model.text, keys + modes, fault)


def decision(seed):
    """Under a loss that is linear on each side, the Bayes estimate is a quantile, if there is a mean."""
    model, (loss, level) = random_model(seed, goal="bayes"), Random(seed).choice(LOSSES)

    def expected():
        found = agreed(model, ["mmse.a", "credible_interval.a"], 2e-4, [level])
        return {"bayes.a": found["credible_interval.a"]} if len(found) == 2 else {}

    return against(f"{model.text}; loss(a, d) = {loss}", expected, 3e-3)("bayes.a")
