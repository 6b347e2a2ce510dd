"""What follows from the values that a page gives, and from a quantity given in terms of itself."""

from fractions import Fraction
from random import Random

import pytest

from symest.notes.check import check_text

from .steps import last

TEST = r"$P(D) = 0.02$, $P(T \mid D) = 0.95$, $P(T^c \mid D^c) = 0.9$. "
SPREADS = r"$Var(X) = 4$, $Var(Y) = 9$, $Cov(X, Y) = 3$. "
# The page, what stands for @ in the true step, and the slip.
PAIRS = [
    (TEST + r"$$P(T) = 0.95 \times 0.02 + @ \times 0.98$$", "0.1", "0.9"),
    (TEST + r"$$P(D \mid T) = @$$", "0.162", "0.95"),
    (r"$P(A) = 0.3$, $P(B) = 0.4$, $P(A \cap B) = 0.1$. $$P(A \mid B) = 0.1 / @$$", "0.4", "0.3"),
    (r"$P(A) = 0.3$. $$P(A^c) = @$$", "0.7", "0.6"),
    (SPREADS + r"$$Var(2X - Y) = @$$", "13", "19"),
    (SPREADS + r"$$Cov(X, X + Y) = @$$", "7", "5"),
    (r"$E[X] = 2$, $E[Y] = 3$, $E[XY] = 7$. $$Cov(X, Y) = @$$", "1", "2"),
    (r"$$E[T] = 1 + (1 - p) E[T] \Rightarrow E[T] = \frac{1}{@}$$", "p", "1 - p"),
    (r"$$Var(X) = \phi^2 Var(X) + \sigma^2 \Rightarrow Var(X) = \frac{\sigma^2}{1 @ \phi^2}$$", "-", "+"),
    (r"$$V(s) = r + \gamma V(s) \Rightarrow V(s) = \frac{r}{1 @ \gamma}$$", "-", "+"),
    (r"$$g'(z) = \frac{d}{dz} \frac{1}{1 + e^{-z}} = \frac{e^{-z}}{(1 + e^{-z})^2} = g(z) (1 @ g(z))$$", "-", "+"),
]
# These values leave the last one open, or belong to another problem.
OPEN = [
    r"$P(A) = 0.3$, $P(B) = 0.4$. $$P(A \cap B) = 0.12$$",
    r"$P(A) = 0.3$, $P(B) = 0.4$, $P(A \cap B) = 0.1$. Next, $P(A) = 0.5$, $P(B) = 0.2$ and $$P(A \mid B) = 0.4$$",
    r"$P(A) = 0.3$, $P(B) = 0.4$, $P(A \cap B) = 0.1$. Suppose that $$P(A \mid B) = 0.4$$",
    TEST + r"$$P(T) = 0.117$$ (b) Now let $P(D) = 0.1$. $$P(D \mid T) = 0.514$$",
    TEST + r"(b) Repeat with a prevalence of a tenth. $$P(T) = 0.185$$",
    r"$P(X = 0) = 0.2$. $$P(X = 1) = 0.3$$",
]


@pytest.mark.parametrize(("page", "true", "slip"), PAIRS)
def test_the_true_step_is_confirmed_and_the_slip_is_found(page, true, slip):
    assert last(page, true).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize("page", OPEN)
def test_nothing_is_made_of_values_that_do_not_settle_it(page):
    assert last(page).verdict == "given"


@pytest.mark.parametrize("seed", range(8))
def test_a_posterior_is_that_of_counting_in_a_table(seed):
    random = Random(seed)
    both, only_a, only_b, neither = (random.randint(1, 30) for _ in range(4))
    total = both + only_a + only_b + neither
    given = {
        "P(A)": Fraction(both + only_a, total),
        "P(B | A)": Fraction(both, both + only_a),
        "P(B | A^c)": Fraction(only_b, only_b + neither),
    }
    page = ", ".join(f"${name} = {value}$" for name, value in given.items()) + ". $$P(A | B^c) = @$$"
    assert last(page, f"{only_a}/{only_a + neither}").holds
    assert last(page, f"{only_a}/{only_a + neither + 1}").verdict == "wrong"


def test_a_step_that_puts_a_name_for_a_part_is_not_confirmed_by_itself():
    first, second = check_text(r"$$x c (a + b)^2 = x w$$ $$w - a^2 c = (2ab + b^2) c$$").findings
    assert first.verdict == "given"
    assert second.holds and "line 1" in second.reason
