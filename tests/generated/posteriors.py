"""Posteriors of one parameter or two, often with several modes, against SciPy's densities on a fine grid."""

import numpy as np
from scipy import special

from .case import against
from .scalars import random_model

REACH = 14  # of the grid, in a variable that stretches each range to the whole line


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


def summaries(model, steps):
    axes, weights = zip(*(grid(span, steps) for span in model.spans.values()))
    points = np.meshgrid(*axes, indexing="ij")
    logs = model.height(np.array(points)) + sum(np.meshgrid(*weights, indexing="ij"))
    if not np.isfinite(evidence := special.logsumexp(logs)):
        return {}
    mass, found = np.exp(logs - evidence), {"log_evidence": evidence}
    for name, values in zip(model.spans, points):
        found[f"mmse.{name}"] = mean = (mass * values).sum()
        far = abs(values) > 1e4  # where a mean that does not exist shows itself
        if (mass * abs(values))[far].sum() > 1e-6 * (1 + abs(mean)):
            del found[f"mmse.{name}"]
    return found


def posterior(seed):
    model = random_model(seed, goal="mmse, evidence")

    def expected():
        """Only what two grids agree on."""
        steps = 40_001 if len(model.spans) == 1 else 701
        coarse, fine = summaries(model, steps), summaries(model, 3 * steps // 2)
        return {key: value for key, value in fine.items() if abs(value - coarse.get(key, np.inf)) < 1e-5}

    return against(model.text, expected, 1e-3)("log_evidence", *(f"mmse.{name}" for name in model.spans))
