"""How authors really type and argue. Each identity is a textbook's, and each harmless page is right as it is meant."""

import pytest

from symest.notes.check import check_text

# A page, with ⟦right¦slip⟧ in its last step.
TYPED = [
    r"$$(a + b)^2 = a^2 ⟦+¦-⟧ 2ab + b^2 \hspace{2cm} (2)$$",
    r"$$(a + b)^2 = a^2 ⟦+¦-⟧ 2ab + b^2 \eqno(1.3)$$",
    r"$$y = \Sigma_{i=1}^n (x_i + c) = n \bar x ⟦+¦-⟧ n c$$",
    r"$$y = \Pi_{i=1}^n e^{-x_i} = e^{⟦-¦⟧n \bar x}$$",
    r"$$S = \sum (x - \bar x)(y - \bar y) = \sum xy ⟦-¦+⟧ n \bar x \bar y$$",
    r"$$v = \frac1n \sum_{i=1}^n (x_i - \bar x)^2 = \overline{x^2} ⟦-¦+⟧ \bar x^2$$",
    r"$$y = (\sum_i x_i)^2 = \sum_i x_i^2 ⟦+¦-⟧ \sum_{i \ne j} x_i x_j$$",
    r"$$y = (\sum_i x_i)^2 = \sum_i x_i^2 + ⟦2¦4⟧ \sum_{i < j} x_i x_j$$",
    r"$$y = (\vect{u} - \vect{v})^T \vect{u} = \vect{u}^T \vect{u} ⟦-¦+⟧ \vect{u}^T \vect{v}$$",
    r"$$y = \int_{p=0}^1 p^2 dp = \frac{1}{⟦3¦2⟧}$$",
    r"$$y = \frac{\delta}{\delta x} x^3 = ⟦3¦2⟧ x^2$$",
    r"$$y = (x^3 + x)' = 3 x^2 ⟦+¦-⟧ 1$$",
    r"$$y = X^t X (a + b) = X^t X a ⟦+¦-⟧ X^t X b$$",
    r"$$\Gamma(x + n) = \Gamma(x) x (x + 1) \cdots (x + n ⟦-¦+⟧ 1)$$",
    r"$$y = \frac{n!}{(n - k)!} = n (n - 1) \cdots (n - k ⟦+¦-⟧ 1)$$",
    r"$$y = Var(X) = E X^2 ⟦-¦+⟧ (E X)^2$$",
    r"$$y = {}_5C_2 \cdot 2 = ⟦20¦40⟧$$",
    r"$$y = 1.2e+3 \cdot 2 = ⟦2400¦240⟧$$",
    r"$$y = \frac{2}{3} = ⟦66.7¦33.3⟧\%$$",
    r"$$y = \cos^22x = 1 ⟦-¦+⟧ \sin^22x$$",
    r"$$y = \Sigma n_i (m_i + c) = \Sigma n_i m_i ⟦+¦-⟧ c \Sigma n_i$$",
    r"$$V = (\bm I + \bm A' \bm A)^{-1} = \bm I ⟦-¦+⟧ \bm A' (\bm I + \bm A \bm A')^{-1} \bm A$$",
    r"$$y = \frac{100}{7} \approx ⟦14¦41⟧$$",
]
ARGUED = [
    r"$$P(Z > 1.96) = 1 - \Phi(1.96) = ⟦0.025¦0.05⟧$$",
    r"$X \sim N(10, 2^2)$. Then $$P(8 < X < 12) = ⟦0.683¦0.954⟧$$",
    r"$X \sim N(10, 2^2)$. Then $$P(|X - 10| < 4) = ⟦0.954¦0.683⟧$$",
    r"$X \sim U(0, 2)$. Then $$P(X \le 3) = ⟦1¦1.5⟧$$",
    r"$$A v = \lambda v$$ $$y = v^T A v + c = \lambda v^T v ⟦+¦-⟧ c$$",
    r"$\sum_{i=1}^C p_i$ and $\sum_{j=1}^k q_j$. $$y = \sum_i \sum_j p_i p_j = (\sum_i p_i)^⟦2¦3⟧$$",
    r"$X$ is a count. $$y = P(X \ge 3) = 1 ⟦-¦+⟧ P(X \le 2)$$",
    r"The law is symmetric about 0. $$y = P(T \le -a) = 1 ⟦-¦+⟧ P(T \le a)$$",
]
HARMLESS = [
    r"At equilibrium, $$a (1 - x) - b = a x - b$$",
    r"This gives $$1 = \frac12 + \frac14 = 0,$$ a contradiction.",
    r"A common error is to write $$Var(2X) = 2 Var(X)$$",
    r"$$U = \bar x + 2s$$ The lower limit is $$U = \bar x - 2s$$",
    r"$$E[X] = np = 10 \cdot 0.5 = 5$$ With twenty flips, $$E[X] = np = 20 \cdot 0.5 = 10$$",
    r"Since the cross term vanishes, $$v = \sum_i (a_i + b_i)^2 = \sum_i a_i^2 + \sum_i b_i^2$$",
    r"$$y = a^2 + b a$$ Differentiating in $a$, $$= 2a + b$$",
    r"$$y = (1 + h)^3 = 1 + 3h + O(h^2)$$",
    r"$$y = 365 \cdot 2.7 \approx 1000$$",
    r"$$y = (x + 1)^2 + C = x^2 + 2x + C$$",
    r"$$y = \max_t e^{-(t - a)^2} = \min_t (t - a)^2$$",
    r"$H$ is idempotent. $$S = (I - H)(I - H) = I - H$$",
    r"$$y = \sum_i p_i (x_i + c) = \sum_i p_i x_i + c$$",
    r"$$z = \frac{p(y | t)}{p(y_{-i} | t)} = \frac{p(y | t)}{\int p(y | t) d y_i}$$",
    r"$$E[e^2] = s^2 = B^{-1} \sum_{b=1}^B s^2_b$$",
    r"It is flat near $r = 0$, and falls near $|r| = 1$.",
    r"$$\begin{array}{llll} x & & &= 1 \\ 2 x & & + 2 z &= 8 \end{array}$$",
    r"$$\begin{aligned} & y - w x \le e + z \\ & w x - y \le e + z \end{aligned}$$",
    "# Ratio\n$$T(x) = T(a, b) = \\log(a / b)$$\n# Odds\n$$T(x) = T(a, b) = \\log(c a / b)$$",
    r"$$S = \{1, 2\} = \{2, 1\}$$",
]


def versions(page):
    before, _, rest = page.partition("⟦")
    choices, _, after = rest.partition("⟧")
    return [before + choice + after for choice in choices.split("¦")]


@pytest.mark.parametrize("page", TYPED + ARGUED)
def test_the_step_holds_and_its_slip_is_shown(page):
    right, slipped = (check_text(text).findings for text in versions(page))
    assert right[-1].holds and (slipped[-1].verdict == "wrong" or slipped[-1].suspect)


@pytest.mark.parametrize("page", HARMLESS)
def test_what_is_right_as_it_was_meant_raises_no_alarm(page):
    report = check_text(page)
    assert report.findings and not report.wrong


def test_chances_of_events_do_not_hold_to_the_digits_of_their_bounds():
    page = r"$$p = P(|t| > 1.38) = 1 - P(t \le 1.38) - P(t \le -1.38)$$"
    assert not check_text(page).findings[-1].holds


@pytest.mark.parametrize(
    "page", [r"$$z = x + \cancelto{1}{y} x = ⟦2¦3⟧ x$$", r"$$y = 3 \cdot 40 = ⟦120¦130⟧ \text{ patients}$$"]
)
def test_a_note_or_a_unit_lets_only_the_right_step_hold(page):
    assert [check_text(text).findings[-1].holds for text in versions(page)] == [True, False]


@pytest.mark.parametrize("side", ["2^10", "(2 (a + b)", "2 (a + b))", "E[(a + b]"])
def test_a_misprint_is_suspect_once(side):
    first, *others = check_text(f"$$y = {side} = 1024$$").findings
    assert first.suspect and not any(finding.suspect for finding in others)


@pytest.mark.parametrize("page", [r"(Take $y = 2 (a + b))$.", r"$$A = [0, 1) \otimes B$$", r"$$y = (a = b)$$"])
def test_a_bracket_that_is_closed_elsewhere_or_otherwise_is_no_misprint(page):
    assert not any(finding.suspect for finding in check_text(page).findings)


def test_a_description_in_words_is_no_constant():
    page = r"$$Y = \text{a column of ones}$$ $$z = \frac{d}{dS} (S Y) = Y + 2 \frac{d}{dS} Y$$"
    assert not check_text(page).findings[-1].holds


def test_the_code_of_a_sweave_file_is_skipped():
    page = "<<fit>>=\nx$a = y$b\n@\n$m = 2 + \\Sexpr{z$c}$\n\\[ (a + b)^2 = a^2 + ab + b^2 \\]"
    assert [finding.line for finding in check_text(page, ".Rnw").wrong] == [5]
