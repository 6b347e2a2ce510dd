"""Maximum likelihood and MAP estimates, against a grid and a numerical optimiser."""

from __future__ import annotations

from itertools import product

import numpy as np
from scipy import optimize

from .case import Case
from .scalars import RandomModel, Span, random_model

TOLERANCE = 1e-6  # in the logarithm
REACH = 5  # orders of magnitude


def axis(span: Span, data: np.ndarray, steps: int) -> np.ndarray:
    sizes = np.logspace(-REACH, REACH, steps)
    even = np.linspace(max(span.low, -6), min(span.high, 6), steps)
    values = np.concatenate([sizes, -sizes, span.low + sizes, span.high - sizes, even, data, [0, span.low, span.high]])
    return np.unique(values[span.holds(values)])


def summit(model: RandomModel, held: dict[int, float]) -> tuple[np.ndarray, float]:
    """The best point of a grid, polished by the simplex method. The coordinates in `held` stay as they are."""
    free = [k for k in range(len(model.spans)) if k not in held]
    spans, steps = list(model.spans.values()), 1500 if len(free) == 1 else 50
    axes = [[held[k]] if k in held else axis(span, model.data, steps) for k, span in enumerate(spans)]
    grid = np.array(list(product(*axes)))
    best = grid[np.argmax(model.height(grid.T))]

    def placed(values: np.ndarray) -> np.ndarray:
        point = best.copy()
        point[free] = np.clip(values, -(10.0**REACH), 10.0**REACH)
        return point

    if free and model.height(best) > -np.inf:
        options = {"xatol": 1e-7, "fatol": 1e-10, "maxfev": 150 * len(free)}
        polished = optimize.minimize(
            lambda v: -model.height(placed(v)), best[free], method="Nelder-Mead", options=options
        )
        best = placed(polished.x)
    return best, float(model.height(best))


def rises_to_an_open_end(model: RandomModel, point: np.ndarray, top: float) -> bool:
    """Whether the function does as well far out, or next to an end that is not allowed, as at its best point."""
    for k, span in enumerate(model.spans.values()):
        for end, closed, side in ((span.low, span.low_closed, -1), (span.high, span.high_closed, 1)):
            near = [end - side * (1e-9 if end else 1e-100)] if np.isfinite(end) else [side * 30.0, side * 10.0**REACH]
            if not closed and (
                abs(point[k] - end) < 1e-3 or side * point[k] > 1e3 or side * point[k] > 8 and abs(end) > 8
            ):
                return True
            if not closed and any(summit(model, {k: value})[1] >= top - TOLERANCE for value in near):
                return True
    return False


def disagreement(model: RandomModel, results: list[dict]) -> str | None:
    point, top = summit(model, {})
    statuses = {result["status"] for result in results}
    if "undecided" in statuses:
        return None
    if "none" in statuses:
        return None if top == -np.inf or rises_to_an_open_end(model, point, top) else f"a maximum at {point}"
    held = {k: result["value"] for k, result in enumerate(results) if result["status"] != "not unique"}
    if (reached := summit(model, held)[1]) < top - TOLERANCE * (1 + abs(top)):
        return f"{reached} at the estimate, but {top} at {point}"
    for k, result in enumerate(results):
        if k in held:
            moved = summit(model, {k: point[k]})[1] if abs(point[k] - held[k]) > 0.02 * (1 + abs(held[k])) else -np.inf
            if moved >= reached - 1e-11:
                return f"as high at {point}"
        elif "interval" in result:
            inner = np.linspace(*result["interval"], 1001)[[1, -2]]
            if any(summit(model, {k: end})[1] < top - 1e-4 for end in inner):
                return f"{result['interval']} is not level"
            margin = 0.01 * np.ptp(inner)
            if len(results) == 1 and model.height([inner + [-margin, margin]]).max() >= top - 1e-11:
                return f"{result['interval']} is too short"
    return None


def incomplete(seed: int) -> Case:
    return maximum(seed, cut=True)


def maximum(seed: int, cut: bool = False) -> Case:
    model = random_model(seed, cut=cut)
    keys = [f"{model.goal}.{name}" for name in model.spans]
    return Case(model.text, keys, lambda results: disagreement(model, [results[key] for key in keys]))
