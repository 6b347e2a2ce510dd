"""A wrong letter, mark or bracket is a slip, unless the author could take the two things to be equal."""

import pytest

from symest.notes.check import check_text

from .steps import last

SAMPLE = r"\sum_{i=1}^n"
THEOREM = r"**Theorem:** The entropy is $$h = %s$$ **Proof:** Adding up, $$h = %s$$"
# The page, what stands for @ in the true step, and the slip.
SLIPS = [
    # The letter that was meant is elsewhere in the row
    (r"$$v = \frac{n}{2} \log(a^p b) = \frac{n @}{2} \log a + \frac{n}{2} \log b$$", "p", "n"),
    (r"The variance is positive, so $$q = \frac{1}{p} + \frac{1}{1 - p} + g = \frac{1}{p (1 - @)} + g$$", "p", "g"),
    # It is the variable of an integral or a sum
    (r"$$f(y) = \int_0^y 8xy \, dx = 4 @^3$$", "y", "x"),
    (r"$$s = \sum_{j=1}^\infty \frac{\mu^{j-1}}{j!} = \frac{e^\mu - 1}{@}$$", r"\mu", "j"),
    # It stands nowhere else
    (
        r"$$p(\theta) = c \theta^{a_0 - 1} (1 - \theta)$$ $$p(\theta) \propto \theta^{@ - 1} (1 - \theta)$$",
        "a_0",
        "a_1",
    ),
    # Its marks are lost, and with them its definition
    (r"Let $b_n = b_0 + b_1$. $$q = \theta b_0 + \theta b_1 + \theta^2 = \theta (@ + \theta)$$", "b_n", "b_2"),
    (r"$$u = \sqrt{\bar v - \bar v s} + \bar v s^2 = \sqrt{@ (1 - s)} + \bar v s^2$$", r"\bar v", "v"),
    # Brackets are lost
    (r"$$\binom{n}{x} p^x @^{n-x} = \frac{n!}{x! (n-x)!} p^x (1-p)^{n-x} = \binom{n}{x} p^x @^{n-x}$$", "(1-p)", "1-p"),
    (rf"$$\ell(\mu) = -\frac12 {SAMPLE} (x_i - \mu)^2$$ $$\ell'(\mu) = {SAMPLE} @$$", r"(x_i - \mu)", r"x_i - \mu"),
]
# True, by something that is said in words.
EXCUSED = [
    r"By stationarity, $$\rho = \frac{\gamma}{\sigma_t \sigma_{t-k}} = \frac{\gamma}{\sigma_t^2}$$",
    r"The errors are homoskedastic. The difference has $$V = \sigma_t^2 + \sigma_{t-1}^2 = 2 \sigma_t^2$$",
    r"The design is balanced. The degrees of freedom are $$d = \sum_{i=1}^k (n_i - 1) = k (n_i - 1)$$",
    r"The determinant of the information is $$D = I_{11} I_{22} - I_{12} I_{21} = I_{11} I_{22} - I_{12}^2$$",
    r"Common losses: $$\begin{aligned} L &= (y - m)^2 \\ L &= |y - m| \end{aligned}$$",
    r"Step sizes include $$\begin{aligned} \eta_t &= \frac{c}{t} \\ \eta_t &= \frac{c}{\sqrt t} \end{aligned}$$",
    rf"$$s = {SAMPLE} x_i = n x$$ where $x$ is the common value.",
    r"In the limit they agree: $$v = \frac{\hat p - \hat p^2}{n} = \frac{p (1 - \hat p)}{n}$$",
    r"At the fixed point, $$\|TV - V^*\| = \|TV - TV^*\|$$",
    r"The filter is $A(f)$. $$g = \int_0^1 |A(f)|^2 I(f) \, df = \int_0^1 A(f) I(f) A^*(f) \, df$$",
    r"**Theorem:** $$V = np(1-p)$$ **Proof:** It is enough to treat a single trial: $$V = p - p^2 = p(1-p)$$",
    r"**Theorem:** $$B = 2 e^{-2t}$$ **Proof:** $$B = e^{-4t + 2t} = e^{-2t}$$ Now add the two tails.",
]
# Nothing above them bears them out, though a value can be found that makes the sides agree.
UNFOUNDED = [
    r"There is no $x$ with $f(x) = 0$. $$f(\lambda a + b) = f(a)$$",
    r"Here $f(x) = (x - 1)^2$ is least at $x = 1$. The function $f(x) = \max(|x| - 1, 0)$ is flat.",
    r"$$F = \frac{R}{1 - R}$$ This is central if $R = 0$. $$R = \frac{2F}{1 + F}$$",
    r"We call $\hat\theta$ unbiased when it is right on average. $$\text{Bias}(\hat\theta) = 0$$",
    r"$$\alpha = a \theta + b$$ We have $\hat\theta$. $$\hat\alpha = a \theta + b$$",
    r"Let $X \sim N(500, 16)$. $$P(X < 494) = P(X < -1.5)$$",
    r"The $u_{it}$ are independent. $$Var(u_{it} - \bar u_i) = Var(u_{it}) + Var(\bar u_i)$$",
    r"$$g(x) = \log \sum_i e^{x_i}$$ $$g(x + b) = g(x)$$",
    r"**Theorem:** $$Q(p) = G(x)$$ **Proof:** $$Q(p) = \min S$$ Hence $$Q(p) = G(x)$$",
    r"$$H(X) = -\sum_x p(x) \log p(x)$$ $$H(X | Y) = H(X)$$",
    r"Let $X \sim N(0, 1)$. $$E[(X^2)^{1/2}] = E[X]$$",
    r"Let $Z$ be the partition function. $$\frac{\partial}{\partial \theta} (\theta x - \log Z) = x$$",
    r"$$K \cdot \infty + z = 2 K \cdot \infty$$",
    "Take $f(x) = x^2$.\n\n## Any function\n\n$$f(a) + f(b) \\ge 2 f((a + b)/2)$$",
]


@pytest.mark.parametrize(("page", "true", "slip"), SLIPS)
def test_a_mixup_is_wrong(page, true, slip):
    assert last(page, true).holds
    assert last(page.replace("@", true, page.count("@") - 1), slip).verdict == "wrong"


def test_the_correction_puts_the_brackets_back():
    assert last(r"$$v = np - np^2 = n p \cdot 1 - p$$").suggestion.replace(" ", "") in (r"np(1-p)", r"np\cdot(1-p)")


def test_a_slip_that_was_copied_is_mended_in_both_places():
    page = r"$Q$ is symmetric. $$h(x) = x^T Q x + 2 x^T Q c + c^T Q c$$ So $$h(x) = (x @ c)^T Q (x @ c)$$"
    assert last(page, "+").holds
    assert last(page, "-").suggestion.count("(x + c)") == 2


def test_a_lost_bar_is_suspect():
    found = last(rf"$$u = \frac{{1}}{{v}} {SAMPLE} (x_i - \mu) = \frac{{n (x - \mu)}}{{v}}$$")
    assert found.suspect and r"\bar x" in found.reason


def test_a_theorem_with_one_wrong_letter_is_held_against_its_proof():
    proved = r"\frac{n}{2} \log a + \frac{p}{2} \log b"
    assert not check_text(THEOREM % (proved, proved)).wrong
    (wrong,) = check_text(THEOREM % (proved.replace("{p}", "{n}"), proved)).wrong
    assert wrong.suggestion == proved


@pytest.mark.parametrize("page", EXCUSED)
def test_what_the_words_explain_is_not_wrong(page):
    assert not check_text(page).wrong


@pytest.mark.parametrize("page", UNFOUNDED)
def test_a_coincidence_confirms_nothing(page):
    assert not any(finding.holds for finding in check_text(page).findings[-1:])


def test_an_entropy_given_a_value_is_averaged_to_the_conditional_one():
    page = r"$$H(X | Y) = \sum_y p(@) H(X | Y = y)$$"
    assert last(page, "y").holds
    assert not last(page, "x").holds


def test_a_case_that_is_taken_up_again_is_no_step():
    assert not check_text(
        "If $p = 0$ they agree, and if $p = 1$ they differ. So $p = 0$ and $p = 1$ are extremes."
    ).findings
