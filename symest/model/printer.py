"""SymPy expressions and Python numbers in the model language."""

from __future__ import annotations

import numbers
import re
from decimal import Decimal
from typing import Any

import sympy
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from ..errors import ModelError
from ..formula.context import Context
from ..formula.from_sympy import Style, from_sympy
from ..formula.to_sympy import to_sympy
from ..formula.tree import Apply, Array, Fold, Formula, Relation, free_names


def written(value: Any) -> str:
    if isinstance(value, sympy.MatrixBase):
        return written(list(value) if value.cols == 1 else value.tolist())
    if isinstance(value, sympy.Basic) and value.has(sympy.Or):
        raise ModelError(f"cannot use {str(value)[:60]}: a range is one interval")
    if isinstance(value, sympy.Basic):
        return str(_Printer().doprint(value)).replace("**", "^")
    if hasattr(value, "tolist"):
        return written(value.tolist())
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, str):
        return _name(value)
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool) and value == value:
        return str(value)
    raise ModelError(f"cannot use {repr(value)[:60]} in a model: give a SymPy expression, a number or a list")


def restyled(formula: Formula, context: Context) -> Formula:
    """SymPy keeps no order of terms, so a scalar formula from it is put in a textbook's: x - μ, and √(2π) whole."""
    arrays = any(context.variables[text].shape for text in free_names(formula))
    kept = any(
        isinstance(node, Apply | Relation | Array | Fold) or getattr(node, "decimals", 0) for node in formula.walk()
    )
    if arrays or kept or not free_names(formula):
        return formula
    return from_sympy(to_sympy(formula, context), Style(context))


def _name(text: str) -> str:
    if not re.fullmatch(r"\\?([A-Za-z][A-Za-z0-9]*|[^\W\d_]\d*)(_[A-Za-z0-9]+|_\{[A-Za-z0-9]+\})*(\^2)?", text):
        raise ModelError(f"`{text[:40]}` is not a name: use letters, digits and a subscript, as in `mu_0`")
    return text


class _Printer(StrPrinter):
    def _print_Symbol(self, symbol: Any) -> str:
        return _name(symbol.name)

    _print_Dummy = _print_MatrixSymbol = _print_Symbol

    def _print_RandomSymbol(self, variable: Any) -> str:
        raise ModelError(f"{variable} is from sympy.stats; use a family of symest, such as `symest.Normal(mu, v)`")

    def _print_Equality(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} = {self._print(relation.rhs)}"

    def _print_Relational(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_Piecewise(self, pieces: Any) -> str:
        (value, condition), *others = pieces.args
        if not isinstance(condition, sympy.Rel) or not others:
            raise ModelError(f"cannot use {str(pieces)[:60]}: each piece has one inequality, and the last has `True`")
        return f"if({self._print(condition)}, {self._print(value)}, {self._print(sympy.Piecewise(*others))})"

    def _print_Unequality(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} != {self._print(relation.rhs)}"

    def _print_Float(self, number: Any) -> str:
        return repr(float(number))

    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_ImaginaryUnit(self, _: Any) -> str:
        raise ModelError("a model is real, so it cannot hold the imaginary unit")

    def _print_Pi(self, _: Any) -> str:
        return "pi" if self._print_level > 1 else "1*pi"  # a whole argument `pi` would be a name

    def _print_And(self, conditions: Any) -> str:
        return ", ".join(sorted(map(self._print, conditions.args)))

    def _print_Function(self, call: Any) -> str:
        name = type(call).__name__
        if name in ("dot", "matmul"):
            factors = [self.parenthesize(argument, PRECEDENCE["Pow"]) for argument in call.args]
            return "(" + ("'*" if name == "dot" else "*").join(factors) + ")"
        return f"{'abs' if name == 'Abs' else name}({self.stringify(call.args, ', ')})"

    def _print_Sum(self, total: Any) -> str:
        (index, low, high), *others = total.limits
        if others:
            raise ModelError(f"{total} must run over one index")
        return f"sum({self._print(total.function)} for {self._print(index)} in {self._print(low)}..{self._print(high)})"

    def _print_Transpose(self, matrix: Any) -> str:
        return f"{self.parenthesize(matrix.arg, PRECEDENCE['Pow'])}'"

    def _print_MatrixElement(self, entry: Any) -> str:
        if entry.parent.shape == (1, 1):
            return f"({self._print(entry.parent)})"
        return f"{self._print(entry.parent)}[{self._print(entry.i + 1)}]"

    def _print_MatMul(self, product: Any) -> str:
        """With any `x[i]` last: it may be a vector, though SymPy takes it for a coefficient."""
        factors = sorted(product.args, key=lambda factor: not factor.is_Matrix and factor.has(sympy.Indexed))
        return "*".join(self.parenthesize(factor, PRECEDENCE["Mul"]) for factor in factors)

    def _print_MatrixBase(self, matrix: Any) -> str:
        return written(matrix)

    def _print_ZeroMatrix(self, _: Any) -> str:
        return "0"
