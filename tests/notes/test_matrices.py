"""Matrices: their order and transposes, and what the words call them."""

import pytest

from .steps import last

NORMAL = r"$$X^T X \hat\beta = X^T y \Rightarrow \hat\beta = "
SQUARES = r"$$S = (y - X\beta)^T (y - X\beta)$$ $$\frac{\partial S}{\partial\beta} = "
# The page, what stands for @ in the true step, and the slip.
WRONG = [
    (NORMAL + r"(X^T X)@ X^T y$$", "^{-1}", ""),
    (NORMAL + r"(X^T X)^{-1} X@ y$$", "^T", ""),
    (NORMAL + r"(@)^{-1} X^T y$$", "X^T X", "X X^T"),
    (SQUARES + r"-2 X@ y + 2 X^T X \beta$$", "^T", ""),
    (SQUARES + r"-2 X^T y + 2 @ \beta$$", "X^T X", "X X^T"),
    (r"$$K S = P H^T \Rightarrow K = @$$", "P H^T S^{-1}", "S^{-1} P H^T"),
    (r"$$M = (A B C)^T = @$$", "C^T B^T A^T", "A^T B^T C^T"),
    (r"$$v = \frac1N \sum_i (u^T x_i)^2 = \frac1N \sum_i u^T @ u$$", "x_i x_i^T", "x_i^T x_i"),
    (r"$$q = (x-m)^T S^{-1} (x-m) = \operatorname{tr}(S^{-1} @)$$", "(x-m)(x-m)^T", "(x-m)^T(x-m)"),
    (r"By the symmetry of $W$, $$V = s (X'WX)^{-1} X'WX (X'WX)^{-1} = s (X'WX)@$$", "^{-1}", ""),
    (r"$P$ is a symmetric idempotent matrix. Then $$S = (I-P)^T (I-P) = I @ P$$", "-", "+"),
    (r"$U$ is an orthogonal matrix. Then $$r = \|U x\|^2 = @ x^T x$$", "", "2"),
    (r"Take the SVD $X = U D V^T$. Then $$G = X^T X = V D@ V^T$$", "^2", ""),
    (
        r"Here $\mathbf{S}$ is diagonal with entries $p_i (1-p_i)$."
        r" $$H = \sum_{i=1}^n p_i (1-p_i) \mathbf{x}_i \mathbf{x}_i^T = @ \mathbf{X}^T \mathbf{S} \mathbf{X}$$",
        "",
        "-",
    ),
]
# The step holds after the first words, and not after the second.
SAID = [
    (r"@ $$z = (D B)^T = B^T D$$", r"$D$ is diagonal.", r"If $D$ is diagonal, this is easy."),
    (r"@ $$z = (D B)^T = B^T D$$", r"$D$ is diagonal.", r"$D$ is block diagonal."),
    (r"@ $$z = (D B)^T = B^T D$$", r"$C$ and $D$ are diagonal.", r"$D$ is diagonal. Now $D$ is a general matrix."),
    (r"Take the @ matrix $S$. $$z = (S B)^T = B^T S$$", "covariance", "cross-covariance"),
    (r"@ $$z = P^T P x = P x$$", r"$P$ is a projection matrix.", r"$P$ is an oblique projection matrix."),
    (r"$E$ is orthogonal@. $$z = x^T E^T E x = x^T x$$", "", r" to $X$"),
    (r"$U$ @. $$z = x^T U U^T x = x^T x$$", "is orthogonal", "has orthonormal columns"),
    (r"Take the @ SVD $X = U D V^T$. $$z = x^T V V^T x = x^T x$$", "", "truncated"),
    (r"@ $$z = (A B)^T = B^T A$$", r"$A$ is diagonal.", r"$A$ is diagonalisable."),
    (r"@ $$z = (A B)^T = B^T A$$", r"$A$ is diagonal.", r"The Gram matrix of $A$ is diagonal."),
    (r"$P$ is an orthogonal @ matrix. $$z = x^T P^T P x = x^T x$$", "", "projection"),
    (r"The columns of $X$ are @. $$z = b^T X^T X b = b^T b$$", "orthonormal", "orthogonal"),
    (r"@ $$z = \sum_j A_{kj} x_j + \sum_i A_{ik} x_i = 2 \sum_j A_{kj} x_j$$", r"$A$ is symmetric.", ""),
    (r"$$A = P D P^{-1}$$ $$z = A^2 = @$$", r"P D^2 P^{-1}", r"P^{-1} D^2 P"),
    (r"@ is assumed symmetric. $$\nabla_x x^T A x = 2 A x$$", "$A$", "Of our matrices, none"),
]


@pytest.mark.parametrize(("page", "true", "slip"), WRONG)
def test_a_slip_among_matrices_is_wrong(page, true, slip):
    assert last(page, true).holds
    assert last(page, slip).verdict == "wrong"


@pytest.mark.parametrize(("page", "enough", "less"), SAID)
def test_a_matrix_has_only_the_structure_that_the_words_give_it(page, enough, less):
    assert last(page, enough).holds
    assert not last(page, less).holds


def test_what_holds_only_for_numbers_is_suspect_between_matrices():
    step = last(r"$$M = (\mathbf{A} + \mathbf{B})^2 = \mathbf{A}^2 + 2 \mathbf{A} \mathbf{B} + \mathbf{B}^2$$")
    assert step.suspect
    assert step.reason == "it fails as written, and holds only if its matrices are numbers"


def test_a_scaled_identity_is_no_letter():
    assert last(r"$$z = (K - \lambda I) K^{-1} y = y - \lambda K^{-1} y$$").holds
