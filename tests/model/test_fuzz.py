"""Any text and any file give a problem or a `SymestError`. Seeded; SYMEST_FUZZ multiplies the number of tries."""

import os
import re
from contextlib import suppress
from random import Random

from symest import SymestError
from symest.methods.opening import opening, title
from symest.model import read_model
from symest.narrate.page import Page

TRIES = int(os.environ.get("SYMEST_FUZZ", "1"))
MODELS = [
    "x ~ Bernoulli(theta); theta ~ Beta(a, b); x = [1, 0, 1]; derive mle, map",
    "X_1, ..., X_n iid ~ N(μ, σ²); known σ²; mean(X) = 2.5; n = 4",
    "y[i] = b[0] + b[1]*x[i] + eps[i]; eps ~ Laplace(0, s); x = [1, 2]; y = [2, 3]; 0 < s <= 2",
    "x[i] ~ Gamma(2, scale=s) for i in 1..m; y[j] ~ Poisson(s*t[j]) for j in 1..n; t > 0; tau = exp(-s)",
    "x ~ Discrete(0: p/2, 1: 1 - p, 2: p/2); p in [0, 1); sum(x) = 3; max(x) = 2; count(x = 1) = 1",
    "x ~ pmf(p^x*(1 - p)^(1 - x), x in {0, 1}); p ~ density(2*p, 0 < p < 1)",
    "x ~ Uniform(a - 1, sqrt(b)); a ~ Point(2); b ~ Jeffreys(); x = 1.5",
    "x[t] ~ Binomial(n, sigmoid(a*x[t-1])); n = 3; x = [1, 2, 0]",
    "f: function; g(u) = u^2; y[i] ~ Normal(f(x[i]) + g(a), sd=2)",
    "w: vector(2); y[i] ~ Normal(w'*x[i], v); w ~ MVN(0, t*I); x = [[1, 2], [3, 4]]; y = [1, 2]",
    "X: matrix(n, d); y ~ MVN(X*w, Sigma); Sigma = [[2, 1], [1, 2]]; known X; N = 1",
    "x ~ Categorical(p); p ~ Dirichlet([1, 2, 3]); x = [1, 3]",
    "c[n] ~ Bernoulli(p); x[n] ~ MVN(mu[c[n]], diag(v)); c = [0, 1]; x = [[1, 2], [2, 1]]; classify x = [1, 1]",
    "z[0] ~ N(m, P); z[t] ~ N(a*z[t-1], q); y[t] ~ N(z[t], r); latent z; y = [1, 2]",
]
PIECE = re.compile(r"\w+|\S")
ODD = r"inf pi e N I T 0 -1 1e9 0.5 [] [[1]] _ \ \\ $ # ! | .. \frac \bar ² ₁ é 가 ∞ \0"
ODD += " mean det inv x_i sigma2 != R Z Flat"
PIECES = sorted({*PIECE.findall(" ".join(MODELS)), *ODD.split(), "\n", "\0"})
STATEMENTS = [statement for model in MODELS for statement in model.split("; ")]
WORDS = [piece for piece in PIECES if piece[0].isalnum()]


def mutated(random):
    statements = random.choice(MODELS).split("; ")
    if random.random() < 0.3:
        statements.insert(random.randrange(len(statements)), random.choice(STATEMENTS))
    if random.random() < 0.2:
        statements.pop(random.randrange(len(statements)))
    pieces = re.findall(r"\w+|\.\.|<=|\S", "; ".join(statements))
    for _ in range(random.choice([0, 1, 1, 1, 2, 3])):
        k = random.randrange(len(pieces))
        if pieces[k][0].isalnum() and random.random() < 0.7:  # keeps to the grammar, and so gets further
            pieces[k] = random.choice(random.choice([WORDS, [piece for piece in pieces if piece[0].isalnum()]]))
        else:
            pieces[k : k + random.randrange(2)] = random.choices(PIECES, k=random.randrange(3)) or [" "]
    return re.sub(r"(?<=\d) \. (?=\d)", ".", " ".join(pieces))


def read(model, data=None):
    """Whether it is accepted."""
    with suppress(SymestError):
        problem = read_model(model, data)
        opening(Page(problem.context), problem)
        return bool(title(problem))
    return False


def test_models():
    random = Random(1)
    accepted = [read(mutated(random)) for _ in range(800 * TRIES)]
    assert 0.05 < sum(accepted) / len(accepted) < 0.6


def test_noise():
    random = Random(2)
    for _ in range(1500 * TRIES):
        read(random.choice(["", "x ~ N(mu, 1); "]) + "".join(random.choices([*PIECES, " "], k=random.randrange(9))))


def test_tables(tmp_path):
    random, path = Random(3), tmp_path / "data.csv"
    cells = ["x", "y", "X", "x1", "x2", "1", "2.5", "-3", "1,5", "1e3", "", " ", '"', '""', "NA", "total", "é", "1e999"]
    accepted = []
    for _ in range(300 * TRIES):
        separator, width = random.choice(",;\t |"), random.randint(1, 3)
        rows = [random.sample(cells[:5], width), *(random.choices(cells[5:9], k=width) for _ in range(3))]
        for _ in range(random.randrange(3)):
            random.choice(rows)[random.randrange(width) :] = random.choices(cells, k=random.randrange(3))
        text = "\n".join(map(separator.join, rows[random.randrange(2) :]))
        path.write_bytes(text.encode(random.choice(["utf-8", "utf-16", "cp1252"]))[: random.choice([None, None, -1])])
        accepted.append(read(random.choice(["x ~ N(m, 1)", "y[i] ~ N(a*x[i], 1)", "x ~ MVN(m, S)"]), path))
    assert any(accepted)
