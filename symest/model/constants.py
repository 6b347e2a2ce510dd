"""The constant parts of a model's formulas: their values, and the limits on their size."""

from __future__ import annotations

from fractions import Fraction

from ..errors import LimitError, ModelError, Place
from ..formula.context import Context
from ..formula.evaluate import evaluate
from ..formula.tree import (
    Add,
    Apply,
    Array,
    Call,
    Constant,
    Div,
    Formula,
    Identity,
    Listing,
    Mul,
    Neg,
    Number,
    Pow,
    Relation,
    free_names,
)
from ..formula.values import Undefined, Value, is_scalar, precision, real
from .literals import MAX_DIGITS, Given, given
from .spelling import quoted

MAX_EXPONENT = 1000  # of a power, and of the argument of a factorial or a Gamma function
MAX_NODES = 2000  # of one formula, with the definitions written out
MAX_DEPTH = 60
MAX_DIMENSION = 1000  # of a vector, and of the number of categories


def constant(formula: Formula, context: Context | None = None) -> Value | None:
    """The number that a formula stands for, if it has no names but those that the context fixes."""
    if isinstance(formula, Number):
        return formula.value
    if free_names(formula) and not (context and context.values) or isinstance(formula, Relation | Listing):
        return None
    try:
        value = evaluate(formula, context or Context())
    except Undefined:
        return None
    return value if is_scalar(value) else None


def literal(formula: Formula, name: str, place: Place) -> Given | None:
    """The rational number, or the list of them, that the formula writes out."""
    if isinstance(formula, Array):
        rows = [[literal(entry, name, place) for entry in row] for row in formula.rows]
        if any(entry is None for row in rows for entry in row):
            return None
        return given([row[0] if len(row) == 1 else row for row in rows], name, place)
    value = constant(formula)
    return value if isinstance(value, Fraction) else None


def check_size(formula: Formula, place: Place) -> None:
    """Refuses a formula that is too large to work with, before anything evaluates it."""
    level, nodes = [formula], 0
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in node.children()]
        nodes += len(level)
        if nodes > MAX_NODES and not (isinstance(formula, Array) and not free_names(formula)):
            raise LimitError(f"the formula, written out, has more than the limit of {MAX_NODES} parts", place)
    if level:
        raise LimitError(f"the formula, written out, is nested deeper than the limit of {MAX_DEPTH} levels", place)
    _check_constants(formula, place)
    if _degree(formula) > MAX_EXPONENT:
        raise LimitError(f"{quoted(formula)} is too large: its powers multiply to more than {MAX_EXPONENT}", place)


def _degree(formula: Formula) -> Value:
    """The largest product of the exponents around a name."""
    inner = max(map(_degree, formula.children()), default=int(bool(free_names(formula))))
    return inner * max(abs(real(constant(formula.exponent) or Fraction(1))), 1) if isinstance(formula, Pow) else inner


def _check_constants(formula: Formula, place: Place) -> None:
    """From the inside out, so that 9^9^9 is refused for its exponent and never computed."""
    for child in formula.children():
        _check_constants(child, place)
    growth: tuple[Formula, ...] = ()
    match formula:
        case Pow(_, exponent):
            growth = (exponent,)
        case Call("exp" | "factorial" | "gamma" | "beta" | "binomial" | "sinh" | "cosh" | "sigmoid", arguments):
            growth = arguments
        case Div(_, bottom) if constant(bottom) == 0:
            raise ModelError(f"{quoted(formula)} divides by zero", place)
    if any(abs(constant(part) or 0) > MAX_EXPONENT for part in growth):
        raise LimitError(f"{quoted(formula)} is too large: the limit is {MAX_EXPONENT} for such a number", place)
    if isinstance(formula, Add | Mul | Neg | Div | Pow | Call) and _is_arithmetic(formula):
        if (value := constant(formula)) is None:
            raise ModelError(f"{quoted(formula)} is not a real number", place)
        if value and abs(precision.mp.log10(abs(real(value)))) > 10 * MAX_DIGITS:
            raise LimitError(f"{quoted(formula)} has more than the limit of {10 * MAX_DIGITS} digits", place)


def _is_arithmetic(formula: Formula) -> bool:
    other = (Array, Apply, Identity)
    return not free_names(formula) and not any(
        isinstance(node, other) or node == Constant("infinity") for node in formula.walk()
    )
