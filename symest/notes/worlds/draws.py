"""The values of a world's variables: drawn by seed within the page's ranges and equations, or bound in a frame."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from random import Random
from typing import TYPE_CHECKING

from ...formula.context import REALS, Range
from ...formula.tree import Derivative, Formula, Name, Number
from ...formula.values import Undefined
from ..meaning import ranges, shapes
from ..names import free
from . import arithmetic as a
from .arithmetic import Rough

if TYPE_CHECKING:
    from .world import World

DISTINCT = 14  # the first worlds keep all sizes apart, since a wrong transpose goes unseen in square matrices
SHARES = (1 / 2, 1 / 3, 1 / 4, 2 / 3, 3 / 4)
MAX_WORK = 2_500  # nodes, for one round
LARGE = 30, 60  # for a count, since an inequality may fail only late
ROUNDS = 12
NUDGE = 1e-6
Vector = Sequence[float]
Key = tuple[str, tuple[float, ...]]  # a name and its indices


def draw(world: World, key: Key, salt: int) -> Rough:
    """The seed is the name's place in the step and not its letter, so renaming changes no value."""
    cast, (text, indices) = world.cast, key
    random = Random(f"{world.seed} {cast.ranks.get(text, text)} {indices} {salt}")
    allowed = cast.range(text, len(indices))
    if world.style == "wide" and world.seed % 8 == 7 and not indices and cast.may_be_large(text):
        return float(random.randint(*LARGE))
    if not (shape := cast.shape(text, len(indices))):
        stretch = math.exp(world.nudges.get((key, salt), 0.0))
        return size(world, text) if allowed == ranges.SIZE and not indices else _number(world, allowed, random, stretch)
    rows, columns = (int(dimension(world, part)) for part in shape)
    if min(rows, columns) < 1 or rows * columns >= 200:
        raise Undefined("a dimension is out of range")
    if Name(text).stem == "ones":
        return a.settled(a.numpy().ones((rows, columns)))
    allowed = allowed if cast.is_entry(text, 1) or columns == 1 and allowed.values else Range()
    matrix = a.numpy().array([[_number(world, allowed, random) for _ in range(columns)] for _ in range(rows)])
    structure, linalg = cast.structure(text, len(indices)), a.numpy().linalg
    structure &= structure if cast.typing.size(shape[0]) == cast.typing.size(shape[1]) else {"orthonormal"}
    if "idempotent" in structure and rows > 1:
        axes, rank = linalg.qr(matrix)[0] if "symmetric" in structure else matrix, random.randint(1, rows - 1)
        matrix = axes[:, :rank] @ linalg.inv(axes)[:rank]
    elif "orthonormal" in structure and columns > 1:
        if rows < columns:
            raise Undefined("a matrix has too many columns for them to be orthonormal")
        matrix = linalg.qr(matrix)[0]
    elif "diagonal" in structure:
        matrix = abs(a.call("diag", [matrix]))
    elif "symmetric" in structure:
        matrix = matrix @ matrix.T / (1 if world.is_simple else 4) + a.numpy().eye(rows)
    return a.settled(matrix)


def dimension(world: World, part: shapes.Dimension) -> float:
    found = world.cast.typing.size(part)
    if isinstance(found, tuple):
        return sum(dimension(world, block) for block in found)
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
    sizes = [size + 1 for size in sizes] if label in cast.lessened else sizes
    sizes += [sizes[-1] + 1] if len(labels) > 3 or not (cast.random or cast.has_arrays or world.is_simple) else []
    if world.seed >= DISTINCT or world.is_simple:
        return float(Random(f"{world.seed} {place}").choice(sizes + [4] * (world.seed % 3 == 2)))
    Random(world.seed // len(sizes)).shuffle(sizes)
    return float(sizes[(place + world.seed) % len(sizes)])


def _number(world: World, allowed: Range, random: Random, stretch: float = 1.0) -> float:
    if allowed.values:
        return a.number(world.of(random.choice(allowed.values)))
    low, high = (a.number(world.value(end, world.root)) if end else math.nan for end in (allowed.low, allowed.high))
    if allowed.integer:
        first = math.ceil(low) if math.isfinite(low) else 0
        return float(random.randint(first, min(first + 4, math.floor(high)) if math.isfinite(high) else first + 4))
    ends = [end for end, is_closed in ((low, allowed.low_closed), (high, allowed.high_closed)) if is_closed]
    ends += [0.0] * (allowed == REALS)
    if ends and world.style == "simple" and "order" in world.cast.supposed and random.random() < 0.4:
        return random.choice(ends)  # where the sides of a strict inequality may meet
    if math.isfinite(low) and math.isfinite(high):
        far = 3.5 if Derivative in world.cast.kinds else 7  # a difference quotient needs room
        share = 1 / (1 + math.exp(random.uniform(-far, far))) if world.style == "wide" else random.uniform(0.12, 0.88)
        share = random.choice(SHARES) if world.is_simple else share
        return low + (high - low) * share * stretch / (1 + share * (stretch - 1))
    distance = reach(world, random) * stretch
    if math.isfinite(low) or math.isfinite(high):
        return low + distance if math.isfinite(low) else high - distance
    return -distance if random.random() < (0.25 if world.is_simple else 0.45) else distance


def reach(world: World, random: Random) -> float:
    """How far a value lies from the end of its range. Some wide worlds go past the numbers that the step has."""
    if world.style != "wide":
        usual = random.uniform(0.6, 2.4)
        return float(random.randint(1, 3)) if world.is_simple else usual
    if world.seed % 8 == 5:  # all are small together
        return random.uniform(0.01, 0.1)
    scales = [float(node.value) for node in world.cast.nodes if isinstance(node, Number) and node.value > 2]
    return math.exp(random.uniform(-3.5, 3.5)) * (random.choice(scales) if scales and world.seed % 4 == 3 else 1.0)


def impose(world: World) -> None:
    """Moves it the least that meets the page's equations, by Gauss-Newton. Raises `Undefined` if that fails."""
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
        raise a.TooLong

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
            slopes = [[(y - x) / NUDGE for x, y in zip(gap, column)] for column in nudged]
            if not all(math.isfinite(x) for column in slopes for x in column):
                break
        move = a.numpy().linalg.lstsq([*zip(*slopes)], gap, rcond=1e-4)[0].tolist()  # the shortest that would do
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


class Frame:
    """It binds `key`; or, with none, it opens an expectation over `names`, but for the keys in `value`.

    Frames are remembered, so a formula that differs from an earlier one in one place costs little to evaluate.
    Under a `close` one, small differences matter, and none is taken for zero.
    """

    def __init__(self, outer: Frame | None, key: Key | None, value: Rough, names: frozenset[str], close: bool) -> None:
        self.outer, self.key, self.value, self.names, self.close = outer, key, value, names, close
        self.known: dict[Formula, Rough] = {}
        self.inner: dict[Hashable, Frame] = {}

    def bind(self, key: Key, value: Rough, close: bool = False) -> Frame:
        tag = key, value.tobytes() if a.is_matrix(value) else value, close
        if tag not in self.inner:
            self.inner[tag] = Frame(self, key, value, frozenset(key[:1]), close or self.close)
        return self.inner[tag]

    def open(self, names: frozenset[str], held: frozenset[Key]) -> Frame:
        if held not in self.inner:
            self.inner[held] = Frame(self, None, held, names, self.close)
        return self.inner[held]

    def find(self, key: Key) -> Rough | None:
        """The bound value. Raises `Undrawn` for a random variable that has none yet under the nearest expectation."""
        frame = self
        while frame.outer:
            if frame.key == key:
                return frame.value
            if frame.key is None and key[0] in frame.names and not {key, (key[0], ())} & frame.value:
                raise Undrawn(key, frame)
            frame = frame.outer
        return None


class Undrawn(Exception):
    """Its arguments are the variable's key, and the frame of the expectation."""
