"""The Cramér-Rao bound of each entry of each parameter, and with data the standard errors."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction

from ...algebra.matrices.expression import ONE, SCALAR, Expression, Term, added, scalar
from ...algebra.matrices.writing import write
from ...calculus.values import MAX_SHOWN, failing, reported, value_of
from ...calculus.workings import Workings, kind
from ...derivation import Result, sentence
from ...formula import tree as t
from ...formula import values as v
from ...formula.context import Variable
from ...formula.evaluate import Evaluator
from ...formula.functions import sqrt
from ...formula.matrices import as_matrix
from ...formula.numerals import rounded
from ...formula.tree import Formula, Name, Relation
from ...formula.values import Matrix, Undefined, Value
from ...model.problem import Problem


@dataclass(frozen=True)
class Bound:
    """`whole` bounds the variance of a number or the covariance of a vector, and `entry` the variance of one entry.
    For a matrix they are the same."""

    whole: Formula
    entry: Formula


@dataclass(frozen=True)
class Entries:
    """The letters for the row and the column of an entry."""

    row: Name
    column: Name

    @staticmethod
    def declared(workings: Workings) -> Entries:
        letters = []
        for _ in range(2):
            letters.append(workings.page.fresh("j", "k", "l", "r", "s"))
            workings.page.declare(Variable(letters[-1]))
        return Entries(*letters)

    def of_column(self, covariance: Expression) -> Bound:
        return Bound(write(covariance), write(_entry(covariance, self.row, self.row)))

    def of_matrix(self, factors: Iterable[tuple[Expression, Expression]]) -> Bound:
        entry = write(added(_entry(p, self.row, self.row) * _entry(q, self.column, self.column) for p, q in factors))
        return Bound(entry, entry)

    def of_symmetric(self, p: Expression, q: Expression) -> Bound:
        """An entry is the mean of itself and its mirror image, and P is a multiple of Q."""
        j, k = self.row, self.column
        halves = _entry(p, j, j) * _entry(q, k, k), _entry(p, j, k) * _entry(q, j, k)
        common = Expression((p.terms[0].coefficient * q.terms[0].coefficient,))
        parts = (
            write(Expression((Term(scalars=tuple(s for s in half.terms[0].scalars if isinstance(s[0], t.Index))),)))
            for half in halves
        )
        entry = write(common * scalar(t.add(*parts)) * Fraction(1, 2))
        return Bound(entry, entry)


def _entry_of(name: Name, rank: str, row: t.Operand, column: t.Operand) -> Formula:
    """An entry is a number, so its letter is not bold."""
    letter = Name(name.text)
    return name if rank == "scalar" else letter[row] if rank == "vector" else letter[row, column]


def _entry(matrix: Expression, row: Formula, column: Formula) -> Expression:
    """On the diagonal, if the matrix is a multiple of the identity."""
    if matrix.shape == SCALAR:
        return matrix

    def of(term: Term) -> Expression:
        body = write(Expression((Term(word=term.word),), matrix.shape))
        return scalar(t.Index(body if isinstance(body, Name) else t.Group(body), (row, column)) if term.word else ONE)

    return added(Expression((term.coefficient,)) * of(term) for term in matrix.terms)


@dataclass(frozen=True)
class Information:
    """`fisher` defines the information: a matrix, or else a quadratic form in a direction."""

    fisher: Relation
    bounds: Mapping[Name, Bound]
    entries: Entries
    is_matrix: bool


def report_information(
    workings: Workings, problem: Problem, information: Information, estimates: Mapping[str, Value] | None
) -> None:
    """`estimates` has the data, the statistics and the hats; None if the data have no single estimate."""
    page, entries = workings.page, information.entries
    conditions = page.context.assumptions[len(problem.constraints) :]
    page.section("result", sentence("page.result"))
    ranks = {name: kind(workings.symbol(name).shape) for name in information.bounds}
    variances = {
        name: t.Moment("Var", (_entry_of(name.accented("tilde"), rank, entries.row, entries.column),))
        for name, rank in ranks.items()
    }
    page.say("information.bound")
    page.cite("cramer-rao", *(t.chain(variances[name], ">=", b.entry) for name, b in information.bounds.items()))
    with page.scope(page.context.fix(estimates or problem.values)):
        value = value_of(page, information.fisher.sides[0], undefined=True) if information.is_matrix else None
        page.results["fisher"] = Result(
            "closed", information.fisher.sides[1], value=None if value is None else v.plain(value)
        )
        for name, bound in information.bounds.items():
            value = None if ranks[name] == "matrix" else value_of(page, bound.whole, undefined=True)
            value = _each_entry(workings, name, entries, bound) if ranks[name] == "matrix" else value
            rows, columns = workings.symbol(name).shape
            shown = None if value is None else reported(value, (rows, columns if ranks[name] == "matrix" else rows))
            page.results[f"crlb.{name.text}"] = Result("closed", bound.whole, value=shown, conditions=conditions)
        if estimates is None and failing(page, conditions):
            singular = Result("undecided", reason=sentence("information.singular"))
            page.results |= {f"crlb.{name.text}": singular for name in information.bounds}
            page.say("information.singular")
    if problem.has_data:
        _standard_errors(workings, information, estimates)


def _each_entry(workings: Workings, name: Name, entries: Entries, bound: Bound) -> Matrix | None:
    """None if the page's values do not fix them."""
    page = workings.page
    wholes = dict.fromkeys(
        node.base for node in bound.entry.walk() if isinstance(node, t.Index) and len(node.indices) == 2
    )
    names = {whole: Name(f"whole:{place}") for place, whole in enumerate(wholes)}
    entry = t.substitute(
        bound.entry,
        {
            n: t.Index(names[n.base], n.indices)
            for n in bound.entry.walk()
            if isinstance(n, t.Index) and n.base in names
        },
    )
    try:
        evaluator = Evaluator(page.context.fix({names[whole].text: as_matrix(page.value(whole)) for whole in wholes}))
        rows, columns = (range(1, v.integer(page.value(size)) + 1) for size in workings.symbol(name).shape)
        places = ([{entries.row.text: Fraction(j), entries.column.text: Fraction(k)} for k in columns] for j in rows)
        return Matrix.of([v.scalar(evaluator.value(entry, at)) for at in row] for row in places)
    except Undefined:
        return None


def _standard_errors(workings: Workings, information: Information, estimates: Mapping[str, Value] | None) -> None:
    page, rows = workings.page, []
    if estimates is None:
        reason = sentence("information.no_estimate")
        page.results |= {f"standard_error.{name.text}": Result("none", reason=reason) for name in information.bounds}
        page.say(reason.key)
        return
    hats = {name: name.accented("hat") for name in information.bounds}
    point = {text.removeprefix("hat:"): value for text, value in estimates.items() if text.startswith("hat:")}
    with page.scope(page.context.fix({**estimates, **point})):
        head = information.fisher.sides[0]
        if isinstance(head, Name) and information.is_matrix and (value := value_of(page, head)) is not None:
            page.fix({head.text: value})
        for name, bound in information.bounds.items():
            variances, unknown = _each_entry(workings, name, information.entries, bound), workings.symbol(name)
            value = variances and reported(variances.map(sqrt), unknown.shape)
            formula = t.call("sqrt", t.substitute(bound.entry, hats))
            page.results[f"standard_error.{name.text}"] = Result(
                page.results[f"mle.{name.text}"].status, formula, value=value
            )
            if variances and name.text in point:
                rows += _rows(name, kind(unknown.shape), unknown.symmetric, as_matrix(point[name.text]), variances)
    if 0 < len(rows) <= MAX_SHOWN:
        page.say("information.standard_errors")
        page.table(map(sentence, ("linear.parameter", "information.estimate", "information.standard_error")), rows)


def _rows(name: Name, rank: str, symmetric: bool, estimate: Matrix, variances: Matrix) -> list[tuple[Formula, ...]]:
    return [
        (_entry_of(name, rank, j + 1, k + 1), rounded(entry), rounded(sqrt(variances.rows[j][k])))
        for j, row in enumerate(estimate.rows)
        for k, entry in enumerate(row)
        if k >= j or not symmetric
    ]
