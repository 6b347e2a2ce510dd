"""Seeded values for the free names, each inside its range, so that a verdict never changes from run to run."""

from __future__ import annotations

import math
from random import Random
from typing import TYPE_CHECKING

from ...formula.context import Range
from ...formula.tree import Name
from ...formula.values import Undefined
from ..meaning import ranges, shapes
from ..names import free
from . import arithmetic as a
from .arithmetic import Rough
from .frames import Key

if TYPE_CHECKING:
    from .world import World

DISTINCT = 14  # the first worlds keep all sizes apart, since a wrong transpose goes unseen in square matrices
SHARES = (1 / 2, 1 / 3, 1 / 4, 2 / 3, 3 / 4)


def draw(world: World, key: Key, salt: int) -> Rough:
    """The seed is the name's place in the step and not its letter, so renaming changes no value."""
    cast, (text, indices) = world.cast, key
    random = Random(f"{world.seed} {cast.ranks.get(text, text)} {indices} {salt}")
    allowed = cast.range(text, len(indices))
    if not (shape := cast.shape(text, len(indices))):
        return size(world, text) if allowed == ranges.SIZE and not indices else _number(world, allowed, random)
    rows, columns = (int(dimension(world, part)) for part in shape)
    if not 0 < rows * columns < 200:
        raise Undefined("a dimension is out of range")
    if text.partition("_")[0] == "ones":
        return a.settled(a.numpy().ones((rows, columns)))
    allowed = allowed if cast.is_entry(text, 1) or columns == 1 and allowed.values else Range()
    matrix = a.numpy().array([[_number(world, allowed, random) for _ in range(columns)] for _ in range(rows)])
    if rows >= columns > 1 and Name(text) in getattr(cast.supposed.get("orthogonal"), "items", ()):
        matrix = a.numpy().linalg.qr(matrix)[0]
    elif cast.typing.size(shape[0]) == cast.typing.size(shape[1]) and cast.is_symmetric(text, len(indices)):
        matrix = matrix @ matrix.T / (1 if world.is_simple else 4) + a.numpy().eye(rows)
    return a.settled(matrix)


def dimension(world: World, part: shapes.Dimension) -> float:
    found = world.cast.typing.size(part)
    found = (world.cast.supposed.get("dimension") or found) if isinstance(found, str) else found
    if isinstance(found, str) or any(world.cast.shape(text, 0) for text in free(found)):
        return size(world, str(found))
    return a.number(world.of(found))


def size(world: World, label: str) -> float:
    cast = world.cast
    labels = [*(text for text, allowed in cast.counts.items() if allowed == ranges.SIZE), *cast.dimensions]
    labels = [one for one in labels if isinstance(one, str)]
    place = labels.index(label) if label in labels else len(labels)
    sizes = [2, 3] if world.is_simple or cast.random and len(labels) < 3 else [2, 3, 4]
    sizes += [5] if len(labels) > 3 or not (cast.random or cast.has_arrays or world.is_simple) else []
    if world.seed >= DISTINCT or world.is_simple:
        return float(Random(f"{world.seed} {place}").choice(sizes + [4] * (world.seed % 3 == 2)))
    Random(world.seed // len(sizes)).shuffle(sizes)
    return float(sizes[(place + world.seed) % len(sizes)])


def _number(world: World, allowed: Range, random: Random) -> float:
    if allowed.values:
        return a.number(world.of(random.choice(allowed.values)))
    low, high = (a.number(world.value(end, world.root)) if end else math.nan for end in (allowed.low, allowed.high))
    if allowed.integer:
        first = math.ceil(low) if math.isfinite(low) else 0
        return float(random.randint(first, min(first + 4, math.floor(high)) if math.isfinite(high) else first + 4))
    if math.isfinite(low) and math.isfinite(high):
        margin = 0.01 if world.style == "wide" else 0.12
        return low + (high - low) * (random.choice(SHARES) if world.is_simple else random.uniform(margin, 1 - margin))
    reach = math.exp(random.uniform(-3.5, 3.5)) if world.style == "wide" else random.uniform(0.6, 2.4)
    reach = float(random.randint(1, 3)) if world.is_simple else reach
    if math.isfinite(low) or math.isfinite(high):
        return low + reach if math.isfinite(low) else high - reach
    return -reach if random.random() < (0.25 if world.is_simple else 0.45) else reach
