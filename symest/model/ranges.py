"""The range of each name: what is declared, and what the families' own limits come to. The rest are constraints."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import sympy

from ..errors import ModelError, Place
from ..formula.context import POSITIVE, Context, Range, Variable, integers
from ..formula.from_sympy import Style, from_sympy
from ..formula.to_sympy import symbol, to_sympy
from ..formula.tree import (
    DOTS,
    Add,
    Array,
    Call,
    Div,
    Formula,
    Index,
    Listing,
    Mul,
    Name,
    Pow,
    Relation,
    Transpose,
    call,
    free_names,
    mul,
)
from ..formula.values import Undefined, Value
from .arithmetic import fill
from .inequalities import ZERO, Link, decide, factors, intersect, is_empty, is_scalar_product, isolate, links, sign_of
from .literals import extremes
from .spelling import quoted

MAX_DEGREE = 8  # of a rational inequality that is solved for its one name


def membership(relation: Relation) -> Range:
    """The range in `x in {0, 1}` or `x in {1, …, n}`."""
    assert isinstance(listing := relation.sides[1], Listing)
    if DOTS not in listing.items:
        return Range(values=listing.items)
    low, high = (None if end == DOTS else end for end in (listing.items[0], listing.items[-1]))
    return Range(low, high, low is not None, high is not None, integer=True)


def bare(formula: Formula) -> str | None:
    """The name in `θ`, `t[i]` or `θ[c[n]]`."""
    name = formula.base if isinstance(formula, Index) and all(map(free_names, formula.indices)) else formula
    return name.text if isinstance(name, Name) else None


class Ranges:
    """Gathers requirements, and narrows `variables` to meet them."""

    def __init__(self, variables: dict[str, Variable], values: Mapping[str, Value]) -> None:
        self.variables, self.values = variables, values
        self.pending: list[tuple[Link, Place, str]] = []
        self.context = Context(dict(variables))

    def narrow(self, text: str, range: Range, place: Place) -> None:
        old = self.variables[text].range
        new = intersect(old, range, self.context)
        if is_empty(new, self.context) or (old.values or range.values) and not new.values:
            wishes = " and ".join(quoted(r) for wish in (old, range) if (r := wish.relation(Name(text))))
            raise ModelError(f"no value of `{text}` meets {wishes}", place)
        self.change(text, range=new)

    def change(self, text: str, **fields: object) -> None:
        self.variables[text] = replace(self.variables[text], **fields)  # type: ignore[arg-type]
        self.context = Context(dict(self.variables))

    def require(self, relation: Relation, place: Place, source: str = "the model", rule: Formula | None = None) -> None:
        """`source` is who asks, and `rule` what it asks in general, for the message should it be impossible."""
        wish = f"{source} needs {quoted(rule or relation)}" + f", here {quoted(relation)}" * (
            rule not in (None, relation)
        )
        if relation.signs != ("in",):
            self.pending += [(link, place, wish) for link in links(relation)]
        elif text := bare(relation.sides[0]):
            self.narrow(text, membership(relation), place)
        else:
            raise ModelError(f"only a name can be `in` a set, not {quoted(relation.sides[0])}", place)

    def require_positive_definite(self, matrix: Formula, place: Place) -> None:
        source = "a covariance"
        match matrix:
            case Name() | Index() if text := bare(matrix):
                self.change(text, structure="positive definite")
            case Pow(base, _):
                self.require_positive_definite(base, place)
            case Call("diag", (entries,)):
                for entry in entries.children() if isinstance(entries, Array) else (entries,):
                    self.require(Link(entry, ">", ZERO).relation, place, source)
            case Add(terms):
                for term in terms:
                    self.require_positive_definite(term, place)
            case Array(rows):
                corners = [Array(tuple(row[:k] for row in rows[:k])) for k in range(3, len(rows) + 1)]
                minors = [row[k] for k, row in enumerate(rows)] + [call("det", corner) for corner in corners]
                minors += [rows[0][0] * rows[1][1] - rows[0][1] ** 2] if len(rows) > 1 else []
                if rows != tuple(zip(*rows)):
                    raise ModelError(f"the covariance {quoted(matrix)} is not symmetric", place)
                for minor in minors:
                    self.require(Link(minor, ">", ZERO).relation, place, source)
            case Mul() | Div():
                parts = [factor for factor, _ in factors(matrix)]
                arrays = [part for part in parts if not is_scalar_product(part, self.context)]
                if len(arrays) == 1 or len(arrays) == 3 and _are_transposes(arrays[0], arrays[2]):
                    self.require_positive_definite(arrays[len(arrays) // 2], place)
                    self.require(
                        Link(mul(*(part for part in parts if part not in arrays)), ">", ZERO).relation, place, source
                    )

    def settle(self) -> None:
        """What one requirement settles may let another be solved, so go round until nothing changes."""
        for attempt in (self._each_value, self._isolated, self._conventional, self._isolated, self._rational):
            before = None
            while self.pending and before != self.variables:
                before = dict(self.variables)
                self.pending = [(rest, *why) for link, *why in self.pending for rest in attempt(link, *why)]  # type: ignore[misc,arg-type]
        undecided = []
        for link, place, wish in self.pending:
            if (verdict := decide(link, self.context)) is False:
                raise ModelError(f"{wish}, which cannot hold", place)
            undecided += [] if verdict else [(link, place, wish)]
        self.pending = undecided

    @property
    def constraints(self) -> tuple[Relation, ...]:
        return tuple(dict.fromkeys(link.relation for link, _, _ in self.pending))

    def _having(self, link: Link, *roles: str) -> list[str]:
        return sorted(text for text in free_names(link.relation) if self.variables[text].role in roles)

    def _each_value(self, link: Link, place: Place, wish: str) -> list[Link]:
        """What is asked of z_n q, for a hidden z_n that is 0 or 1, is asked of 0 and of q."""
        for node in link.relation.walk():
            variable = self.variables.get(text) if isinstance(node, Index) and (text := bare(node)) else None
            if not variable or variable.role != "latent" or not self._having(link, "parameter"):
                continue
            values = variable.range.formulas if variable.range.values or variable.range == integers(0, 1) else ()
            chooses = any(node in part.indices for part in link.relation.walk() if isinstance(part, Index))
            if values and not chooses:
                return [Link(fill(link.left, {node: x}), link.sign, fill(link.right, {node: x})) for x in values]
        return [link]

    def _isolated(self, link: Link, place: Place, wish: str) -> list[Link]:
        unknowns = (
            self._having(link, "parameter") or self._having(link, "covariate") or self._having(link, "known", "size")
        )
        rest = []
        for found in isolate(link, unknowns, self.context):
            text = bare(found.left)
            fixed = all(self.variables[name].role in ("known", "size") for name in free_names(found.right))
            if (
                text in unknowns
                and text
                and fixed
                and found.sign != "!="
                and not set(unknowns) & free_names(found.right)
            ):
                self.narrow(text, found.range(), place)
            else:
                rest.append(found)
        # As it was written, unless solving has gained something.
        return [link] if len(rest) == 1 and link.right == ZERO != rest[0].right else rest

    def _conventional(self, link: Link, place: Place, wish: str) -> list[Link]:
        """In a product that must be positive, such as a rate times an exposure, each given factor is taken to be."""
        if link.right == ZERO and ">" in link.sign and is_scalar_product(link.left, self.context):
            given = [text for factor, _ in factors(link.left) if (text := bare(factor))]
            given = [text for text in given if self.variables[text].role in ("known", "covariate")]
            for text in given:
                least, most = extremes(self.values[text]) if text in self.values else (1, 1)
                # No value of the other factors suits both signs, so the negative entries are what is wrong.
                mixed = least < 0 < most and len(given) == 1 and len(self._having(link, "covariate")) == 1
                if (least >= 0 or mixed) and not sign_of(self.variables[text].name, self.context).nonpositive:
                    self.narrow(text, replace(POSITIVE, low_closed=least == 0), place)
        return [link]

    def _rational(self, link: Link, place: Place, wish: str) -> list[Link]:
        """Solves, together, the rational inequalities in one name, such as 0 <= θ/(1 + θ) <= 1."""
        names = free_names(link.relation)
        variable = self.variables[min(names)] if len(names) == 1 else None
        if not variable or variable.role != "parameter" or variable.shape or variable.range.values or link.sign == "!=":
            return [link]
        ends = variable.range.relation(variable.name)
        together = [
            link,
            *(links(ends) if ends else []),
            *(other for other, _, _ in self.pending if free_names(other.relation) == names),
        ]
        plain = Context()
        unknown = symbol(variable.name, plain)
        try:
            differences = [(to_sympy(left - right, plain), kind) for left, kind, right in together]
        except Undefined:
            return [link]
        if not all(_is_small_rational(difference, unknown) for difference, _ in differences):
            return [link]
        solved = sympy.solvers.inequalities.reduce_rational_inequalities(
            [[sympy.Rel(difference, 0, kind) for difference, kind in differences]], unknown, relational=False
        )
        if solved is sympy.S.EmptySet:
            raise ModelError(f"{wish}, which cannot hold", place)
        if not isinstance(solved, sympy.Interval) or solved.has(sympy.CRootOf):
            return [link]
        low, high = (from_sympy(end, Style(plain)) if end.is_finite else None for end in (solved.start, solved.end))
        self.narrow(variable.name.text, Range(low, high, not solved.left_open, not solved.right_open), place)
        return []


def _are_transposes(left: Formula, right: Formula) -> bool:
    return Transpose(left) == right or left == Transpose(right)


def _is_small_rational(expression: sympy.Expr, unknown: sympy.Symbol) -> bool:
    if expression.free_symbols != {unknown} or not expression.is_rational_function(unknown):
        return False
    if sum(abs(power.exp) for power in expression.atoms(sympy.Pow)) > 2 * MAX_DEGREE:
        return False
    parts = [sympy.Poly(part, unknown) for part in expression.as_numer_denom()]
    return all(part.degree() <= MAX_DEGREE and part.domain.is_Numerical and part.domain.is_Exact for part in parts)
