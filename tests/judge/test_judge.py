from contextlib import suppress
from fractions import Fraction
from random import Random

import pytest

from symest.formula import tree as t
from symest.formula.context import POSITIVE, Context, Range, Variable, integers
from symest.formula.evaluate import evaluate
from symest.formula.tree import Name, call, chain, equal, number
from symest.formula.values import Undefined
from symest.judge import judge
from symest.judge.claims import Comparison, Consequence, Maximiser, Rescaling
from symest.judge.polynomials import Unreduced
from symest.judge.proof import proves
from symest.judge.reduction import Reduction
from symest.kernel.facts import Refuted, Undecided
from symest.narrate.page import Page

theta, N, S, x, y, n, m, a, b, mu, ell, d, k = map(
    Name, ["theta", "N", "S", "x", "y", "n", "m", "a", "b", "mu", "ell", "d", "k"]
)
Sigma, W, H, mean = Name("Sigma"), Name("W"), Name("H"), Name("bar:y")
ZERO, ONE = number(0), number(1)


def total(body, index=n, operator="sum"):
    return t.Fold(operator, body, index, ONE, N)


def log(argument):
    return call("log", argument)


def bell(deviation, variance):
    return call("exp", -(deviation**2) / (2 * variance))


def over_line(body):
    return t.Integral(body, mu, -t.INFINITY, t.INFINITY)


CONTEXT = (
    Context()
    .declare(
        Variable(theta, Range(ZERO, ONE), "parameter"),
        Variable(N, integers(1), "size"),
        Variable(x, integers(0, 1), "observed", length=(N,)),
        Variable(y, role="observed", length=(N,)),
        *(Variable(name, POSITIVE) for name in (a, b)),
        *(Variable(name, integers(1), "size") for name in (d, k)),
        *(Variable(name, shape=(d, d), structure="positive definite") for name in (Sigma, W)),
        Variable(H, shape=(k, d)),
    )
    .define(S, total(x[n]))
    .define(mean, total(y[n]) / N)
    .define(ell(theta), S * log(theta) + (N - S) * log(1 - theta))
    .assume(chain(0, "<", S, "<", N))
)
SCORE = S / theta - (N - S) / (1 - theta)
IDENTITIES = [
    (total(theta ** x[n] * (1 - theta) ** (1 - x[n]), operator="prod"), theta**S * (1 - theta) ** (N - S), "proved"),
    (t.Derivative(ell, (theta,)), SCORE, "proved"),
    (t.Derivative(ell, (theta, theta)), -(S / theta**2) - (N - S) / (1 - theta) ** 2, "proved"),
    (total((y[n] - mu) ** 2), total((y[m] - mean) ** 2, m) + N * (mean - mu) ** 2, "proved"),
    (log(1 / call("sqrt", 2 * t.PI * a)), -(log(2 * t.PI) / 2) - log(a) / 2, "proved"),
    (call("beta", a + 1, b) / call("beta", a, b), a / (a + b), "proved"),
    (t.Integral(theta**3 * (1 - theta), theta, ZERO, ONE), ONE / 20, "proved"),
    (t.Integral(mu ** (a - 1) * call("exp", -b * mu), mu, ZERO, t.INFINITY), call("gamma", a) / b**a, "proved"),
    (t.Integral(theta ** (a - 1) * (1 - theta) ** b, theta, ZERO, ONE), call("beta", a, b + 1), "proved"),
    (over_line(mu**2 * bell(mu - m, a)), call("sqrt", 2 * t.PI * a) * (a + m**2), "proved"),
    (over_line(bell(mu - m, a) * bell(mu, b)), call("sqrt", 2 * t.PI * a * b / (a + b)) * bell(m, a + b), "proved"),
    (t.Integral(1 / (a + mu**2), mu, ZERO, t.INFINITY), t.PI / (2 * call("sqrt", a)), "sampled"),
    (t.Derivative(call("tr", Sigma**-1 * W), (Sigma,)), -(Sigma**-1 * W * Sigma**-1), "sampled"),
    (call("det", t.Identity() + H * t.Transpose(H)), call("det", t.Identity() + t.Transpose(H) * H), "sampled"),
]


def corruptions(formula):
    """The formula with one sign, factor or exponent changed."""
    yield -formula
    yield 2 * formula
    for node in formula.walk():
        if isinstance(node, t.Neg):
            yield t.substitute(formula, {node: node.body})
        if isinstance(node, t.Pow):
            yield t.substitute(formula, {node: node.base ** (node.exponent + 1)})


@pytest.mark.parametrize(("left", "right", "kind"), IDENTITIES)
def test_identities_hold_and_their_corruptions_do_not(left, right, kind):
    assert judge(Comparison(left, "=", right), CONTEXT).kind == kind
    for corrupted in corruptions(right):
        claim = Comparison(left, "=", corrupted)
        assert judge(claim, CONTEXT).kind == "wrong"
        assert not proves(claim, CONTEXT)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        (Comparison(t.Derivative(ell, (theta, theta)), "<", ZERO), True),
        (Comparison(SCORE, "<", ZERO), False),
        (Comparison(a, "<", number(10)), False),
        (Comparison(log(a), "<=", a - 1), True),
        (Comparison(a * theta**S, "propto", theta**S, (theta,)), True),
        (Comparison(a + theta**S, "propto", theta**S, (theta,)), False),
        (Comparison(log(a * theta), "=", log(theta) + t.CONST, (theta,)), True),
        (Comparison(log(a * theta), "=", log(theta) + t.CONST, (a,)), False),
        (Comparison(number(2) / 3, "approx", t.decimal(Fraction("0.667"), 3)), True),
        (Comparison(number(2) / 3, "approx", t.decimal(Fraction("0.669"), 3)), False),
        (Comparison(Sigma * W, "=", W * Sigma), False),
        (Comparison(call("sqrt", mu**2), "=", mu), False),
        (Comparison(call("exp", -5000 * ONE), "=", 2 * call("exp", -5000 * ONE)), False),
        (Rescaling(equal(SCORE, 0), equal(S * (1 - theta), (N - S) * theta), theta * (1 - theta)), True),
        (Rescaling(equal(SCORE, 0), equal(S * (1 - theta), N * theta), theta * (1 - theta)), False),
        (Rescaling(equal(SCORE, 0), equal(0, 0), ZERO), False),
        (Consequence(equal(SCORE, 0), equal(theta, S / N), theta), True),
        (Consequence(equal(theta, S / (N + 1)), equal(SCORE, 0), theta), False),
        (Consequence(equal(mu**2, a), equal(mu, call("sqrt", a)), mu), False),
        (Maximiser(ell(theta), {theta: S / N}), True),
        (Maximiser(ell(theta), {theta: S / (N + 1)}), False),
    ],
)
def test_each_kind_of_claim(claim, holds):
    verdict = judge(claim, CONTEXT)
    assert verdict.holds if holds else verdict.kind == "wrong"


def test_a_counterexample_is_small_and_true():
    verdict = judge(Comparison((a + b) ** 2, "=", a**2 + b**2), CONTEXT)
    p, q = verdict.counterexample["a"], verdict.counterexample["b"]
    assert {p, q} <= {1, 2, 3}
    assert verdict.sides == ((p + q) ** 2, p**2 + q**2)


@pytest.mark.parametrize("left", [Name("g")(a), H + Sigma, log(-a), t.Fold("sum", n, n, ONE, number(10**9))])
def test_what_cannot_be_evaluated_is_unchecked(left):
    verdict = judge(Comparison(left, "=", ONE), CONTEXT)
    assert verdict.kind == "unchecked"
    assert verdict.reason


@pytest.mark.parametrize("point", [0, 1])
@pytest.mark.parametrize(
    ("function", "slopes"),
    [
        (lambda u: call("cos", u), [0, -1, 0, 1]),
        (lambda u: call("exp", u**2 / 2), [0, 1, 0, 3]),
        (lambda u: call("exp", 2 * u), [2, 4, 8, 16]),
    ],
)
def test_higher_derivatives_are_right_at_zero_as_elsewhere(function, slopes, point):
    for order, slope in enumerate(slopes, 1):
        there = t.At(t.Derivative(function(mu - point), (mu,) * order), mu, number(point))
        true, false = (judge(Comparison(there, "=", number(x)), Context()).kind for x in (slope, int(not slope)))
        assert (true, false) == (("sampled", "wrong") if order < 4 else ("unchecked", "unchecked"))


def test_the_page_never_shows_a_step_that_does_not_hold():
    page = Page(CONTEXT)
    with pytest.raises(Refuted):
        page.show(equal(t.Derivative(ell, (theta,)), -SCORE))
    with pytest.raises(Undecided):
        page.show(equal(Name("g")(a), 1))
    assert page.sections() == ()


def random_formula(random, depth, leaves):
    if depth == 0:
        return random.choice(leaves)
    p, q = (random_formula(random, random.randrange(depth), leaves) for _ in range(2))
    inner = random_formula(random, depth - 1, [*leaves, y[n], y[n]])
    return random.choice(
        [
            *(p + q, p - q, p * q, p / q, -p, p**2, p**-1, p**N, p**mu, total(inner), total(inner, operator="prod")),
            *(call(function, p) for function in ("log", "exp", "sqrt", "abs", "gamma")),
            t.Derivative(p, (mu,)),
        ]
    )


def test_the_normal_form_proves_nothing_that_sampling_refutes():
    """Laws that hold only for some signs are where an exact reduction would go wrong."""
    random, proved = Random(1), 0
    for _ in range(150):
        p, q = (random_formula(random, random.randrange(3), [a, mu, theta, mean, ONE, number(2)]) for _ in range(2))
        for left, right in [
            (call("sqrt", p**2), p),
            (call("exp", log(p**2) / 2), p),
            ((p * q) ** N, p**N * q**N),
            ((p**2) ** (N / 2), p**N),
            (log(p * q), log(p) + log(q)),
            (total(p * y[n]), p * N * mean),
            (t.Derivative(p * q, (mu,)), t.Derivative(p, (mu,)) * q),
            ((p + q) / (p * q), 1 / p + 1 / q),
            (p, q),
        ]:
            if proves(claim := Comparison(left, "=", right), CONTEXT):
                proved += 1
                assert judge(claim, CONTEXT, quick=True).kind != "wrong", claim
    assert proved > 400


def test_the_signs_that_are_proved_hold_on_a_grid_with_its_boundary():
    """Sampling would not see a strict sign that fails only where a condition is met exactly."""
    p, q, r = map(Name, "pqr")
    ranges = Variable(p, Range(ZERO, low_closed=True)), Variable(q, Range(ZERO, number(2), False, True))
    grid = [{"p": i, "q": j, "r": h} for i in (0, 0.5, 1, 3) for j in (0.5, 1, 2) for h in (-2, -1, 0, 0.5, 1, 3)]
    random, proved = Random(2), dict.fromkeys((">", ">=", "<", "<="), 0)

    def linear():
        return t.add(*(random.choice((1, 1, -1, 2)) * term for term in random.sample([p, q, r, ONE], 2)))

    for _ in range(120):
        u, w = linear(), linear()
        conditions = [chain(each, random.choice(list(proved)), 0) for each in (u, w)]
        context = Context().declare(*ranges).assume(*conditions)
        allowed = [at for at in grid if all(evaluate(call("indicator", each), context, at) for each in conditions)]
        for formula in (u * w, u / w, u + w, u / q + w / q, u**2, u**3 / w**2, u + p, call("min", u, q), linear()):
            for sign in (sign for sign in proved if proves(Comparison(formula, sign, ZERO), context)):
                proved[sign] += 1
                for at in allowed:
                    with suppress(Undefined):
                        assert evaluate(call("indicator", chain(formula, sign, 0)), context, at), (formula, conditions)
    assert min(proved.values()) > 100


@pytest.mark.parametrize("low", [ZERO, -t.INFINITY])
def test_an_integral_is_not_taken_for_a_standard_one_that_it_resembles(low):
    for body in (
        call("exp", -mu - mu**4),
        bell(mu, a) / (1 + mu**2),
        call("abs", mu) * bell(mu, a),
        log(mu**2) * bell(mu, a),
    ):
        with pytest.raises(Unreduced):
            Reduction(CONTEXT, True).of(t.Integral(body, mu, low, t.INFINITY), {})


def test_points_are_found_where_many_conditions_must_hold_at_once():
    names = [Name(f"p_{k}") for k in range(6)]
    context = Context().declare(*(Variable(name, Range(number(0), ONE)) for name in names))
    context = context.assume(*(t.chain(4 * name, "<", 1) for name in names))
    assert judge(Comparison(t.add(*names), "<", number(3) / 2), context).kind == "sampled"
    assert judge(Comparison(t.add(*names), "<", number(1) / 2), context).kind == "wrong"


def test_a_condition_on_the_previous_observation_starts_at_the_second():
    context = CONTEXT.declare(Variable(n, integers(1, N), "index")).assume(t.chain(y[n - 1], ">", 0))
    earlier = t.Fold("sum", y[n - 1], n, number(2), N)
    assert judge(Comparison(earlier, ">=", number(0)), context).kind == "sampled"


@pytest.mark.parametrize("bound", [a, b, a * b, a + b, a / b])
def test_sides_that_differ_only_on_a_small_piece_are_told_apart(bound):
    above = call("indicator", chain(bound, ">=", total(y[n] ** 2, operator="max")))
    assert judge(Comparison(above, "=", 3 * above), CONTEXT).kind == "wrong"


def test_a_value_that_has_mass_of_its_own_is_tried():
    claim = Comparison(total(call("indicator", equal(x[n], 0))), "=", ZERO)
    censored = Variable(x, Range(ZERO, low_closed=True), "observed", length=(N,), atoms=(ZERO,))
    assert judge(claim, Context().declare(Variable(N, integers(1), "size"), censored)).kind == "wrong"


def test_a_verdict_is_recalled_only_where_the_names_mean_the_same():
    claim, positive = Comparison(S, ">", ZERO), Context().declare(Variable(a, POSITIVE), Variable(b)).define(S, a)
    others = [
        positive.declare(Variable(a)),
        positive.define(S, b),
        positive.declare(Variable(a)).define(a, b),
        positive.free("S"),
    ]
    for other in [*others, positive.fix({"a": Fraction(-1)})]:
        assert judge(claim, positive).holds and judge(claim, other).kind == "wrong"
    assert judge(claim, others[1].assume(chain(b, ">", 1))).holds and not judge(claim, others[1]).holds


def test_a_verdict_is_recalled_only_where_the_arguments_go_to_the_same_places():
    f, c = Name("f"), Name("c")
    claim = Comparison(f(a, b), "=", a)
    assert judge(claim, Context().define(f(c, b), c)).holds
    assert judge(claim, Context().define(f(a, c), c)).kind == "wrong"
