"""What is said about a slip: where it is, a counter-example that can be redone, and a correction that works."""

from fractions import Fraction

import pytest

from symest.checker import Checker
from symest.notes.check import check_text

check_formula = Checker(None, timeout=60).formula

COIN = r"""$$\ell(p) = k \log p + (n-k) \log(1-p)$$
$$\ell'(p) = \frac{k}{p} + \frac{n-k}{1-p}$$
$$\ell''(p) = -\frac{k}{p^2} + \frac{n-k}{(1-p)^2}$$
"""


def numbers(text):
    return [Fraction(part) for part in text.strip("()").split(", ")]


def test_a_slip_is_reported_once_with_its_correction():
    (finding,) = check_text(COIN).wrong
    assert (finding.line, finding.reason) == (2, "this is not the derivative of ℓ(p) from line 1")
    assert finding.suggestion == r"\frac{k}{p} - \frac{n-k}{1-p}"


def test_the_counter_example_can_be_redone_by_hand():
    (finding,) = check_text(COIN).wrong
    n, k, p = (Fraction(finding.counterexample[name]) for name in "nkp")
    assert 0 < p < 1 and max(n, k, p.denominator) <= 4
    slope, written = k / p - (n - k) / (1 - p), k / p + (n - k) / (1 - p)
    assert finding.witness.endswith(f"the derivative is {slope} and the right side is {written}")


def test_a_counter_example_leaves_the_constant_out():
    page = r"""$$J(z_t) = (z_t - m)^2$$
    $$J(z_t) = z_t^2 + 2 z_t m + \text{const}$$"""
    (finding,) = check_text(page).wrong
    z, m = (Fraction(finding.counterexample[name]) for name in ("z_t", "m"))
    assert f"their difference is {(z - m) ** 2 - z**2 - 2 * z * m}, but at zₜ = " in finding.witness


def test_a_counter_example_gives_the_members_of_an_endless_sequence():
    (finding,) = check_formula(r"(z_t - z_{t-1})^2 = z_t^2 + 2 z_t z_{t-1} + z_{t-1}^2").wrong
    step = int(finding.counterexample["t"])
    now, before = (Fraction(finding.counterexample[f"z_{at}"]) for at in (step, step - 1))
    assert finding.witness.endswith(f"is {(now - before) ** 2} and the right side is {(now + before) ** 2}")


def test_a_counter_example_keeps_a_mean_with_its_data():
    page = r"""$$\frac{\partial \ell}{\partial \sigma^2} = -\frac{n}{2\sigma^2} + \frac{1}{2\sigma^4}\sum (X_i-\mu)^2$$
    $$\hat\mu = \bar X, \quad \hat\sigma = \sqrt{\frac{1}{n-1}\sum_{i=1}^n (X_i-\bar X)^2}$$"""
    (finding,) = check_text(page).wrong
    data = numbers(finding.counterexample["X"])
    assert Fraction(finding.counterexample["bar:X"]) == sum(data) / len(data) and len(set(data)) > 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("(a + b)^2", "a^2 + b^2"),
        (r"\frac{d}{dx} e^{-\lambda x}", r"-e^{-\lambda x}"),
        (r"\int_0^\infty x^a e^{-bx} dx", r"\Gamma(a) / b^{a+1}"),
        (r"\int x e^x dx", "x e^x + e^x + C"),
        (r"(AB)^\top", r"A^\top B^\top"),
        (r"\mathrm{Var}(X)", "E[X^2] + E[X]^2"),
        (r"\mathcal{N}(x; \mu, \sigma^2)", r"\frac{1}{\sqrt{2\pi\sigma^2}} e^{-(x-\mu)^2/\sigma^2}"),
        (r"\arg\max_\mu \prod_i e^{-(x_i-\mu)^2}", r"\arg\max_\mu \sum_i (x_i-\mu)^2"),
    ],
)
def test_a_correction_makes_the_step_true(left, right):
    (finding,) = check_formula(f"{left} = {right}").wrong
    assert [mended.holds for mended in check_formula(f"{left} = {finding.suggestion}").findings] == [True]


def test_a_side_with_no_real_value_is_wrong():
    (finding,) = check_formula(r"y = \log \frac{1}{1 - p} = -\log(-(1 - p))").wrong
    assert finding.witness.endswith("the right side is undefined")


def test_a_slip_in_a_proof_is_not_held_against_its_theorem():
    page = "**Theorem:**\n$$m = a^2 - b^2 + c$$\n**Proof:**\n$$m = (a - b)(a + b) + c = a^2 + b^2 + c$$"
    assert [finding.line for finding in check_text(page).wrong] == [4]


def test_a_case_in_the_text_does_not_vouch_for_later_lines():
    page = r"""Let $S = \sum_{i=1}^n x_i$. The mass is $1 - p$ when $x_i = 0$. Altogether,
    $$L(p) = p^S (1-p)^{n-S}$$
    $$\log L(p) = 2 S \log p + (n - S) \log(1-p)$$"""
    assert [finding.line for finding in check_text(page).wrong] == [3]


@pytest.mark.parametrize(
    ("latex", "verdict"),
    [
        (r"\hat\theta = 1/\bar x", "given"),
        (r"x^2 - 3x = 2", "given"),
        (r"\theta = \theta - \alpha g", "given"),
        (r"a \otimes b = c", "unchecked"),
        (r"\def\a{\a\a} \a = 1", "unchecked"),
        (r"\log(1 + x) \approx x", "unchecked"),
        (r"\frac{9}{7} \approx 1.39", "wrong"),
    ],
)
def test_verdicts(latex, verdict):
    assert [finding.verdict for finding in check_formula(latex).findings] == [verdict]


@pytest.mark.parametrize(
    "page",
    [
        r"$$\frac{n}{t} - t = 0$$ so $$t = \sqrt{n} \quad \text{or} \quad t = -\sqrt{n}$$",
        r"$$y = \sum_{i=1}^n (1\{x_i = 1\} + 1\{x_i = 2\}) / 2 = n/2$$",
        r"$$y_t = \phi y_{t-1} + e_t = \phi(\phi y_{t-2} + e_{t-1}) + e_t$$",
        r"$$m = E[X^3] = E[(-X)^3]$$",
    ],
)
def test_what_may_well_be_right_is_let_pass(page):
    assert check_text(page).wrong == ()


@pytest.mark.parametrize(
    "right",
    [r"\frac{p(b \mid a) p(b)}{p(a)}", r"\frac{p(a \mid b) p(a)}{p(b)}", r"\frac{2 p(b \mid a) p(a)}{p(b)}"],
)
def test_bayes_rule_misquoted(right):
    (finding,) = check_formula(r"p(a \mid b) = " + right).wrong
    assert finding.suggestion == r"\frac{p(b \mid a) p(a)}{p(b)}"


def test_the_counter_example_to_a_misquoted_rule_is_a_pair_of_independent_events():
    (finding,) = check_formula(r"P(A \mid B) = \frac{P(B \mid A) P(B)}{P(A)}").wrong
    a, b = (Fraction(finding.counterexample[name]) for name in ("P(A)", "P(B)"))
    assert finding.witness.endswith(f"the left side is {a} and the right side is {b * b / a}")


@pytest.mark.parametrize(
    "latex",
    [
        r"p(\theta \mid x, m) = \frac{p(x \mid \theta) p(\theta)}{p(x \mid m)}",
        r"p(\theta \mid x) = \frac{f(\theta \mid x) p(\theta)}{p(x)}",
        r"p(a \mid b) = \frac{p(b \mid a) p(a)}{2}",
        r"q(x \mid y) = q(y \mid x)",
    ],
)
def test_bayes_rule_under_an_unstated_assumption_is_let_pass(latex):
    assert check_formula(latex).wrong == ()


def test_the_second_root_of_a_display_is_checked():
    page = r"""$$t^2 - 2 a t - b = 0$$ This has two roots.
    $$\begin{aligned} t &= a + \sqrt{a^2 + b}, \\
    t &= a - \sqrt{a^2 + %s b} \end{aligned}$$"""
    assert check_text(page % "").wrong == ()
    assert [finding.line for finding in check_text(page % "2").wrong] == [3]


def test_a_function_that_is_named_in_the_text_is_still_a_function():
    page = r"""$$\ell(a) = -n \log \Gamma(a) + n \log \Gamma(a + b)$$
    $$\ell'(a) = -n \psi(a) - n \psi(a + b)$$ where $\psi$ is the digamma function."""
    (finding,) = check_text(page).wrong
    assert finding.suggestion == r"-n \psi(a) + n \psi(a + b)"


def test_data_with_three_labels_are_not_excused_as_binary():
    page = r"""Beyond the Bernoulli model, let $A = \sum_{i=1}^n 1\{x_i = 2\}$ and $B = \sum_{i=1}^n 1\{x_i = 3\}$.
    $$\ell(p) = \log(p^A p^B) = (A - B) \log p$$"""
    assert [finding.line for finding in check_text(page).wrong] == [2]


@pytest.mark.parametrize(("value", "last"), [(r"\frac{8}{3}", "proved"), (r"\frac{4}{3}", "wrong")])
def test_an_upper_limit_of_two_is_no_square(value, last):
    report = check_formula(r"\int_0^2 x^2 \, dx = \left[\frac{x^3}{3}\right]_0^2 = " + value)
    assert report.findings[0].holds and report.findings[1].verdict == last


def test_a_slip_cannot_hide_in_a_term_that_vanishes_at_the_solution():
    page = r"""$$J(\mathbf w) = \mathbf w^\top \mathbf A^\top \mathbf A \mathbf w - 2 \mathbf b^\top \mathbf w$$
    $$\mathbf A^\top \mathbf A \mathbf w = \mathbf b$$
    $$\mathbf w = (\mathbf A^\top \mathbf A)^{-1} \mathbf b$$
    $$J(\mathbf w) = J(\hat{\mathbf w})
    %s (\mathbf w - \hat{\mathbf w})^\top \mathbf A^\top \mathbf A (\mathbf w - \hat{\mathbf w})$$"""
    assert check_text(page % "+").findings[-1].holds
    assert not check_text(page % "-").findings[-1].holds


@pytest.mark.parametrize(("factor", "is_wrong"), [("10", False), ("11", True)])
def test_an_estimate_of_a_parameter_is_not_its_value_in_an_integral_over_it(factor, is_wrong):
    page = r"""$$\hat\theta_{\mathrm{MAP}} = m$$ For $m > 0$,
    $$\hat\theta_{\mathrm{MMSE}} = \mathbb E[\theta \mid \mathcal D] = 10 m^{10} \int_m^\infty \theta^{-10} d\theta
    = \frac{%s m}{9}$$"""
    assert bool(check_text(page % factor).wrong) == is_wrong


@pytest.mark.parametrize(
    "words", ["Next, apply the Gamma integral with %s.", "Se aplica la integral con %s.", "감마 적분에 %s를 대입한다."]
)
def test_a_formula_may_be_applied_twice_with_other_values(words):
    page = r"Matching gives $a = \frac{N}{2} + 2$. " + words % r"$a = \frac{N + 5}{2}$"
    assert not any(finding.suspect or finding.verdict == "wrong" for finding in check_text(page).findings)


def test_a_constant_derivative_is_no_equation_for_an_estimate():
    page = r"""$$\psi = p - q$$ $$\frac{\partial \psi}{\partial p} = 1$$ $$\hat p_{\mathrm{MLE}} = 0.8$$"""
    assert not check_text(page).wrong


@pytest.mark.parametrize(("last", "is_wrong"), [("a^2 + b^2", False), ("a^2 - b^2", True)])
def test_a_row_that_is_set_in_goes_on_with_a_minus(last, is_wrong):
    rows = r"\begin{aligned} (a + b)^2 - 2ab &= a^2 + 2ab + b^2 \\ &\quad - 2ab = %s \end{aligned}"
    assert bool(check_text(f"$${rows % last}$$").wrong) == is_wrong


def test_estimates_with_different_indices_are_different():
    page = r"$$\hat\mu_i = \frac{1}{n} \sum_{j=1}^n y_{ij}$$ $$\hat\mu_2 = 4.2, \qquad \hat\mu_3 = 2.6$$"
    assert {finding.verdict for finding in check_text(page).findings} == {"given"}


def test_rounding_does_not_make_a_number_of_what_has_no_value():
    page = r"Put $l = 1.2$. $$E[x] = \sum_{u=0}^{\infty} u \frac{l^u e^{-l}}{u!} = l$$"
    first, second = check_text(page).findings
    assert first.verdict in ("given", "unchecked") and not first.suspect and second.holds


def test_commands_of_layout_do_not_hide_the_words():
    page = r"\[ f(a) = (a + b)^2 \] \[ f(a) = a^2 + c \] \noindent Here \[ c = 2 a b + b^2 \]"
    assert check_text(page, ".tex").findings[1].holds


@pytest.mark.parametrize(
    ("page", "right", "slip"),
    [
        (r"$$f = (x+1)^2 (1-x)^{11} = (x^2+2x+1) (1-x)^{⟦⟧}$$", "11", "14"),
        (r"$$g = 9t^8 (1-t)^4 - 4t^9 (1-t)^3 = t^8 ⟦⟧ (9 - 13t)$$", "(1-t)^3", ""),
        (r"$$L = \prod_{i=1}^n y_i e^{a (y_i - b)^2} = e^{a \sum_{i=1}^n (y_i - ⟦⟧)^2} \prod_{i=1}^n y_i$$", "b", "a"),
        (r"$$m = \int_0^1 \frac{t^{118} (1-t)^{11}}{c} dt = \frac1c \int_0^1 t^{⟦⟧} (1-t)^{11} dt$$", "118", "111"),
        (r"$$p(\theta \mid y) \propto e^{-(y - \theta)^2} \propto e^{-y^2 + 2 y \theta ⟦⟧}$$", r"- \theta^2", ""),
        (r"$$\begin{aligned} a x + b &= c x + d \\ (a - c) x &= d ⟦⟧ b \end{aligned}$$", "-", "+"),
        (r"It is unbiased only if $m = t$. $$e = (w t + (1-w) m - t)^2 = ((1-w) m - (1-w) t)^⟦⟧$$", "2", "3"),
        (r"$$p(B) = 1 - q$$ $$p(A \mid B) = \frac{⟦⟧ p(B \mid A) p(A)}{p(B)}$$", "", "3"),
    ],
)
def test_a_row_holds_and_its_miscopy_is_wrong(page, right, slip):
    sound = check_text(page.replace("⟦⟧", right))
    assert sound.findings[-1].holds and not sound.wrong
    assert check_text(page.replace("⟦⟧", slip)).findings[-1].verdict == "wrong"


@pytest.mark.parametrize(
    "page",
    [
        r"Let $|a| < 1$. $$v = s - (-a)^l s (-a)^l = s (1 - a^{2l})$$",
        r"$$b(x_i) = \prod_{l \in N} m_{l \to k}(x_i)$$",
        r"$$\begin{aligned} a x + b y &= c \\ a x - b y &= c \end{aligned}$$",
        r"$$\frac{d}{dx} [1 + (x-1)^{10}] = \frac{d}{dx} [1] + \frac{d}{dx} [(x-1)^{10}]$$",
        r"$$p(x) = \begin{cases} 1 & 0 \le x \le 1 \\ 0 & \text{else} \end{cases}$$"
        r"$$\int_{-\infty}^\infty x p(x) dx = 1/2$$",
    ],
)
def test_a_second_equation_or_a_rough_number_raises_no_alarm(page):
    assert not any(finding.suspect or finding.verdict == "wrong" for finding in check_text(page).findings)


@pytest.mark.parametrize(
    "page",
    [
        r"Let $x = -1, 0, 2$. $$12x^3 - 12x^2 - 24x = 12x (x+2) (x+1)$$",
        r"Take $x = 1$." + r" $$a = b$$" * 6 + r" $$\frac{d}{dx} \ln x = x$$",
        r"$$\Pr(X > a) = 1 - \Pr(X < a)$$",
    ],
)
def test_what_holds_only_in_a_special_case_is_not_confirmed(page):
    assert not check_text(page).findings[-1].holds


@pytest.mark.parametrize(("member", "is_suspect"), [("w_i", False), ("w_n", True)])
def test_a_product_that_ignores_its_index_is_suspect(member, is_suspect):
    (finding,) = check_text(rf"$w_1, \dots, w_n$ $$L = \prod_{{i=1}}^n g({member})$$").findings
    assert finding.suspect == is_suspect
