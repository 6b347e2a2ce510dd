"""The table of the matrix identities that a derivation has used. Each is judged, like any step."""

from __future__ import annotations

from ..algebra.scalars import DEFINITE
from ..derivation import sentence
from ..formula.context import Context, Variable, integers
from ..formula.tree import Derivative, Differential, Formula, Name, Relation, Transpose, call, equal
from .page import Page

# Letters for the table's own matrices and vectors, in order of preference.
MATRICES, VECTORS = "ABCUVGJKLMTZ", "uhagejkrs"


def _identities(A: Name, B: Name, U: Name, C: Name, u: Name, h: Name) -> dict[str, Relation]:
    """A and C are positive definite, B is square, and U has any number of columns."""
    dA, du = A.accented("d"), u.accented("d")

    def tr(body: Formula) -> Formula:
        return call("tr", body)

    def log_det(body: Formula) -> Formula:
        return call("log", call("det", body))

    form, centre, inner = Transpose(u) * A * u, A**-1 * h, Transpose(U) * A * U + C
    gain = A * U * inner**-1
    updated = (A**-1 + U * C**-1 * Transpose(U)) ** -1
    return {
        "inner_gradient": equal(Derivative(Transpose(u) * h, (u,), "nabla"), h),
        "quadratic_gradient": equal(Derivative(form, (u,), "nabla"), 2 * A * u),
        "quadratic_differential": equal(Differential(form), 2 * Transpose(u) * A * du),
        "cyclic": equal(tr(A * B), tr(B * A)),
        "square": equal(form - 2 * Transpose(u) * h, Transpose(u - centre) * A * (u - centre) - Transpose(h) * centre),
        "trace_trick": equal(form, tr(A * u * Transpose(u))),
        "inverse_determinant": equal(log_det(A**-1), -log_det(A)),
        "jacobi": equal(Differential(log_det(A)), tr(A**-1 * dA)),
        "trace_differential": equal(Differential(tr(A * B)), tr(B * dA)),
        "woodbury": equal(updated, A - gain * Transpose(U) * A),
        "push_through": equal(updated * U * C**-1, gain),
    }


def identities_used(page: Page) -> None:
    if not page.identities:
        return
    taken = {name.split(":")[-1].split("_")[0] for name in page.context.variables}
    A, B, U, C = [Name(letter, True) for letter in sorted(MATRICES, key=taken.__contains__)[:4]]
    u, h = [Name(letter, True) for letter in sorted(VECTORS, key=taken.__contains__)[:2]]
    d, k = Name("rows"), Name("columns")
    context = Context().declare(
        *(Variable(size, integers(1), "size") for size in (d, k)),
        *(Variable(A, shape=(d, d), structure=DEFINITE), Variable(C, shape=(k, k), structure=DEFINITE)),
        *(Variable(B, shape=(d, d)), Variable(U, shape=(d, k)), Variable(u, shape=(d,)), Variable(h, shape=(d,))),
    )
    identities, rows = _identities(A, B, U, C, u, h), []
    for key in page.identities:
        changes = [
            Variable(name, shape=(d,) if name.text.islower() else (d, d)) for name in _differentials(identities[key])
        ]
        with page.scope(context.declare(*changes)):
            condition = sentence(f"matrix.{key}_condition", A=A, B=B, C=C, h=h)
            rows.append((sentence(f"matrix.{key}"), page.checked(identities[key]), condition))
    page.section("identities", sentence("matrix.heading"), numbered=False)
    page.table(map(sentence, ("matrix.name", "matrix.identity", "matrix.condition")), rows)


def _differentials(relation: Relation) -> list[Name]:
    return [node for node in relation.walk() if isinstance(node, Name) and node.text.startswith("d:")]
