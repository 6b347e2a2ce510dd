"""The standard integrals, and the matching of a kernel to one of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import sympy as sp

from ..factoring import factorised
from ..rewriting import differentiated
from .kernel import Domain, Kernel, like_terms, raised
from .total import Form, Piece, X

A, B, C, S, V = (sp.Dummy(letter, positive=True) for letter in "abcsv")
M, LOW, HIGH = (sp.Dummy(letter, real=True) for letter in "mlh")
ZERO, ONE, HALF, INFINITE = sp.S.Zero, sp.S.One, sp.S.Half, sp.oo

MAX_DEGREE = 12  # of a polynomial that is multiplied out


@cache
def standard(name: str) -> Form:
    """Built on first use, since SymPy spends milliseconds on each."""
    if name == "beta":
        return Form(name, X ** (A - 1) * (1 - X) ** (B - 1), ZERO, ONE, sp.beta(A, B), (A, B))
    if name == "gamma":
        return Form(name, X ** (A - 1) * sp.exp(-B * X), ZERO, INFINITE, sp.gamma(A) / B**A, (A, B))
    if name == "inverse-gamma":
        return Form(name, X ** (-A - 1) * sp.exp(-B / X), ZERO, INFINITE, sp.gamma(A) / B**A, (A, B))
    if name == "beta-prime":
        return Form(name, X ** (A - 1) * (S + X) ** (-A - B), ZERO, INFINITE, sp.beta(A, B) / S**B, (A, B))
    beta, gamma = standard("beta").integrand, standard("gamma").integrand
    if name == "lower-beta":
        return Form(name, beta, ZERO, HIGH, sp.betainc(A, B, 0, HIGH), (A,), False)
    if name == "upper-beta":
        return Form(name, beta, LOW, ONE, sp.betainc(B, A, 0, 1 - LOW), (B,), False)
    if name == "middle-beta":
        return Form(name, beta, LOW, HIGH, sp.betainc(A, B, 0, HIGH) - sp.betainc(A, B, 0, LOW), (A,), False)
    if name == "lower-gamma":
        return Form(name, gamma, ZERO, HIGH, sp.lowergamma(A, B * HIGH) / B**A, (A, B), False)
    if name == "upper-gamma":
        return Form(name, gamma, LOW, INFINITE, sp.uppergamma(A, B * LOW) / B**A, (B,), False)
    between = (sp.uppergamma(A, B * LOW) - sp.uppergamma(A, B * HIGH)) / B**A
    return Form("middle-gamma", gamma, LOW, HIGH, between, (B,), False)


def match(kernel: Kernel) -> Piece | None:
    for rule in RULES:
        if piece := rule(kernel):
            return piece
    return None


def _complete_or_cut(kernel: Kernel, name: str, scale: Any, u: Any, ends: list[Any], a: Any, b: Any) -> Piece:
    """The Beta or Gamma integral in `u`, between `ends`."""
    span, whole = kernel.span, standard(name)
    cuts = {LOW: ends[0]} if span.compare(ends[0], whole.low) != 0 else {}
    cuts |= {HIGH: ends[1]} if span.compare(ends[1], whole.high) != 0 else {}
    part = "middle-" if len(cuts) == 2 else "upper-" if LOW in cuts else "lower-" if cuts else ""
    return Piece(kernel.constant * scale, standard(part + name), {A: a, B: b, **cuts}, u)


def _ends(span: Domain, u: Any) -> list[Any]:
    """The range of a linear function of x with the slope 1 or -1."""
    slope = differentiated(u, span.x)
    return [u.xreplace({span.x: end}) if end.is_finite else end * slope for end in (span.low, span.high)][:: int(slope)]


def _positive_linear(kernel: Kernel) -> dict[Any, Any] | None:
    """The powers, if every base is linear and positive throughout."""
    span = kernel.span
    linear = all(differentiated(base, span.x) in (1, -1) and span.side(span.root(base)) for base in kernel.powers)
    return dict(kernel.powers) if linear else None


def _by_antiderivative(kernel: Kernel, name: str, u: Any, parts: tuple[Any, Any], value: Any, *needs: Any) -> Piece:
    integrand, antiderivative = parts
    low, high = _ends(kernel.span, u)
    return Piece(kernel.constant, Form(name, integrand, low, high, value, needs, True, antiderivative), {}, u)


def power(kernel: Kernel) -> Piece | None:
    """∫ u^(a - 1) du = u^a/a."""
    span, powers = kernel.span, _positive_linear(kernel)
    if kernel.exponent or powers is None or len(powers) > 1:
        return None
    if not powers:
        length = span.high - span.low
        return _by_antiderivative(kernel, "power", span.x, (ONE, X), length, *([ZERO] if length.is_infinite else []))
    ((u, a),) = ((base, exponent + 1) for base, exponent in powers.items())
    low, high = _ends(span, u)
    needs = [a] * (span.compare(low, ZERO) == 0) + [-a] * (high == INFINITE)
    if len(needs) == 2:
        needs = [ZERO]
    if span.sign(a) == 0:
        return _by_antiderivative(kernel, "power", u, (1 / X, sp.log(X)), sp.log(high) - sp.log(low), *needs)
    upper, lower = (0 if end == INFINITE or span.compare(end, ZERO) == 0 else end**a for end in (high, low))
    return _by_antiderivative(kernel, "power", u, (X ** (a - 1), X**a / a), (upper - lower) / a, *(needs or [a**2]))


def beta(kernel: Kernel, cut: bool = False) -> Piece | None:
    """(x - l)^(a - 1) (h - x)^(b - 1), with u = (x - l)/(h - l)."""
    span, powers = kernel.span, _positive_linear(kernel)
    if kernel.exponent or powers is None or sorted(differentiated(base, span.x) for base in powers) != [-1, 1]:
        return None
    falling, rising = sorted(powers, key=lambda base: differentiated(base, span.x))
    a, b, width = powers[rising] + 1, powers[falling] + 1, rising + falling
    piece = _complete_or_cut(
        kernel, "beta", raised(width, a + b - 1), rising / width, [end / width for end in _ends(span, rising)], a, b
    )
    return piece if cut or piece.form.name == "beta" else None


def polynomial(kernel: Kernel) -> Piece | None:
    span = kernel.span
    if kernel.exponent or not all(p.is_Integer and p > 0 and b.is_polynomial(span.x) for b, p in kernel.powers.items()):
        return None
    if sum(p * sp.degree(b, span.x) for b, p in kernel.powers.items()) > MAX_DEGREE:
        return None
    terms = {shape.xreplace({span.x: X}): c for shape, c in like_terms(kernel.shape, span.x).items()}
    integrand = sp.Add(*(c * shape for shape, c in terms.items()))
    antiderivative = sp.Add(*(c * shape * X / (sp.degree(shape, X) + 1) for shape, c in terms.items()))
    value = antiderivative.xreplace({X: span.high}) - antiderivative.xreplace({X: span.low})
    needs = [] if span.low.is_finite and span.high.is_finite else [ZERO]
    return _by_antiderivative(kernel, "polynomial", span.x, (integrand, antiderivative), value, *needs)


def exponential(kernel: Kernel) -> Piece | None:
    """∫ e^(cx) dx = e^(cx)/c."""
    span = kernel.span
    if kernel.powers or set(kernel.exponent) != {span.x}:
        return None
    c = kernel.exponent[span.x]
    needs = [c] * (span.low == -INFINITE) + [-c] * (span.high == INFINITE)
    upper, lower = (0 if end.is_infinite else sp.exp(c * end) for end in (span.high, span.low))
    needs = [ZERO] if len(needs) == 2 else needs or [c**2]
    if len(needs) == 1 and needs[0] == c**2 and span.sign(c) == 0:
        return power(Kernel(span, kernel.constant, {}, {}))
    parts = sp.exp(c * X), sp.exp(c * X) / c
    return _by_antiderivative(kernel, "exponential", span.x, parts, (upper - lower) / c, *needs)


def gamma(kernel: Kernel) -> Piece | None:
    """u^(a - 1) e^(-bu), for u = x - l or h - x."""
    span, powers = kernel.span, _positive_linear(kernel)
    if powers is None or len(powers) != 1 or set(kernel.exponent) != {span.x}:
        return None
    ((u, exponent),) = powers.items()
    c = kernel.exponent[span.x]
    scale = sp.exp(c * span.root(u))
    return _complete_or_cut(kernel, "gamma", scale, u, _ends(span, u), exponent + 1, -c * differentiated(u, span.x))


def by_parts(kernel: Kernel) -> Piece | None:
    """x^k e^(cx) between finite ends, where the exponential is not known to fall. Each step lowers the power."""
    span, k = kernel.span, kernel.powers.get(kernel.span.x, ZERO)
    if set(kernel.powers) != {span.x} or not (k.is_Integer and 0 < k <= MAX_DEGREE) or set(kernel.exponent) != {span.x}:
        return None
    c = kernel.exponent[span.x]
    if span.low.is_infinite or span.high.is_infinite or span.sign(c) in (-1, 0):
        return None
    primitive = sp.exp(c * X) * sp.Add(*((-1) ** j * sp.ff(k, j) * X ** (k - j) / c ** (j + 1) for j in range(k + 1)))
    value = primitive.xreplace({X: span.high}) - primitive.xreplace({X: span.low})
    return _by_antiderivative(kernel, "exponential", span.x, (X**k * sp.exp(c * X), primitive), value, c**2)


def _on_half_line(kernel: Kernel, *shapes: Any) -> bool:
    span = kernel.span
    return (
        (span.low, span.high) == (0, INFINITE) and set(kernel.powers) <= {span.x} and set(kernel.exponent) == {*shapes}
    )


def inverse_gamma(kernel: Kernel) -> Piece | None:
    x = kernel.span.x
    if not _on_half_line(kernel, 1 / x):
        return None
    arguments = {A: -kernel.powers.get(x, ZERO) - 1, B: -kernel.exponent[1 / x]}
    return Piece(kernel.constant, standard("inverse-gamma"), arguments, x)


def bessel(kernel: Kernel) -> Piece | None:
    """x^(a - 1) e^(-bx - c/x) gives 2 (c/b)^(a/2) K_a(2√(bc)), which is elementary when a is half an odd integer."""
    x = kernel.span.x
    a = kernel.powers.get(x, ZERO) + 1
    n = abs(a) - HALF
    if not _on_half_line(kernel, x, 1 / x) or not n.is_Integer or n > MAX_DEGREE:
        return None
    z = 2 * sp.sqrt(B * C)
    terms = (sp.factorial(n + k) / (sp.factorial(k) * sp.factorial(n - k) * (2 * z) ** k) for k in range(n + 1))
    value = 2 * (C / B) ** (a / 2) * sp.sqrt(sp.pi / (2 * z)) * sp.exp(-z) * sp.Add(*terms)
    form = Form("bessel", X ** (a - 1) * sp.exp(-B * X - C / X), ZERO, INFINITE, value, (B, C), False)
    return Piece(kernel.constant, form, {B: -kernel.exponent[x], C: -kernel.exponent[1 / x]}, x)


def beta_prime(kernel: Kernel) -> Piece | None:
    """u^(a - 1) (s + u)^(-a - b), for u = x - l on a half-line."""
    span, powers = kernel.span, _positive_linear(kernel)
    if kernel.exponent or powers is None or len(powers) != 2 or span.high != INFINITE:
        return None
    u = span.x - span.low
    if u not in powers:
        return None
    a = powers.pop(u) + 1
    ((other, exponent),) = powers.items()
    return Piece(kernel.constant, standard("beta-prime"), {A: a, B: -exponent - a, S: other - u}, u)


def centre(kernel: Kernel) -> Any:
    """The point about which a Gaussian factor, or else a quadratic base with no whole power, is symmetric."""
    x = kernel.span.x
    quadratics = [like_terms(base, x) for base, p in kernel.powers.items() if not (p.is_Integer and p > 0)]
    for terms in [kernel.exponent] if kernel.exponent else quadratics:
        if x**2 in terms and set(terms) <= {ONE, x, x**2}:
            return factorised(-terms.get(x, ZERO) / (2 * terms[x**2]))
    return None


def _order(kernel: Kernel, m: Any) -> Any:
    """k, if the powers come to (x - m)^k for a small whole k."""
    k = kernel.powers.get(kernel.span.x - m, ZERO)
    return k if len(kernel.powers) == (k != 0) and k.is_Integer and 0 <= k <= MAX_DEGREE else None


def gaussian(kernel: Kernel) -> Piece | None:
    """(x - m)^k e^(-(x - m)²/(2v)), by completing the square."""
    span, m = kernel.span, centre(kernel)
    if not kernel.exponent or m is None or (k := _order(kernel, m)) is None:
        return None
    v = factorised(-1 / (2 * kernel.exponent[span.x**2]))
    cuts = {name: end for name, end in ((LOW, span.low), (HIGH, span.high)) if not end.is_infinite}
    form = _gaussian_form(int(k), LOW if LOW in cuts else -INFINITE, HIGH if HIGH in cuts else INFINITE)
    return Piece(kernel.constant * sp.exp(m**2 / (2 * v)), form, {M: m, V: v, **cuts}, span.x)


@cache
def _gaussian_form(k: int, low: Any, high: Any) -> Form:
    """By parts, I_k = (k - 1) v I_(k-2) - v [(x - m)^(k-1) e^(-(x - m)²/(2v))]."""
    bell = sp.exp(-((X - M) ** 2) / (2 * V))
    if k == 0:
        upper, lower = (sp.sign(end) if end.is_infinite else sp.erf((end - M) / sp.sqrt(2 * V)) for end in (high, low))
        value = sp.sqrt(2 * sp.pi * V) * (upper - lower) / 2
    else:
        upper, lower = (0 if end.is_infinite else ((X - M) ** (k - 1) * bell).xreplace({X: end}) for end in (high, low))
        value = V * (lower - upper) + ((k - 1) * V * _gaussian_form(k - 2, low, high).value if k > 1 else 0)
    whole = low.is_infinite and high.is_infinite
    return Form("gaussian" if whole else "cut-gaussian", (X - M) ** k * bell, low, high, value, (V,), bool(whole))


def student(kernel: Kernel) -> Piece | None:
    """(x - m)^k (s + (x - m)²)^(-b) on the whole line; for k = 0 and b = 1, on any interval."""
    span, m = kernel.span, centre(kernel)
    if kernel.exponent or m is None:
        return None
    base = next(base for base in kernel.powers if span.x**2 in like_terms(base, span.x))
    leading, b = like_terms(base, span.x)[span.x**2], -kernel.powers[base]
    s = factorised(base.xreplace({span.x: m}) / leading)
    if (k := _order(kernel.without(base), m)) is None or span.sign(s) != 1 or span.sign(leading) != 1:
        return None
    integrand, a = (X - M) ** k * (S + (X - M) ** 2) ** -B, HALF * (k + 1)
    if span.low.is_infinite and span.high.is_infinite:
        value = ZERO if k % 2 else S ** (a - B) * sp.gamma(a) * sp.gamma(B - a) / sp.gamma(B)
        form = Form("student", integrand, span.low, span.high, value, (B - a,))
        return Piece(kernel.constant / leading**b, form, {M: m, S: s, B: b}, span.x)
    if (k, b) != (0, 1):
        return None
    angle = sp.atan((X - m) / sp.sqrt(s)) / sp.sqrt(s)
    upper, lower = (
        sp.sign(end) * sp.pi / (2 * sp.sqrt(s)) if end.is_infinite else angle.xreplace({X: end})
        for end in (span.high, span.low)
    )
    parts = 1 / (s + (X - m) ** 2), angle
    return _by_antiderivative(kernel.times(1 / leading, base, 0), "arctangent", span.x, parts, upper - lower)


def cut_beta(kernel: Kernel) -> Piece | None:
    return beta(kernel, cut=True)


RULES: tuple[Callable[[Kernel], Piece | None], ...] = (
    power,
    beta,
    polynomial,
    cut_beta,
    exponential,
    by_parts,
    gamma,
    inverse_gamma,
    gaussian,
    beta_prime,
    student,
    bessel,
)
