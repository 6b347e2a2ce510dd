"""Names for the sums over the sample in an expression: x̄ for a mean, and S_xy for a sum of products."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..algebra.matrices.expression import ONE, Expression, Factor, SampleSum, Span, Symbol, added, product, scalar, zero
from ..algebra.matrices.lemmas import complete_square
from ..algebra.matrices.operations import expand, inverse, rebuild, size, total
from ..algebra.matrices.writing import reciprocal, write
from ..density.squares import Gaussian, effects
from ..formula import tree as t
from ..formula.names import spelling
from ..formula.tree import Formula, Index, Name
from .workings import Workings

MAX_BESIDE = 3  # definitions in one display


@dataclass
class SumsOfProducts:
    """A sum keeps the name that it is first given."""

    workings: Workings
    new: dict[Name, str] = field(default_factory=dict)  # the names not yet displayed, each with its kind

    def named(self, expression: Expression, source: Gaussian, means: bool = False) -> Expression:
        """With `means`, each sum is written as a multiple of a mean; otherwise only the sum of a plain variable is."""

        def change(factor: Factor) -> Expression | None:
            return (
                self._sum(factor.core.body, factor.core.span, source, means)
                if isinstance(factor.core, SampleSum)
                else None
            )

        return rebuild(expression, change)

    def introduce(self) -> None:
        """Displays the definitions of the statistics that have been named since the last time."""
        for kind in dict.fromkeys(self.new.values()):
            names = [name for name in self.new if self.new[name] == kind]
            for start in range(0, len(names), MAX_BESIDE):
                group = names[start : start + MAX_BESIDE]
                self.workings.page.say("linear.statistics", kind=kind, count=len(group), more=start > 0)
                self.workings.display(*group)
        self.new = {}

    def _sum(self, body: Expression, span: Span, source: Gaussian, means: bool) -> Expression:
        whole, known = total(body, span), self.workings.sums
        if whole not in known:
            twin = known.get(total(body.T, span))
            known[whole] = twin.T if twin else self._new_sum(body, span, source, means)
        return known[whole]

    def _new_sum(self, body: Expression, span: Span, source: Gaussian, means: bool) -> Expression:
        """The part of the precision that varies over the sample is a weight, and the rest of the body is data."""
        precision = inverse(source.covariance).terms[0]
        weight = source.weight
        data = body.terms[0] * reciprocal(weight)
        factors = [factor for factor in data.word if factor not in precision.word]
        parts = [write(product(factor)) for factor in factors]
        parts += [write(scalar(base)) for base, power in data.scalars for _ in range(abs(power))]
        whole = total(body, span)
        if not parts:
            return self._define(whole, "weights", "Omega", "U")
        labels = [_label(part, source) for part in parts]
        label = ("" if all(len(text) == 1 for text in labels) else ",").join(labels)
        plain = parts[0] if len(parts) == 1 and all(power == 1 for _, power in data.scalars) else None
        if len(factors) == len(data.word) < 2 and (means or isinstance(plain, Index)):
            mass = self._sum(Expression((weight,)), span, source, False) if weight.scalars else size(span.count)
            name = _bar(plain, source) if isinstance(plain, Index) else f"m_{label}"
            return mass * self._define(inverse(mass) * whole, "weighted" if weight.scalars else "means", name)
        return self._define(whole, "products", *(f"{letter}_{label}" for letter in "STU"))

    def _define(self, expression: Expression, kind: str, *candidates: str) -> Expression:
        # A sum over one numbered class has that number for its subscript.
        chosen = (x.children()[0] for x in write(expression).walk() if getattr(x, "function", "") == "indicator")
        labels = dict.fromkeys(str(x.value) for event in chosen if isinstance(x := event.children()[-1], t.Number))
        numbered = [Name(text).labelled(",".join(labels)).text for text in candidates] if labels else candidates
        name = self.workings.name(expression, *numbered)
        self.new[name] = kind
        return self.workings.read(name)


def _members(formula: Formula) -> list[Index]:
    return [node for node in formula.walk() if isinstance(node, Index)]


def _lag(member: Index, source: Gaussian) -> str | None:
    """Where a sequence occurs at several times, how far back this member is."""
    times = dict.fromkeys(other.indices for other in _members(write(source.residual)) if other.base == member.base)
    return str(list(times).index(member.indices)) if len(times) > 1 and member.indices in times else None


def _label(part: Formula, source: Gaussian) -> str:
    """The letter of the data in this part of a sum."""
    member = next(iter(_members(part)), None)
    if member is None or not isinstance(member.base, Name):
        return "1"
    letters = spelling(member.base.text)
    return _lag(member, source) or letters.letter + letters.subscript


def _bar(member: Index, source: Gaussian) -> str:
    assert isinstance(member.base, Name)
    bar, lag = member.base.accented("bar"), _lag(member, source)
    return (bar if lag is None else bar.labelled(lag)).text


def coefficients(
    statistics: SumsOfProducts, gaussians: Sequence[Gaussian], unknowns: Sequence[Symbol], linear_terms: bool = True
) -> tuple[list[list[Expression]], list[Expression]]:
    """The blocks of Λ and of h, where the Gaussians' quadratic forms add up to θᵀΛθ - 2θᵀh and a constant."""
    names = frozenset().union(*(t.free_names(unknown.formula) for unknown in unknowns))

    def kept(half: Expression) -> Expression:
        return half if linear_terms else half.split(names)[0]

    blocks, column = [], []
    for row in unknowns:
        halves = [(complete_square(one.quadratic, row), one) for one in gaussians]
        slope = added(statistics.named(kept(expand(form.term + form.rest, names)), one) for form, one in halves)
        forms, rest = effects(slope, unknowns)
        lefts = {form.unknown: form.left for form in forms}
        blocks.append([lefts.get(other, zero((row.shape[0], other.shape[0]))) for other in unknowns])
        column.append(Expression((-rest).terms, row.shape))
    return blocks, column


def in_blocks(workings: Workings, blocks: Sequence[Sequence[Expression]]) -> Formula:
    rows = tuple(tuple(write(block) if block.terms else workings.zeros(block.shape) for block in row) for row in blocks)
    return t.Array(rows) if len(rows) > 1 else rows[0][0]


def stacked(workings: Workings, names: Sequence[Name]) -> tuple[Formula, Name]:
    """The length and the name of one vector that holds all of the unknowns."""
    sizes = [workings.symbol(name).shape[0] for name in names]
    if len(names) == 1:
        return sizes[0], names[0]
    ones = sizes.count(ONE)
    rows = t.add(*(size for size in sizes if size != ONE), *[ones] * bool(ones))
    whole = workings.free((rows, ONE), "theta", "phi", "psi", role="parameter")
    workings.page.say("linear.stack", names=tuple(names))
    workings.page.define(whole, t.Array(tuple((name,) for name in names)))
    return rows, whole
