"""Moves a world the least that it takes to meet the page's equations, by the Gauss-Newton method."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import mul

from ...formula.values import Undefined, Unevaluable
from . import arithmetic as a
from .world import TOO_LONG, World

MAX_WORK = 2_500  # nodes, for one round
ROUNDS = 12
NUDGE = 1e-6
Vector = Sequence[float]


def impose(world: World) -> None:
    """Raises `Undefined` if no solution is found near the values that were drawn."""
    cast = world.cast

    def residual() -> Vector:
        world.forget(close=True)
        return [x for equation in cast.equations for x in a.entries(a.minus(*map(world.of, equation.sides)))]

    before = world.effort.spent
    gap = residual()
    ranges = {(key, salt): cast.range(key[0], len(key[1])) for key, salt in world.drawn if key[0][:4] != "ones"}
    start = {slot: world.drawn[slot] for slot, allowed in ranges.items() if not (allowed.integer or allowed.values)}
    symmetric = {slot for slot, x in start.items() if a.is_matrix(x) and x.shape == x.T.shape and (x == x.T).all()}
    point = [x for value in start.values() for x in a.entries(value)]
    if not 0 < len(point) * (world.effort.spent - before) <= MAX_WORK:
        raise Unevaluable(TOO_LONG)

    def at(point: Vector) -> Vector:
        rest = iter(point)
        for slot, old in start.items():
            new = a.blocks([[next(rest) for _ in row] for row in old]) if a.is_matrix(old) else next(rest)
            world.drawn[slot] = (new + a.transposed(new)) / 2 if slot in symmetric else new
        return residual()

    # A number moves in proportion to its size, so that it keeps its sign and cannot solve a product by vanishing.
    in_array = [a.is_matrix(value) for value in start.values() for _ in a.entries(value)]
    size = 1.0
    for _ in range(ROUNDS):
        scale = [1.0 if is_entry else abs(x) for x, is_entry in zip(point, in_array)]
        if size > 1e-3:
            nudged = (at([*point[:k], x + NUDGE * scale[k], *point[k + 1 :]]) for k, x in enumerate(point))
            slopes = list(zip(*([(y - x) / NUDGE for x, y in zip(gap, column)] for column in nudged)))
        move = _shortest(slopes, gap)
        if not math.isfinite(size := max(map(abs, move))):
            break
        point = [x - unit * step / max(1.0, size / 0.6) for x, unit, step in zip(point, scale, move)]
        gap = at(point)
        if size < cast.tolerance / 200:
            world.forget()
            if all(a.same(world.of(e.sides[0]), world.of(e.sides[1]), cast.tolerance) for e in cast.equations):
                return
            break
    raise Undefined("no values were found that meet the equation")


def _shortest(rows: Sequence[Vector], targets: Vector) -> Vector:
    """The shortest x with row · x = target, by Gram-Schmidt. A row that depends on the earlier ones is passed over."""
    x = [0.0] * len(rows[0])
    basis: list[Vector] = []
    longest = max(math.hypot(*row) for row in rows)
    for row, target in zip(rows, targets):
        rest = row
        for unit in basis:
            share = sum(map(mul, rest, unit))
            rest = [p - share * q for p, q in zip(rest, unit)]
        if (length := math.hypot(*rest)) > 1e-4 * longest:
            basis.append([p / length for p in rest])
            step = (target - sum(map(mul, row, x))) / length
            x = [p + step * q for p, q in zip(x, basis[-1])]
    return x
