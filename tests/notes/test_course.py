"""What a page says in passing: the law of q, a joint independence, a name given last, a variable's kind in words."""

import pytest

from symest.notes.check import check_text

from .steps import last

ELBO = (
    r"$$\mathcal L = \int q(z) \log p(x \mid z) \, dz + \log s$$"
    r" Take $x \mid z \sim N(z, 1)$, and let $q$ be $N(m, s^2)$. "
)
MIXTURE = r"""
$$\gamma_{nk} = \frac{\pi_k \mathcal N(x_n \mid \mu_k, v_k)}{\sum_{j=1}^K \pi_j \mathcal N(x_n \mid \mu_j, v_j)}$$
Let $N_k = \sum_{n=1}^N \gamma_{nk}$ and
$$Q = \sum_{n=1}^N \sum_{k=1}^K \gamma_{nk} \left[\ln\pi_k - \frac12 \ln v_k - \frac{(x_n - \mu_k)^2}{2 v_k}\right]$$
"""
BLOCK = r"\begin{matrix} 1 & r \\ r & 1 \end{matrix}"
# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (r"$$M(t) = (1 - \beta t)^{-\alpha}$$ $$M'(t) = \alpha @ (1 - \beta t)^{-\alpha - 1}$$", r"\beta", ""),
    (r"$X_1, \dots, X_n \sim U(0, \theta)$. $$E X_{(n)} = \frac{n}{n @ 1} \theta$$", "+", "-"),
    (r"$$U(\theta) = \frac{d}{\theta} - T$$ $$-U'(\theta) = \frac{d}{\theta^@}$$", "2", "3"),
    (r"For a Poisson variable $Y$ with mean $\mu$, $$E[Y^2] = \mu^2 @ \mu$$", "+", "-"),
    (r"$$A = \begin{pmatrix} a & b \\ b & c \end{pmatrix}$$ $$z = (A^{-1})_{11} = \frac{c}{ac @ b^2}$$", "-", "+"),
    (r"$$z = (a + b)^2 \ge (a - b)^2 =: R(a)$$ Expanding gives $$R(a) = a^2 @ 2ab + b^2$$", "-", "+"),
    (r"$$\frac{a + s}{b + k} = Z \frac sk + (1 @ Z) \frac ab, \quad \text{where } Z = \frac{k}{b + k}$$", "-", "+"),
    (
        MIXTURE + r"$$\frac{\partial Q}{\partial v_k} = -\frac{N_k}{2 v_k}"
        r" @ \frac{1}{2 v_k^2} \sum_{n=1}^N \gamma_{nk} (x_n - \mu_k)^2$$",
        *"+-",
    ),
]
TRUE = [
    r"$$A = \begin{pmatrix} 0.7 & 0.3 \\ 0.4 & 0.6 \end{pmatrix}$$"
    r" $$z = A^{-1} A / 3 = \begin{pmatrix} 0.333 & 0 \\ 0 & 0.333 \end{pmatrix}$$",
    "# One\n$x_1, \\dots, x_n$\n# Two\n" + r"$$\sum_{i=1}^N (x_i - \bar x) = 0$$",
    r"$$f(x) = \begin{cases} 0 & x < 0 \\ 1/b & 0 < x < b \\ 0 & x > b \end{cases}$$"
    r" $$\int_{-\infty}^\infty x f(x) \, dx = b/2$$",
    r"If $f$ and $g$ are smooth, $$\frac{d}{dx} \frac{f(x)}{g(x)} = \frac{g(x) f'(x) - f(x) g'(x)}{g^2(x)}$$",
    r"Let $y = X\beta + \epsilon$ with $$Var(\epsilon) = \sigma^2 V$$ and $b = (X^T X)^{-1} X^T y$. Then"
    r" $$Var(b) = (X^T X)^{-1} X^T (\sigma^2 V) X (X^T X)^{-1}$$",
    r"Set $Z = Y - bX$. Then $Z$ and $X$ are independent, so $$E[Z + bX \mid X] = E[Z] + bX$$",
]
# Each is true, though the page leaves out a part of the reason.
QUIET = [
    ELBO.replace(r"\log s", r"\log s - s^2/2") + r"$$\frac{\partial \mathcal L}{\partial s} = \frac1s - 2s$$",
    r"$$\log L(\theta) = d \log\theta - \theta T$$ $$\hat\theta = d/T$$ The MLE of the median is"
    r" $$\hat m = \frac{\log 2}{\hat\theta}$$",
    r"Set $Z = X_1 - B X_2$. $$E[X_1 \mid X_2] = E[Z] + B X_2 = \mu_1 - B \mu_2 + B X_2$$",
    rf"$$C = \begin{{bmatrix}} {BLOCK} & \dots & 0 \\ \vdots & \ddots & \vdots \\ 0 & \dots & {BLOCK} \end{{bmatrix}}$$"
    r" $$C \mathbf 1 = (1 + r) \mathbf 1 = \mathbf 1 + r \mathbf 1$$",
]
FALSE = [
    ELBO + r"$$\frac{\partial \mathcal L}{\partial s} = \frac1s$$",
    r"Let $g$ be strictly decreasing. $$P(g(X) \le y) = P(X \le g^{-1}(y))$$",
]


@pytest.mark.parametrize(("page", "right", "slip"), WRONG)
def test_the_true_step_is_confirmed_and_the_slip_is_found(page, right, slip):
    findings = check_text(page.replace("@", right)).findings
    assert any(finding.holds for finding in findings[-2:])
    assert "wrong" not in {finding.verdict for finding in findings}
    assert "wrong" in {finding.verdict for finding in check_text(page.replace("@", slip)).findings[-2:]}


@pytest.mark.parametrize("page", TRUE)
def test_a_true_step_is_confirmed(page):
    assert last(page).holds


@pytest.mark.parametrize("page", QUIET)
def test_a_true_step_raises_no_alarm(page):
    assert not any(finding.suspect or finding.verdict == "wrong" for finding in check_text(page).findings[-2:])


@pytest.mark.parametrize("page", FALSE)
def test_a_false_step_is_not_confirmed(page):
    assert not last(page).holds


def test_a_theorem_is_not_confirmed_by_a_proof_that_has_a_wrong_step():
    page = "**Theorem:** $$v = (a @ b)^2$$\n\n**Proof:** $$v = (a + b)(a + b) = a^2 @ 2ab + b^2 = (a @ b)^2$$"
    assert check_text(page.replace("@", "+")).findings[0].holds
    assert not check_text(page.replace("@", "-")).findings[0].holds
