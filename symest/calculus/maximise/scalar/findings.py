"""What numerical work finds."""

from __future__ import annotations

from fractions import Fraction

from ....derivation import Maximum, Sentence
from ....formula.values import Value, exact, real
from ....frozen import frozen

Point = tuple[Value, ...]
MAX_DENOMINATOR = 10**9


@frozen
class Peaks:
    """`peaks` has the values of the unknowns at each, the highest first, and the first `ties` are equally high.

    `method` names the sentence that says how they were found. With `interval`, the points between the tied peaks are
    as high. With `none`, there is no maximum.
    """

    peaks: tuple[Point, ...] = ()
    method: str = ""
    maximum: Maximum = "unproved"
    ties: int = 1
    interval: bool = False
    none: Sentence | None = None


def as_value(number: Value) -> Value:
    """A short fraction, such as an end of the range or a kink, stays exact. A long one is only an approximation."""
    return number if type(number) is Fraction and exact(number).denominator < MAX_DENOMINATOR else real(number)
