"""The way to SymPy and back for a number that is written with vectors and matrices, such as (x - μ)ᵀ(x - μ)/v."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from sympy import Expr

from ..formula import tree as t
from ..formula.context import REALS, Context, Range, Variable
from ..formula.evaluate import Evaluator
from ..formula.from_sympy import Style, from_sympy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Formula, Name, Relation
from ..formula.values import Undefined, Unevaluable
from ..rules import NoMatch
from .matrices.expression import SCALAR, Expression, Factor, Term
from .matrices.reading import read
from .matrices.writing import write
from .rewriting import shortest
from .signs import Sign, holds, sign

NOT_NEGATIVE = Range(t.number(0), low_closed=True)


class Scalars:
    """Each product of arrays that is a number goes to SymPy as one symbol, with the indices on which it depends."""

    def __init__(self, context: Context, typical_sign: Callable[[Formula], int] = lambda formula: 0) -> None:
        self.context, self._typical_sign = context, typical_sign
        self._meanings: dict[Formula, Formula] = {}

    def sympy(self, formula: Formula) -> Expr:
        masked = self._masked(formula)
        return to_sympy(masked, self.context)

    def write(self, expression: Expr) -> Formula:
        style = Style(self.context, lambda formula: self._typical_sign(self._unmasked(formula)))
        return self._unmasked(from_sympy(expression, style))

    def simplified(self, formula: Formula) -> Formula:
        return self.write(shortest(self.sympy(self.weighted(formula))))

    def sign(self, expression: Expr) -> Sign:
        return sign(expression, self.context)

    def holds(self, relation: Relation) -> bool | None:
        """True or False where that is proved."""
        if not t.free_names(relation) and has_arrays(relation, self.context):
            with suppress(Undefined):
                return Evaluator(Context()).holds(relation, {})
        with suppress(NoMatch, Unevaluable):
            masked = relation.map(self._masked)
            return holds(masked, self.context)
        return None

    def weighted(self, formula: Formula, *varying: Name) -> Formula:
        """With a plain weight for each indicator that is free of these names, which SymPy would turn into cases."""
        found = (node for node in formula.walk() if getattr(node, "function", "") == "indicator")
        fixed = [node for node in found if t.free_names(node).isdisjoint(name.text for name in varying)]
        return t.substitute(formula, {node: self._mask(node, NOT_NEGATIVE) for node in fixed})

    def hides(self, name: Name) -> bool:
        """Whether the name stands inside something that SymPy has been given as one symbol."""
        return any(name.text in t.free_names(meaning) for meaning in self._meanings.values())

    def _unmasked(self, formula: Formula) -> Formula:
        return t.substitute(formula, self._meanings)

    def _masked(self, node: Formula) -> Formula:
        if self._is_membership(node):
            return self._mask(node, NOT_NEGATIVE)
        if not has_arrays(node, self.context):
            return node.map(self._masked) if any(map(self._is_membership, node.walk())) else node
        if isinstance(node, t.Call) and node.function == "log" and getattr(node.arguments[0], "function", "") == "det":
            return t.add(*map(self._term, read(node, self.context, hold=True).terms))
        if isinstance(node, t.Relation) or all(self._is_number(child) for child in node.children()):
            return node.map(self._masked)
        if isinstance(node, t.Mul) or getattr(node, "function", "") == "tr":
            return t.add(*map(self._term, read(node, self.context, hold=True).terms))
        return self._mask(node, NOT_NEGATIVE if getattr(node, "function", "") == "norm" else REALS)

    def _is_membership(self, node: Formula) -> bool:
        """1[z_n = k] is a weight, which SymPy would make a formula by cases."""
        match node:
            case t.Call("indicator", (t.Relation((t.Index(), Name(text)), ("=",)),)):
                return text in self.context.variables and self.context.variables[text].role == "index"
        return False

    def _is_number(self, node: Formula) -> bool:
        return isinstance(node, t.Relation) or read(node, self.context, hold=True).shape == SCALAR

    def _term(self, term: Term) -> Formula:
        factors = [t.number(term.number)]
        for base, power in term.scalars:
            inside = write(Expression((Term(word=(base,)),))) if isinstance(base, Factor) else base
            factors.append(self._masked(inside) ** power)
        word = write(Expression((Term(word=term.word),)))
        masked = self._mask(word, NOT_NEGATIVE if self._is_square(term) else REALS)
        return t.mul(*factors, masked if has_arrays(word, self.context) else word)

    def _is_square(self, term: Term) -> bool:
        """uᵀu, or uᵀAu for a positive definite A."""
        middle = term.word[len(term.word) // 2 :][: len(term.word) % 2]
        names = [factor.names & self.context.variables.keys() for factor in middle]
        definite = all(len(each) == 1 and self.context.variables[min(each)].structure == DEFINITE for each in names)
        return len(term.word) > 1 and term.T.word == term.word and definite

    def _mask(self, formula: Formula, range: Range) -> Formula:
        for mask, meaning in self._meanings.items():
            if meaning == formula:
                return mask
        variables, name = self.context.variables, Name(f"mask:m{len(self._meanings)}")
        free = (variables[text] for text in sorted(t.free_names(formula) & variables.keys()))
        indices = tuple(variable.name for variable in free if variable.role == "index")
        self.context = self.context.declare(Variable(name, range, "latent", length=(None,) * len(indices)))
        mask = name[indices] if indices else name
        self._meanings[mask] = formula
        return mask


DEFINITE = "positive definite"


def has_arrays(formula: Formula, context: Context) -> bool:
    """Whether some part of it is a vector or a matrix. An entry of one is a number."""
    name, indices = (formula.base, formula.indices) if isinstance(formula, t.Index) else (formula, ())
    if isinstance(name, Name):
        variable = context.variables.get(name.text)
        return bool(variable and variable.shape and len(indices) < len(variable.length) + len(variable.shape))
    is_array = isinstance(formula, t.Array | t.Identity) or formula == t.ZERO_ARRAY
    return is_array or any(has_arrays(child, context) for child in formula.children())
