"""Integrals, series and limits of functions that can only be evaluated. Each returns a value and a relative error."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, count

from . import functions, integrands, matrices
from .values import (
    Divergent,
    Matrix,
    NotComputed,
    Undefined,
    Unevaluable,
    Value,
    minus,
    plus,
    precision,
    real,
    scalar,
    times,
)

Estimate = tuple[Value, float]
MAX_TERMS = 5000
WORST_ERROR = 1e-5
NEAREST, FARTHEST = 90, 5000  # minus the logarithm of a distance from an end
GOLDEN = 0.381966


def _tolerance() -> float:
    return 1e-7 if precision.mp.dps <= 60 else 1e-11


def integral(
    f: Callable[[Value], Value], low: Value, high: Value, rough: integrands.Function | None = None, quick: bool = False
) -> Estimate:
    """The trapezoid rule after a double exponential substitution, centred on the integrand's peak.

    Centring keeps the likelihood of thousands of observations, a spike, as easy as that of one.
    `rough` is f in machine numbers. If `quick`, each halving of the step is trusted nearly to double the digits.
    """
    mp = precision.mp
    low, high = real(low), real(high)
    if low >= high:
        value, error = integral(f, high, low, rough, quick) if low > high else (Fraction(0), 0.0)
        return -value, error
    on_line = _onto_line(f, low, high)
    if rough and all(not end or mp.isinf(end) or 1e-100 < abs(end) < 1e100 for end in (low, high)):
        on_line = _roughly_onto_line(rough, float(low), float(high), on_line)
    centre, width = _peak(on_line, 1e30 if mp.isinf(low) and mp.isinf(high) else 100)
    middle = centre if rough and width > abs(centre) / 1000 else mp.mpf(centre)

    def node(u: float) -> Value:
        return on_line(middle + width * math.sinh(u)) * (width * math.cosh(u))

    terms, step, ends = [node(0)], 0.5, []
    for direction in (-1, 1):
        ends.append(direction * _extend(terms, map(node, count(direction * step, direction * step))))
    value, size = _total(terms) * step, _total([*map(abs, terms)]) * step
    if not size:
        return Fraction(0), 0.0
    for level in range(1, 8):
        step /= 2
        terms = [node(k * step) for k in range(ends[0] * 2**level + 1, ends[1] * 2**level, 2)]
        previous, value = value, value / 2 + _total(terms) * step
        if (error := float(abs(value - previous) / size) ** (1.75 if quick and level > 1 else 1)) < _tolerance():
            break
    error = max(error, _tolerance() / 1000)
    if error > WORST_ERROR / 10:
        raise NotComputed("the integral could not be computed accurately")
    return (Fraction(0), error) if abs(value) < 10 * error * size else (mp.mpf(value), error * float(size / abs(value)))


def _total(terms: list[Value]) -> Value:
    """The machine numbers among them are added up as such, with one rounding."""
    rough, others = math.fsum([x for x in terms if type(x) is float]), [x for x in terms if type(x) is not float]
    return precision.mp.fsum([rough, *others]) if others else rough


def _onto_line(f: Callable[[Value], Value], low: Value, high: Value) -> Callable[[Value], Value]:
    """The integrand in a variable that runs over the whole line."""
    mp = precision.mp

    open_below, open_above, length = mp.isinf(low), mp.isinf(high), high - low

    def g(s: Value) -> Value:
        if open_below and open_above:
            return real(f(mp.mpf(s)))
        distance, side = abs(float(s)), 1 if float(s) > 0 else -1
        if distance > reaches[side > 0] and (law := power_law(side)):
            return law[0] * mp.exp(law[1] * (abs(s) - reaches[side > 0]))
        if distance > FARTHEST:
            raise Divergent
        odds = mp.exp(s)
        if open_below or open_above:
            return real(f(high - odds if open_below else low + odds)) * odds
        part = length * odds / (whole := odds + 1)
        return real(f(low + part)) * part / whole

    @cache
    def power_law(side: int) -> tuple[Value, Value] | None:
        """The last value of g that can be computed, and its rate of decay, if it has settled to a power by then."""
        first, second, last = (g(mp.mpf(side * (reaches[side > 0] - back))) for back in (20, 10, 0))
        settled = first * second > 0 and abs(first * last / second**2 - 1) < 1e-12
        return (last, mp.ln(last / second) / 10) if settled and abs(last) < abs(second) else None

    # A point rounds to an end that is not zero long before a weak pole, as of (1 - x)^-0.99, has given up its mass.
    ends = (high, low) if mp.isinf(low) else (low, high)
    reaches = [NEAREST if end and mp.isfinite(end) else FARTHEST for end in ends]
    return g


def _roughly_onto_line(
    f: integrands.Function, low: float, high: float, exact: Callable[[Value], Value]
) -> Callable[[Value], Value]:
    """The same substitution in machine numbers, at each float where they are accurate enough."""
    rounding, length = integrands.ROUNDING, high - low
    finite, open_below, open_above, largest = math.isfinite(length), math.isinf(low), math.isinf(high), 0.0
    error = rounding * (4 + (abs(low) + abs(high)) / length if finite and length else 4)

    def place(s: float) -> tuple[integrands.Rough, float]:
        if open_below and open_above:
            return integrands.checked(s, 0.0), 1.0
        odds = math.exp(s)
        part = length * odds / (1 + odds) if finite else odds
        end, move = (high, -part) if open_below else (low, part)
        return integrands.total((end, rounding), (move, error)), part / (1 + odds) if finite else odds

    def g(s: Value) -> Value:
        nonlocal largest
        if type(s) is not float:
            return exact(s)
        try:
            x, slope = place(s)
            value, lost = f(x)
            value, lost = integrands.checked(value * slope, lost + error)
        except ArithmeticError:
            return exact(s)
        size = abs(value)
        if lost < integrands.WORST_ERROR or lost * size < integrands.WORST_ERROR * largest / 100:  # tails count less
            largest = max(largest, size)
            return value
        return exact(s)

    return g


def _peak(g: Callable[[Value], Value], reach: float) -> tuple[float, float]:
    """Where |g| is largest, and over about what distance it stays so."""
    heights = {s: abs(g(s)) for s in (0.1, -1.1, 1.2, -2.9, 3.1)}
    while True:
        best, places = max(heights, key=heights.__getitem__), sorted(heights)
        if not heights[best]:
            return 0.0, 1.0
        if best in (places[0], places[-1]):
            if abs(best) > reach:
                raise Divergent
            heights[best * 2] = abs(g(best * 2))
            continue
        left, right = places[places.index(best) - 1], places[places.index(best) + 1]
        if (
            min(heights[left], heights[right]) * 8 > heights[best]
            or right - left < 1e-13 * abs(best)
            or len(places) > 200
        ):
            return best, (right - left) * 0.75
        probe = best + GOLDEN * (right - best if right - best > best - left else left - best)
        heights[probe] = abs(g(probe))


def _extend(terms: list[Value], further: Iterator[Value]) -> int:
    """Adds terms until they are negligible, and returns how many steps that took."""
    largest, last, small = max(map(abs, terms)), abs(terms[0]), 0
    for k in range(1, 120):
        try:
            terms.append(next(further))
        except Undefined as error:
            # So far out that the point has rounded to the end of the interval.
            if isinstance(error, Unevaluable) or last > largest * 1e-9:
                raise
            return k - 1
        last = abs(terms[-1])
        largest = max(largest, last)
        small = small + 1 if last <= largest * 1e-16 else 0
        if small == 2 or small and last:
            return k
    raise Divergent


def gaussian_integral(f: Callable[[Value], Value], size: int, error: float = 1e-30) -> Estimate:
    """Over all of R^size, for an integrand that proves to be exp(c + bᵀu - uᵀAu/2)."""

    def exponent(*coordinates: Value) -> Value:
        return functions.log(f(Matrix.vector(map(Fraction, coordinates))))

    def along(*axes: int, sign: int = 1) -> Value:
        return real(exponent(*(sign * axes.count(k) for k in range(size))))

    c, units = along(), [along(i) for i in range(size)]
    b = Matrix.vector((units[i] - along(i, sign=-1)) / 2 for i in range(size))
    second = {(i, j): units[i] + units[j] - along(i, j) - c for i, j in combinations_with_replacement(range(size), 2)}
    a = Matrix.of([second[min(i, j), max(i, j)] for j in range(size)] for i in range(size))
    u = Matrix.vector(Fraction((-1) ** k * (7 + 3 * k), 5) for k in range(size))
    predicted = c + real(times(u.transposed(), minus(b, times(Fraction(1, 2), times(a, u)))))
    if abs(predicted - real(exponent(*u.entries))) > error * (1 + abs(predicted)):
        raise Unevaluable("an integral over several dimensions whose integrand is not Gaussian")
    if not matrices.is_positive_definite(a):
        raise Divergent
    mp = precision.mp
    top = c + real(times(b.transposed(), times(matrices.inverse(a), b))) / 2
    return mp.exp(top) * mp.sqrt((2 * mp.pi) ** size / real(matrices.determinant(a))), error


def series(term: Callable[[int], Value], start: int, step: int = 1, most: int = MAX_TERMS) -> Estimate:
    """A sum to infinity: directly if its terms fall geometrically, else by Richardson's extrapolation."""
    mp = precision.mp
    partial, size, last, small, sums = mp.zero, mp.zero, mp.inf, 0, []
    for k in count():
        value = real(term(start + step * k))
        partial, size = partial + value, size + abs(value)
        small = small + 1 if abs(value) <= min(last, size * 1e-17) and (size or k > 60) else 0
        last = abs(value)
        sums.append(partial)
        if small == 4:
            return (partial if abs(partial) > size * 1e-12 else Fraction(0)), 1e-12
        if k == 80 and abs((guess := mp.richardson(sums[:60])[0]) - mp.richardson(sums)[0]) < size * 1e-14:
            return guess, 1e-12
        if k == most:
            break
    raise NotComputed("the series does not converge quickly")


def limit(f: Callable[[Value], Value], point: Value, side: int) -> Estimate:
    """From values ever nearer the point. They must settle, or else keep growing."""
    mp = precision.mp
    gaps = [Fraction(1, 10**k) for k in (11, 22, 44)]
    nearer = [(1 if point > 0 else -1) / gap if mp.isinf(real(point)) else plus(point, side * gap) for gap in gaps]
    with mp.extradps(100):
        first, second, third = (real(scalar(f(x))) for x in nearer)
    early, late = second - first, third - second
    if abs(third) <= abs(second) * 1e-4 and abs(second) <= abs(first) * 1e-2:
        return Fraction(0), 0.0
    if abs(late) <= abs(third) * WORST_ERROR / 100:
        return +third, max(float(abs(late / third)), 1e-30)
    if early * late > 0 and abs(late) >= abs(early) * 0.9:
        return mp.inf * mp.sign(late), 0.0
    raise NotComputed("the limit could not be found")
