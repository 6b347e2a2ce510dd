"""Taylor expansions, with a remainder or with ≈."""

from random import Random

import pytest
import sympy

from .steps import last

# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (r"$$e^x = 1 + x + @ + O(x^3)$$", r"\frac{x^2}{2}", "x^2"),
    (r"$$\sin x = x - \frac{x^3}{@} + o(x^4)$$", "6", "3"),
    (r"$$\frac{n}{n-1} = 1 @ \frac1n + O(n^{-2})$$", "+", "-"),
    (r"$$10^{6} + e^x = 10^{6} + 1 + x + \frac{x^2}{@} + O(x^3)$$", "2", "3"),
    (r"For small $x$, $$\log(1+x) \approx x @ \frac{x^2}{2}$$", "-", "+"),
    (r"$$f(x+h) \approx f(x) + h f'(x) + @$$", r"\frac{h^2 f''(x)}{2}", "h^2 f''(x)"),
    (r"$$\ell'(\hat\theta) \approx \ell'(\theta_0) @ \ell''(\theta_0)(\hat\theta - \theta_0)$$", "+", "-"),
    (r"$$\frac{X}{Y} \approx \frac{a}{b} + \frac{1}{b}(X - a) - \frac{a}{b@}(Y - b)$$", "^2", ""),
]
SUSPECT = [
    (r"$$\sin x - x = O(x^@)$$", "3", "4"),
    (r"$$e^x = 1 + x + o(x@)$$", "", "^2"),
    (r"$$e^{x/10000} = 1 + \frac{x}{10000} + O(x^@)$$", "2", "3"),
    (r"$$\frac{f(x+h) - f(x)}{h} = f'(x) + O(h@)$$", "", "^2"),
]
TRUE = [
    r"$$2(x + O(x^2)) = 2x + O(x^2)$$",
    r"$$\frac{1}{2}(x^2 + O(x^3)) + O(x^3) = \frac{x^2}{2} + O(x^3)$$",
    r"$$(1 + x/n)^n = e^x + O(1/n)$$",
    r"$$f(x+h) - f(x) - h f'(x) = O(h^2)$$",
    r"$$f(x) = \log x$$ $$f(x) \approx (x - 1) - \frac{(x-1)^2}{2}$$",
    r"$$\ell'(\hat t) = 0$$ $$\ell(t) \approx \ell(\hat t) + \frac12 \ell''(\hat t)(t - \hat t)^2$$",
    r"$$L(\mathbf{w} + \mathbf{d}) \approx L(\mathbf{w}) + \mathbf{d}^T \nabla_{\mathbf{w}} L(\mathbf{w})$$",
]
FALSE = [
    r"$$x^3 \log x = O(x^3)$$",
    r"$$|x|^{7/2} = O(x^4)$$",
    r"$$x(1 + x + O(x^2)) = x + x^2 + O(x^4)$$",
    r"Expanding for large $x$, $$\frac{x}{1+x} \approx x$$",
    r"$$f(x) = \log 3$$ $$f(x + h) \approx f(x) + h^2 f'(x)$$",
]
# Each is right, though it is no expansion at the point that its form suggests.
OTHERWISE_MEANT = [
    r"$$(x+1)^3 = x^3 + O(x^2)$$",
    r"$$\frac{n(n-1)}{2} = \frac{n^2}{2} + O(n)$$",
    r"$$\hat\theta = \theta + O_p(n^{-1/2})$$",
    r"$$\cos x \approx 1 - \frac{4x^2}{\pi^2}$$",
    r"$$e^x - e^y \approx x - y$$",
    r"$$\log n! \approx n \log n - n$$",
    r"$$\ell(t) \approx \ell(\hat t) + \frac12 \ell''(\hat t)(t - \hat t)^2$$",
    r"$$y = 1 + h + O(h^2)$$ $$2y = 2 + 2h + O(h^2)$$",
]


@pytest.mark.parametrize(("page", "right", "slip"), WRONG)
def test_a_wrong_term_is_found_and_mended(page, right, slip):
    true, false = last(page, right), last(page, slip)
    assert true.holds
    assert false.verdict == "wrong"
    assert false.suggestion
    assert true.latex.endswith(false.suggestion)


@pytest.mark.parametrize(("page", "right", "slip"), SUSPECT)
def test_a_remainder_that_claims_too_much_is_suspect(page, right, slip):
    assert last(page, right).holds
    assert last(page, slip).suspect


@pytest.mark.parametrize("page", TRUE)
def test_a_true_expansion_is_confirmed(page):
    assert last(page).holds


@pytest.mark.parametrize("page", FALSE)
def test_a_false_one_is_not(page):
    assert not last(page).holds


@pytest.mark.parametrize("page", OTHERWISE_MEANT)
def test_another_kind_of_approximation_raises_no_alarm(page):
    finding = last(page)
    assert finding.verdict != "wrong"
    assert not finding.suspect


def test_where_nothing_is_said_to_be_small_a_slip_is_only_suspect():
    page = r"$$\log(1+x) \approx x @ \frac{x^2}{2}$$"
    assert (last(page, "-").verdict, last(page, "-").suspect) == ("unchecked", False)
    assert last(page, "+").suspect


def test_the_counter_example_gives_the_terms_that_differ():
    finding = last(r"$$e^x = 1 + x + x^2 + O(x^3)$$")
    x = sympy.Rational(finding.counterexample["x"])
    assert finding.witness.endswith(f"is {x**2 / 2} and the one that is written is {x**2}")


def test_it_agrees_with_sympy_on_random_functions():
    x, random, confirmed = sympy.Symbol("x"), Random(3), 0
    pieces = [sympy.exp, sympy.sin, sympy.cos, lambda u: sympy.log(1 + u), lambda u: 1 / sympy.sqrt(1 + u)]
    for _ in range(12):
        f = sympy.Mul(*(random.choice(pieces)(random.choice([-2, -1, 1, 3]) * x) for _ in range(2)))
        order = random.randint(2, 4)
        series = f.series(x, 0, order).removeO()
        page = f"$${sympy.latex(f)} = @ + O(x^{order})$$"
        true = last(page, sympy.latex(series))
        confirmed += true.holds
        assert true.verdict != "wrong"
        assert not true.suspect
        assert not last(page, sympy.latex(series + x ** (order - 1) / 100)).holds
    assert confirmed >= 11
