"""Probability on one joint distribution, suspect steps, the page's own model, plain text, and what must not matter."""

import re
from pathlib import Path

import pytest

import symest
from symest import checker
from symest.checker import Checker
from symest.cli import main
from symest.notes.check import check_text

check_formula = Checker(None, timeout=60).formula

KL = r"D_{KL}(q(z) \| p(z \mid x))"
# A textbook's identity, with ⟦⟧ for one place in it; what is right there; and a slip.
IDENTITIES = [
    (r"E[X] = ⟦⟧E[E[X \mid Y]]", "", "2"),
    (r"Var(X) = E[Var(X \mid Y)] ⟦⟧ Var(E[X \mid Y])", "+", "-"),
    (r"Var(X + Y) = Var(X) + Var(Y) + ⟦⟧ Cov(X, Y)", "2", "4"),
    (r"y = \int p(x \mid z) p(z) dz = ⟦⟧ p(x)", "", "2"),
    (rf"y = \log p(x) - {KL} = E_{{q(z)}}[\log p(x, z) ⟦⟧ \log q(z)]", "-", "+"),
    (r"y = H(X, Y) - H(X) = H(Y) ⟦⟧ I(X; Y)", "-", "+"),
    (r"y = P(X \le a) + P(X = b) = 1 ⟦⟧ P(X - a > 0) + P(X = b)", "-", "+"),
    (r"y = E_{q(z)}[\log \frac{p(x, z)}{q(z)}] = E_{q(z)}[\log p(x \mid z)] ⟦⟧ KL(q(z) \| p(z))", "-", "+"),
    (r"y = P(A \cap B) + P(A^c \cap B) = ⟦⟧ P(B)", "", "2"),
    (r"y = \sum_{x_1} p(x_2 \mid x_1) p(x_1) = ⟦⟧ p(x_2)", "", "2"),
    (r"\log \int q(z) \frac{p(x, z)}{q(z)} dz ⟦⟧ \int q(z) \log \frac{p(x, z)}{q(z)} dz", r"\ge", r"\le"),
    (r"y = \max_a \max_b (f(a) + g(a, b)) = \max_a (f(a) ⟦⟧ \max_b g(a, b))", "+", "-"),
    (r"y = KL(q \| p) = -H(q) ⟦⟧ \sum_x q(x) \log p(x)", "-", "+"),
    (r"y = Cov(X, Y) = E[XY] ⟦⟧ \mu_X \mu_Y", "-", "+"),
    (r"y = (A v)_i + c = \sum_j a_{ij} v_j ⟦⟧ c", "+", "-"),
    (r"y = V(2 X + 1) = ⟦⟧ V(X)", "4", "2"),
    (r"y = 5 \pm 2 \cdot \frac{3}{4} = 5 \pm ⟦⟧", r"\frac{3}{2}", r"\frac{3}{4}"),
    (r"E[(X - m)(X - m)^T] = E[X X^T] - m E[X]^T - E[X] m^T ⟦⟧ m m^T", "+", "-"),
    (r"y = \int \theta p(\theta \mid x) d\theta = ⟦⟧ E[\theta \mid x]", "", "2"),
    (r"y = P(A \cup B) = P(A) + P(B) ⟦⟧ P(A \cap B)", "-", "+"),
    (r"y = P(B) = P(B \mid A) P(A) ⟦⟧ P(B \mid \neg A) P(\neg A)", "+", "-"),
    (r"y = P(B \mid A_j) P(A_j) / \sum_i P(B \mid A_i) P(A_i) = P(A_j \mid B)⟦⟧", "", "^2"),
    (r"y = P(X = x) = ⟦⟧ \sum_k P(X = x \mid Z = k) P(Z = k)", "", "2"),
    (r"y = P(x) = P(x \mid Z = 1) P(Z = 1) ⟦⟧ P(x \mid Z = 0) P(Z = 0)", "+", "-"),
    (r"y = P(aX + b \le c) = P(X \le \frac{c ⟦⟧ b}{a})", "-", "+"),
    (r"y = P(|X - m| \ge k s) = P((X - m)^2 \ge k^2 s^⟦⟧)", "2", "3"),
    (r"y = P(a < X \le b) = P(X \le b) ⟦⟧ P(X \le a)", "-", "+"),
    (r"y = P(X > s + t \mid X > s) = P(X > s ⟦⟧ t) / P(X > s)", "+", "-"),
    (r"y = KL[N(a, s^2) \| N(b, s^2)] = \frac{(a - b)^2}{⟦⟧ s^2}", "2", "4"),
    (r"1 + r + r^2 + \cdots + r^n = \frac{1 - r^{n ⟦⟧ 1}}{1 - r}", "+", "-"),
    (r"y = e^x = 1 ⟦⟧ x + \frac{x^2}{2!} + \frac{x^3}{3!} + \cdots", "+", "-"),
    (r"y = (a + b)^2 - (a - b)^2 = \cdots = ⟦⟧ a b", "4", "2"),
    (r"\arg\min_b \|y - X b\|^2 = (X^T X)⟦⟧ X^T y", "^{-1}", ""),
    (r"y = \frac{d}{dt} \log \sum_x e^{t f(x)} = ⟦⟧ \sum_x f(x) e^{t f(x)} / \sum_{x'} e^{t f(x')}", "", "-"),
    (r"y = E[I(X > a)] = ⟦⟧ P(X \le a)", "1 -", "1 +"),
    (r"(AB)^{-1} = ⟦⟧", "B^{-1} A^{-1}", "A^{-1} B^{-1}"),
    (r"\nabla_x x^T A x = ⟦⟧ A x + A^T x", "", "2"),
    (r"\begin{bmatrix} u^T \\ v^T \end{bmatrix} u = \begin{bmatrix} u^T u \\ ⟦⟧ u^T v \end{bmatrix}", "", "-"),
]
# The same, after some words that they need.
AFTER = [
    (r"$X \sim N(\mu, \sigma^2)$.", r"P(X \le x) = \Phi(\frac{x - \mu}{\sigma⟦⟧})", "", "^2"),
    (r"$X \sim Bin(n, p)$.", r"P(X \ge 1) = 1 - (⟦⟧ p)^n", "1 -", ""),
    (r"$X_i \sim N(\mu, \sigma^2)$, independently.", r"\bar X \sim N(\mu, \sigma^2 / n⟦⟧)", "", "^2"),
    (r"$X \sim N(0, s^2)$ and $Y = 2X + 1$.", r"Y \sim N(1, ⟦⟧ s^2)", "4", "2"),
    ("The $x_i$ are independent.", r"y = \log p(x \mid a) = ⟦⟧ \sum_{i=1}^n \log p(x_i \mid a)", "", "-"),
]
# False, or true only of some laws, and so never to be confirmed.
UNSHOWN = [
    r"$A$ and $B$ are not independent. $$P(A \cap B) = P(A) P(B)$$",
    r"$X$ and $Y$ are independent. $$p(x, y \mid z) = p(x \mid z) p(y \mid z)$$",
    r"$X \sim N(0, 1)$. $$X^2 \sim N(1, 2)$$",
    r"$X \sim Bernoulli(p)$. $$2X \sim N(2p, 4p(1 - p))$$",
    r"$$\nabla_x x^T A x = A x$$",
    r"$$\arg\max_t (t - a)^2 + 1 = a$$",
    r"$$a - x < b$$ $$\Rightarrow x + b < a$$",
    r"$$P(Y = m) = \sum_{k=m}^n P(Y = m \mid X = k) P(X = k)$$",
    r"The $x_i$ are independent. $$\log p(x \mid a) = \sum_{i=1}^{n-1} \log p(x_i \mid a)$$",
    r"$$P(X^2 \le y) = P(X \le \sqrt y)$$",
    r"$$1 + 3 + \cdots + n = n (n + 1) / 2 - 2$$",
]
PAGES = [Path(__file__).parent / "pages" / name for name in ("bernoulli.md", "evidence.md", "normal.tex")]


def verdicts(report):
    return ["suspect" if f.suspect else "holds" if f.holds else f.verdict for f in report.findings]


@pytest.mark.parametrize(("identity", "right", "slip"), IDENTITIES)
def test_an_identity_of_probability_holds_and_its_slip_does_not(identity, right, slip):
    assert verdicts(check_formula(identity.replace("⟦⟧", right)))[-1] == "holds"
    assert verdicts(check_formula(identity.replace("⟦⟧", slip)))[-1] in ("wrong", "suspect")


@pytest.mark.parametrize(("words", "claim", "right", "slip"), AFTER)
def test_what_follows_from_a_stated_law_holds_and_its_slip_does_not(words, claim, right, slip):
    found = [verdicts(check_text(f"{words} Then $${claim.replace('⟦⟧', x)}$$"))[-1] for x in (right, slip)]
    assert found == ["holds", "wrong"]


@pytest.mark.parametrize("page", UNSHOWN)
def test_what_does_not_follow_is_not_confirmed(page):
    assert verdicts(check_text(page))[-1] != "holds"


@pytest.mark.parametrize("spread", [r"s / \sqrt n", "n s"])
def test_a_normal_law_may_be_written_with_its_standard_deviation_or_its_precision(spread):
    assert not check_text(rf"$X_i \sim N(m, s)$, independently. Then $$\bar X \sim N(m, {spread})$$").wrong


@pytest.mark.parametrize(
    ("law", "claim"),
    [("Bin(n, p)", "Var(X) = n p"), ("N(m, s^2)", "E[X^2] = s^2"), ("Exp(a)", "P(X > t) = 1 - e^{-a t}")],
)
def test_what_contradicts_a_stated_law_is_no_definition(law, claim):
    assert verdicts(check_text(rf"Let $X \sim {law}$. Then $${claim}$$"))[-1] in ("wrong", "suspect")


@pytest.mark.parametrize("members", [r"a_1 = \cdots = a_k", r"w[0] = w[1] = \dots = w[n - 1]"])
def test_dots_between_members_of_a_sequence_leave_out_no_working(members):
    assert not check_text(rf"$$y = \sum_{{i=1}}^n w[i] a_i$$ $${members}$$").wrong


def test_an_inequality_that_is_rearranged_follows_from_the_row_before():
    assert verdicts(check_text(r"$$a - 2x < b$$ $$\Rightarrow 2x + b > a$$"))[-1] == "holds"


def test_a_part_that_is_miscopied_is_found_in_a_row_that_has_no_value():
    row = r"\frac{a ⟦⟧ b}{2} g(%s)"
    chain = " = ".join(["y", row % "u", row % "v", row % "w"]).replace("⟦⟧", "+", 1).replace("⟦⟧", "-", 1)
    (slip,) = check_formula(chain.replace("⟦⟧", "+")).wrong
    assert slip.suggestion == r"\frac{a + b}{2} g(v)"


@pytest.mark.parametrize(
    "latex",
    [
        r"E[X^2] = E[X]^2",
        r"E[X \mid Y] = E[X]",
        r"p(a \mid b, c) = p(a \mid b)",
        r"P(X + Y = z) = P(X - Y = z)",
        r"E[X \mid Y] = E[X] + \frac{Cov(X, Y)}{Var(Y)} (Y - E[Y])",
        r"\sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 - \bar x^2",
        r"|a - b| + 1 = a - b + 1",
        r"2^{100} + 1 = 2^{100} + 2",
        r"\max_x (f(x) + g(x)) = \max_x f(x) + \max_x g(x)",
        r"\max_a \min_b f(a, b) = \min_b \max_a f(a, b)",
        r"A^T B + B = B A^T + B",
    ],
)
def test_what_is_false_in_general_is_never_confirmed(latex):
    assert "holds" not in verdicts(check_formula(latex))


@pytest.mark.parametrize(
    "page",
    [
        r"Either $E_v(1) = 0$ holds, or the other.",
        "Two losses:\n\n- squared, $L(a, t) = (t - a)^2$\n- absolute, $L(a, t) = |t - a|$\n",
        r"It is flat for $$c < 3$$ Otherwise $$\frac{6}{c} \le 2$$ $$6 \le 2 c$$",
        r"Boys: $\sum u_i = 140$. Girls: $\sum u_i = 95$.",
        r"$$y = \sum_{k=1}^m w_k (c - u_k) = \sum_{k=1}^m w_k c - \sum_k w_k u_k = c - \sum_k w_k u_k$$",
        r"$$p(t \mid x) \propto t^{a - 1} (1 - t)^{b - 1} = \mathrm{dbeta}(t, a, b)$$",
        r"$$y = \frac{d}{dt}[2 + (t - 1)^{12}] = \frac{d}{dt}[2] + \frac{d}{dt}[(t - 1)^{12}]$$",
        r"$$y = N \bar u - \sum_{k=M+1}^N u_k = \sum_{k=1}^M u_k$$",
        r"$$e \sim N(0, S - Q S) \sim N(0, (I_n - Q) S)$$ where $Q = Z (Z^T Z)^{-1} Z^T$.",
        r"$$Var(T) = \frac{c_j}{m}$$ The best choice gives $$Var(T) = \frac{c_{best}}{m}$$",
    ],
)
def test_a_second_example_a_custom_or_a_fact_left_unsaid_raises_no_alarm(page):
    assert not check_text(page).wrong


def test_matrices_in_the_arguments_of_a_law_do_not_commute():
    page = r"$$y \sim N(0, A (B + C) A^T) \sim N(0, %s)$$"
    assert verdicts(check_text(page % "A B A^T + A C A^T"))[-1] == "holds"
    assert verdicts(check_text(page % "A^T B A + A C A^T"))[-1] != "holds"
    assert "holds" not in verdicts(check_formula(r"y = g(A^T B) = g(B^T A)"))


def test_rounding_in_a_small_divergence_refutes_nothing():
    page = r"$$p(x) = \frac{\tilde p(x)}{Z}$$ $$\sum_x q(x) \log \frac{q(x)}{\tilde p(x)} = KL(q \| p) %s \log Z$$"
    assert [verdicts(check_text(page % sign))[-1] for sign in "-+"] == ["holds", "wrong"]


def test_an_update_claims_nothing():
    assert verdicts(check_formula(r"w \leftarrow w - \eta \nabla_w J(w)")) == ["given"]


def test_what_only_an_unstated_assumption_saves_is_suspect(capsys):
    step = r"$$Var(X + Y) = Var(X) + Var(Y)$$"
    (finding,) = check_text(step).findings
    assert finding.to_dict()["suspect"] and finding.verdict == "unchecked" and "independent" in finding.reason
    assert verdicts(check_text("For independent variables, " + step)) == ["holds"]
    assert main(["check", "-e", step]) == 0 and "warning: suspect" in capsys.readouterr().out


def test_an_equation_on_the_page_constrains_the_worlds():
    step = r"$$y = \sum_{i=1}^n w_i (x_i - m) = \sum_{i=1}^n w_i x_i - m$$"
    assert verdicts(check_text(r"$$\sum_{j=1}^n w_j = 1$$" + step))[-1] == "holds"
    assert verdicts(check_text(step))[-1] != "holds"


def test_given_is_earned_and_an_inline_claim_is_counted():
    page = r"Let $s = a + b$. It is known that $E[X^2] = a^2 + b$. $$t = 2 s$$"
    assert verdicts(check_text(page)) == ["unchecked", "given"]


@pytest.mark.parametrize(
    ("claim", "right", "slip"),
    [
        (r"\ell(\lambda) = n \log\lambda ⟦⟧ \lambda \sum_{i=1}^n x_i", "-", "+"),
        (r"\ell'(\lambda) = \frac{n}{\lambda} ⟦⟧ \sum_{i=1}^n x_i", "-", "+"),
        (r"\hat\lambda_{MLE} = \frac{⟦⟧}{\sum_{i=1}^n x_i}", "n", "2n"),
        (r"\hat\lambda_{MAP} = \frac{a + n ⟦⟧ 1}{b + \sum_{i=1}^n x_i}", "-", "+"),
        (r"E[\lambda \mid x_1, \dots, x_n] = \frac{a ⟦⟧ n}{b + \sum_{i=1}^n x_i}", "+", "-"),
        (r"p(x_1, \dots, x_n \mid \lambda) = \lambda^n e^{⟦⟧\lambda \sum_{i=1}^n x_i}", "-", ""),
        (r"\mathrm{Var}(x_i \mid \lambda) = \frac{1}{\lambda^⟦⟧}", "2", "3"),
        (r"\lambda \mid x \sim \mathrm{Gamma}(a + n, b ⟦⟧ \sum_{i=1}^n x_i)", "+", "-"),
    ],
)
@pytest.mark.parametrize("sample", [r"x_i \sim", r"x_1, \dots, x_n \mid \lambda \sim \text{i.i.d. }"])
def test_the_pages_own_model_is_a_witness(sample, claim, right, slip):
    page = rf"Let ${sample} \mathrm{{Exp}}(\lambda)$ and $\lambda \sim \text{{gamma}}(a, b)$. By the likelihood, $$@$$"
    assert verdicts(check_text(page.replace("@", claim.replace("⟦⟧", right)))) == ["holds"]
    assert verdicts(check_text(page.replace("@", claim.replace("⟦⟧", slip)))) == ["wrong"]


@pytest.mark.parametrize(
    ("law", "variance"),
    [
        ("Poisson(m)", "m"),
        ("Bernoulli(m)", "m (1 - m)"),
        ("Exp(m)", "m^2"),
        ("Exp(m)", "m^{-2}"),
        ("U(0, m)", "m^2 / 12"),
    ],
)
def test_a_samples_law_gives_its_moments(law, variance):
    page = rf"Let $X_1, \dots, X_n \sim {law}$. $$Var(\bar X) = \frac{{{variance}}}{{%s}}$$"
    assert [verdicts(check_text(page % size))[-1] for size in ("n", "n^2")] == ["holds", "wrong"]


def test_the_correction_of_a_root_is_its_sign():
    page = r"$$\ell'(t) = \frac{n}{t} + \sum_{i=1}^n \log x_i = 0$$ $$\hat t = \frac{n}{\sum_{i=1}^n \log x_i}$$"
    assert [finding.suggestion for finding in check_text(page).wrong] == [r"-\frac{n}{\sum_{i=1}^n \log x_i}"]


def test_pasted_accents_and_sums_are_read():
    typed = "Σ(xi − x̄)(yi − ȳ) = Σxi·yi %s n·x̄·ȳ"
    assert [verdicts(check_formula(typed % sign)) for sign in "−+"] == [["holds"], ["wrong"]]


def test_a_slip_shows_in_spite_of_a_constant_that_is_left_out():
    page = r"$$L(m) = \prod_i \frac{m^{x_i} e^{-m}}{x_i!}$$ $$\ell(m) = \log m \sum_{i=1}^n x_i %s n m$$"
    assert [verdicts(check_text(page % sign))[-1] for sign in "-+"] == ["unchecked", "wrong"]


def test_a_theorem_does_not_vouch_for_itself():
    page = "**Theorem:**\n$$y = h(X) - h(X|Y) = h(Y) + h(Y|X)$$\n**Proof:**\n$$y = 1$$"
    assert "holds" not in verdicts(check_text(page))


def test_a_row_of_a_solution_replaces_no_definition():
    page = r"""$$S = \sum_i u_i v_i, \quad T = \sum_i u_i^2$$ $$J(b) = \sum_i (v_i - b u_i)^2$$ $$T b = S$$
    $$\hat b = S/T$$ $$J(b) = J(\hat b) %s T (b - \hat b)^2$$"""
    assert [verdicts(check_text(page % sign))[-1] for sign in "+-"] == ["holds", "wrong"]


@pytest.mark.parametrize("remark", [r"& \text{Expanding}", r"&& a \perp b", r"\quad (\text{By the rule})", "& b = 1"])
def test_a_remark_beside_a_row_is_no_part_of_the_chain(remark):
    rows = rf"\begin{{align}} (a + b)^2 &= a^2 + 2ab + b^2 {remark} \\ &= a (a + 2b) %s b^2 \end{{align}}"
    assert [verdicts(check_text(rows % sign))[1] for sign in "+-"] == ["holds", "wrong"]


def test_plain_text_is_read_and_corrected_as_it_was_typed():
    page = "The log-likelihood is l(p) = k*log(p) + (n-k)*log(1-p), so\nl'(p) = k/p + (n-k)/(1-p)\n"
    (finding,) = check_text(page, ".txt").wrong
    assert (finding.line, finding.suggestion) == (2, "k/p - (n-k)/(1-p)")
    assert verdicts(check_formula("sqrt(theta^(2*n)) * x**-1 = theta^n/x")) == ["holds"]


def test_the_row_that_disagrees_with_both_neighbours_is_blamed():
    rows = r"y &= (a + b)^2 - c \\ &= a^2 - 2ab + b^2 - c \\ &= a^2 + b^2 + 2ab - c".replace("\\\\", "\\\\\n")
    (finding,) = check_text(f"$${rows}$$").wrong
    assert (finding.line, finding.suggestion) == (2, "a^2 + 2ab + b^2 - c")


def test_a_right_row_is_not_edited_to_match_a_wrong_one():
    rows = "L &= \\prod_{k=1}^m e^{-(u_k - a)} \\\\\n &= e^{-\\sum_{k=1}^m (u_k - a)^2}"
    (finding,) = check_text(f"$${rows}$$").wrong
    assert not finding.suggestion and "(u_k - a)^2}" in finding.reason


def test_a_correction_keeps_the_authors_notation():
    region = r"\int_{x \in \mathcal{X}}"
    page = (
        rf"\newcommand{{\sq}}[1]{{#1^2}} $$y = {region} (f(x) + a)^2 dx = {region} (\sq{{f(x)}} - 2 a f(x) + a^2) dx$$"
    )
    (finding,) = check_text(page).wrong
    assert "within" not in str(finding.to_dict()) and rf"{region} (\sq{{f(x)}} + 2 a f(x)" in str(finding.reason)


def test_the_point_shown_gives_the_values_shown():
    (finding,) = check_text(
        "With $a = 2$ and $c = a + b$, $$y = (a + b) c = (a + b) c + c^2 - c^2 + 1 = c^2 + 2$$"
    ).wrong[-1:]
    a, b, c = (int(finding.counterexample[name]) for name in "abc")
    assert c == a + b and finding.witness.endswith(f"is {(a + b) * c + 1} and the right side is {c**2 + 2}")


def test_the_verbose_report_shows_the_symbols(capsys):
    main(["check", "-v", "-e", r"$$0 < p < 1$$ $$S = \sum_{i=1}^n x_i$$ $$y = S p$$"])
    shown = capsys.readouterr().out
    assert "x is a sequence of numbers" in shown and "p is a number, with 0 < p < 1" in shown


def versions(path):
    """The page as it is, and with its first slip."""
    source = path.read_text("utf-8")
    for text in (source, re.sub(r"⟦.*?¦(.*?)⟧", r"\1", source, count=1)):
        yield re.sub(r"⟦(.*?)¦.*?⟧", r"\1", text)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
@pytest.mark.parametrize("letters", [{"x": "z", "k": "c", "s": "y", r"\mu": r"\nu"}, {"k": "s", "s": "r", "a": "u"}])
def test_renaming_letters_changes_no_verdict(path, letters):
    def renamed(maths):
        return re.sub(r"\{[a-z]{4,}\*?\}|\\?[a-zA-Z]+", lambda word: letters.get(word[0], word[0]), maths[0])

    for page in versions(path):
        other = re.sub(r"(?s)\$\$.*?\$\$|\$.*?\$|\\\[.*?\\\]|\\begin\{(align|equation).*?\\end", renamed, page)
        assert verdicts(check_text(other, path.suffix)) == verdicts(check_text(page, path.suffix))


@pytest.mark.parametrize("path", PAGES[:2], ids=lambda path: path.name)
def test_a_true_row_changes_no_verdict(path):
    for page in versions(path):
        before = [(f.latex, f.verdict) for f in check_text(page).findings]
        for place in re.finditer(r"\$\$\n\n", page):
            longer = page[: place.end()] + "$$(v + w)^2 = v^2 + 2vw + w^2$$\n\n" + page[place.end() :]
            assert [(f.latex, f.verdict) for f in check_text(longer).findings if "vw" not in f.latex] == before


def test_a_long_document_is_shared_among_the_cores_and_has_no_overall_limit(tmp_path, monkeypatch):
    text = "".join(f"# Example {k}\n$$y = (a + {k})^2 = a^2 + {2 * k + (k == 7)} a + {k * k}$$\n" for k in range(1, 30))
    (path := tmp_path / "book.md").write_text(text)
    monkeypatch.setattr(checker, "LONG", 10)
    report = symest.check(path)
    assert report.findings == check_text(text).findings and [finding.line for finding in report.wrong] == [14]
