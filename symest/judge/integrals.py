"""The integrals that the normal form knows: of a polynomial, Euler's two, and the moments of a Gaussian kernel.

Each formula holds wherever its integral converges. The variable u is an atom of the ring, by its number.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from .polynomials import ONE, Monomial, Polynomial, Ring, Unreduced, add, constant, of_atom, scale


def of_polynomial(ring: Ring, p: Polynomial, u: int, low: Polynomial, high: Polynomial) -> Polynomial:
    terms = []
    for outside, inside in _terms(ring, p, u):
        degree, kernel = _whole_power(inside, u)
        if kernel:
            raise Unreduced
        rise = add(ring.power(high, degree + 1), scale(ring.power(low, degree + 1), -1))
        terms.append(ring.times(outside, scale(rise, Fraction(1, degree + 1))))
    return add(*terms)


def over_unit_interval(ring: Ring, p: Polynomial, u: int) -> Polynomial:
    """∫ u^(α-1) (1-u)^(β-1) du = Γ(α) Γ(β) / Γ(α + β)."""
    outside, inside = _only_term(ring, p, u)
    exponents = _coefficients(ring, inside, u, ring.log(of_atom(u)), ring.log(add(ONE, scale(of_atom(u), -1))))
    alpha, beta = (add(exponent, ONE) for exponent in exponents)
    return ring.times(outside, ring.gamma(alpha), ring.gamma(beta), ring.power(ring.gamma(add(alpha, beta)), -1))


def over_half_line(ring: Ring, p: Polynomial, u: int) -> Polynomial:
    """∫ u^(α-1) exp(-βu) du = Γ(α) / β^α."""
    outside, inside = _only_term(ring, p, u)
    exponent, slope = _coefficients(ring, inside, u, ring.log(of_atom(u)), of_atom(u))
    alpha = add(exponent, ONE)
    return ring.times(outside, ring.gamma(alpha), ring.exp(ring.times(scale(alpha, -1), ring.log(slope))))


def over_line(ring: Ring, p: Polynomial, u: int) -> Polynomial:
    """Mₖ = ∫ uᵏ exp(bu - u²/2w) du has M₀ = √(2πw) exp(b²w/2), and by parts Mₖ₊₁ = w (b Mₖ + k Mₖ₋₁)."""
    terms = [(outside, *_whole_power(inside, u)) for outside, inside in _terms(ring, p, u)]
    if len({kernel for _, _, kernel in terms}) != 1:
        raise Unreduced
    b, curvature = _coefficients(ring, terms[0][2], u, of_atom(u), ring.power(of_atom(u), 2))
    w = ring.power(scale(curvature, -2), -1)
    twice_log = add(ring.log(scale(ring.times(ring.pi, w), 2)), ring.times(b, b, w))
    moments = [ring.exp(scale(twice_log, Fraction(1, 2)))]
    for k in range(max(degree for _, degree, _ in terms)):
        moments.append(ring.times(w, add(ring.times(b, moments[k]), ring.times(constant(k), moments[k - 1]))))
    return add(*(ring.times(outside, moments[degree]) for outside, degree, _ in terms))


def _terms(ring: Ring, p: Polynomial, u: int) -> Iterator[tuple[Polynomial, Monomial]]:
    """Each as what is free of u, and the rest."""
    (name,) = ring.atoms[u].names
    return (ring.parted(monomial, coefficient, name) for monomial, coefficient in p.items())


def _only_term(ring: Ring, p: Polynomial, u: int) -> tuple[Polynomial, Monomial]:
    """A sum may converge where its terms do not."""
    if len(p) != 1:
        raise Unreduced
    return next(_terms(ring, p, u))


def _whole_power(monomial: Monomial, u: int) -> tuple[int, Monomial]:
    degree = dict(monomial).get(u, 0)
    if degree < 0 or degree != int(degree):
        raise Unreduced
    return int(degree), tuple(item for item in monomial if item[0] != u)


def _coefficients(ring: Ring, kernel: Monomial, u: int, *basis: Polynomial) -> list[Polynomial]:
    """The cᵢ with kernel = exp(Σ cᵢ basisᵢ)."""
    found: dict[Monomial, Polynomial] = {monomial: {} for (monomial,) in basis}
    if any(ring.atoms[k].bounds[0] < 0 for k, _ in kernel):
        raise Unreduced
    for outside, inside in _terms(ring, ring.log({kernel: 1}), u):
        if inside not in found:
            raise Unreduced
        found[inside] = add(found[inside], outside)
    return list(found.values())
