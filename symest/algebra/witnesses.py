"""Points at which some polynomial inequalities all hold. What is negative at one of them needs no attempt at proof."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, count, islice, pairwise
from random import Random

from .polynomials import Polynomial

WANTED, TRIES = 6, 40
ROUNDING = 1e-9

Point = dict[int, float]  # by the numbers of the variables
Terms = list[tuple[float, list[tuple[int, int]]]]


def terms_of(p: Polynomial) -> Terms:
    return [(float(c), [(k, monomial[k]) for k in compress(count(), monomial)]) for monomial, c in p.items()]


def sign_at(terms: Terms, point: Point) -> int:
    """0 where rounding leaves it in doubt."""
    total = size = 0.0
    try:
        for term, powers in terms:
            for k, power in powers:
                term *= point[k] ** power
            total, size = total + term, size + abs(term)
    except OverflowError:
        return 0
    return 0 if not abs(total) > ROUNDING * size else 1 if total > 0 else -1


def witnesses(signs: Mapping[int, Sequence[int]], known: Iterable[tuple[Polynomial, bool]]) -> Iterator[Point]:
    """Each variable has one of its `signs`, and each known polynomial is not negative or, if strict, positive.

    The variables are drawn in turn, each to suit the inequalities in which it is the last.
    """
    random, last = Random(0), {k: list[tuple[Terms, bool]]() for k in signs}
    for p, strict in known:
        terms = terms_of(p)
        last[max(k for _, powers in terms for k, _ in powers)].append((terms, strict))
    tries = (dict[int, float]() for _ in range(TRIES))
    found = (point for point in tries if all(_draw(k, signs[k], last[k], point, random) for k in sorted(signs)))
    return islice(found, WANTED)


def _draw(k: int, signs: Sequence[int], known: list[tuple[Terms, bool]], point: Point, random: Random) -> bool:
    cuts = sorted({0.0, *(root for terms, _ in known if (root := _root(terms, k, point)) is not None)})
    size = math.exp(random.uniform(-3, 3))
    inside = [cuts[0] - size, cuts[-1] + size, *(a + (b - a) * random.random() for a, b in pairwise(cuts))]
    random.shuffle(inside)
    for point[k] in (*inside, *cuts, *(side * size * scale for scale in (1e-2, 1e2, 1e-4) for side in (1, -1))):
        if (point[k] > 0) - (point[k] < 0) in signs and all(sign_at(terms, point) >= strict for terms, strict in known):
            return True
    return False


def _root(terms: Terms, k: int, point: Point) -> float | None:
    """Of a polynomial that is linear in this variable."""
    line = [0.0, 0.0]
    for c, powers in terms:
        if (degree := dict(powers).get(k, 0)) > 1 or any(power > 20 for _, power in powers):
            return None
        line[degree] += c * math.prod(point[j] ** power for j, power in powers if j != k)
    return -line[0] / line[1] if line[1] and abs(line[0] / line[1]) < 1e12 else None
