"""Posteriors of one parameter or two, often with several modes, against SciPy's densities on a fine grid."""

from random import Random

import numpy as np
from scipy import special

from .case import against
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


def summaries(model, steps):
    points, logs = masses(model, steps)
    if not np.isfinite(evidence := special.logsumexp(logs)):
        return {}
    mass, found = np.exp(logs - evidence), {"log_evidence": evidence}
    for name, values in zip(model.spans, points):
        found[f"mmse.{name}"] = mean = (mass * values).sum()
        far = abs(values) > 1e4  # where a mean that does not exist shows itself
        if (mass * abs(values))[far].sum() > 1e-6 * (1 + abs(mean)):
            del found[f"mmse.{name}"]
    return found


def agreed(find, model, within):
    """Only what two grids agree on."""
    steps = 40_001 if len(model.spans) == 1 else 701
    coarse, fine = find(model, steps), find(model, 3 * steps // 2)
    return {key: value for key, value in fine.items() if abs(value - coarse.get(key, np.inf)) < within}


def posterior(seed):
    model = random_model(seed, goal="mmse, evidence")
    keys = ["log_evidence", *(f"mmse.{name}" for name in model.spans)]
    return against(model.text, lambda: agreed(summaries, model, 1e-5), 1e-3)(*keys)


def decision(seed):
    """Under a loss that is linear on each side, the Bayes estimate is a quantile."""
    model, (loss, level) = random_model(seed, goal="bayes"), Random(seed).choice(LOSSES)

    def quantile(model, steps):
        points, logs = masses(model, steps)
        if not np.isfinite(logs.max()):
            return {}
        mass = special.softmax(logs).reshape(steps, -1).sum(axis=1)
        near = np.interp(
            level + np.array([-1e-5, 0, 1e-5]), mass.cumsum() - mass / 2, points[0].reshape(steps, -1)[:, 0]
        )
        has_mean = "mmse.a" in summaries(model, steps // 2)
        return {"bayes.a": near[1]} if has_mean and np.ptp(near) < 1e-3 else {}  # not in a gap between two modes

    return against(f"{model.text}; loss(a, d) = {loss}", lambda: agreed(quantile, model, 2e-4), 3e-3)("bayes.a")
