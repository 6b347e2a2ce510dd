"""What can be claimed, and what the judge answers. A claim is made for every point that its context allows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field
from typing import Literal

from ..formula.tree import Formula, Name, Relation
from ..formula.values import Value
from ..frozen import frozen


@frozen
class Comparison:
    """`left sign right`, for any sign of a relation but `sim`.

    Under `propto`, or with `CONST` on a side, the factor or the term left out is free of the names in `varying`.
    `approx` holds to the places of the decimals that are shown. A limit is an equality with a `Limit` on one side.
    """

    left: Formula
    sign: str
    right: Formula
    varying: tuple[Name, ...] = ()


@frozen
class Rescaling:
    """The equation `after` is `before` with terms moved across, times a `factor` that is never zero or singular.

    For matrices, `factor` multiplies on the left and `right_factor` on the right. Either side may end up on the left.
    """

    before: Relation
    after: Relation
    factor: Formula
    right_factor: Formula | None = None


@frozen
class Consequence:
    """Wherever `premise` holds, so does `conclusion`.

    An equation as the premise is either solved already, `unknown = …`, or is solved numerically for the scalar
    `unknown` within its range.
    """

    premise: Relation
    conclusion: Relation
    unknown: Name


@frozen
class Maximiser:
    """No allowed value of the names in `at` makes `objective` larger than it is there. Sampling never proves this."""

    objective: Formula
    at: Mapping[Name, Formula]


Claim = Comparison | Rescaling | Consequence | Maximiser


@frozen
class Verdict:
    """`wrong` comes with the point, in numbers as small as could be found, and the two sides' values there.

    Where the claim compares two points, `moved` has the second one's values of the names that vary, and `sides` has
    the ratio or the difference of the sides at each point. `unchecked` comes with its reason.
    """

    kind: Literal["proved", "sampled", "wrong", "unchecked"]
    reason: str = ""
    counterexample: Mapping[str, Value] = field(default_factory=dict)
    sides: tuple[Value, ...] = ()
    moved: Mapping[str, Value] = field(default_factory=dict)

    @property
    def holds(self) -> bool:
        return self.kind in ("proved", "sampled")
