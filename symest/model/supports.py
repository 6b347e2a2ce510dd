"""The distribution of each line, and for the user's own densities the support that their conditions describe."""

from __future__ import annotations

from dataclasses import replace

from ..errors import ModelError
from ..formula.context import Context, Range
from ..formula.tree import Formula, Index, Name, Relation, free_names, number
from ..formula.values import Value
from .constants import constant
from .distributions import distribution, tabulated
from .draft import Declaration, Draft, names_in
from .expectations import slope
from .families import WISHARTS, WRITTEN
from .inequalities import ZERO, Link, intersect, is_empty, isolate, links, sign_of
from .problem import Distribution
from .ranges import Ranges, bare, membership
from .spelling import quoted


def variates(line: Declaration) -> tuple[Formula, ...]:
    return tuple(Index(name, line.indices) if line.indices else name for name in line.names)


def distribution_of(line: Declaration, draft: Draft, ranges: Ranges) -> Distribution:
    if line.family == "Discrete":
        values = [value if constant(value) is None else constant(value) for value, _ in line.table]
        if repeated := [row[0] for k, row in enumerate(line.table) if values[k] in values[:k]]:
            raise ModelError(f"the value {quoted(repeated[0])} is listed twice", line.place)
        return tabulated("Discrete", variates(line)[0], line.table, {})
    if line.family in WRITTEN:
        absent = [text for text in line.texts if text not in names_in(line.formulas)]
        if absent and line.family != "improper":
            advice = f"write the formula and its support in `{absent[0]}`, the name on the left of `~`"
            raise ModelError(f"`{absent[0]}` is not in its own {line.family}; {advice}", line.place)
        support = own_support(line, ranges, line.family == "pmf")
        if line.family != "cdf":
            return Distribution(line.family, variates(line), line.arguments["density"], support, line.family == "pmf")
        law = Distribution("cdf", variates(line), None, support, False, line.arguments, line.arguments)
        return replace(law, density=slope(law, ranges.context, line.place))
    letters = "lmj" if line.kind == "sample" and draft.classes else "kjl"  # k is then the class
    entry = draft.fresh(*letters) if line.family in ("Dirichlet", "Multinomial", *WISHARTS) else Name("k")
    return distribution(
        line.family, variates(line)[0], dimension=line.dimension or number(1), entry=entry, **line.arguments
    )


def own_support(line: Declaration, ranges: Ranges, discrete: bool) -> tuple[Range, ...]:
    """A condition bounds the last variate in it. Its bounds in turn bound those before: 0 < x < y < 1 gives x < 1."""
    points, context = variates(line), ranges.context
    supports = [Range(integer=discrete) for _ in points]
    pending: list[Link] = []
    for condition in line.conditions:
        assert isinstance(condition, Relation)
        if condition.signs != ("in",):
            pending += links(condition)
        elif condition.sides[0] in points and discrete:
            supports[points.index(condition.sides[0])] = contiguous(membership(condition))
        elif condition.sides[0] in points:
            raise ModelError("a density lives on an interval; for a list of values write `pmf(…)`", line.place)
        else:
            ranges.require(condition, line.place)

    def may_meet(low: Link, high: Link) -> bool:
        """A density needs an interval of some length."""
        moving = not free_names(high.right - low.right).isdisjoint(line.texts)
        return "=" in low.sign and "=" in high.sign and (discrete or moving)

    bounds: list[list[Link]] = []
    for text, point in reversed(list(zip(line.texts, points))):
        mine = [link for link in pending if point in link.relation.walk()]
        found = [part for link in mine for part in isolate(link, [text], context)]
        if stuck := [link for link in found if link.left != point or link.sign in ("=", "!=")]:
            advice = f"write it as bounds on `{text}`, as in `0 < {text} < 1`"
            raise ModelError(f"cannot use {quoted(stuck[0].relation)} as a support: {advice}", line.place)
        pending = [link for link in pending if link not in mine]
        pending += [
            Link(low.right, "<=" if may_meet(low, high) else "<", high.right)
            for low in found
            for high in found
            if ">" in low.sign and "<" in high.sign
        ]
        bounds.insert(0, found)
    for link in pending:
        ranges.require(link.relation, line.place, "the support")
    for position, (name, found) in enumerate(zip(line.names, bounds)):
        for link in found:
            supports[position] = intersect(supports[position], link.range(), context)
        if is_empty(supports[position], context):
            raise ModelError(f"no value of `{name.text}` meets these conditions", line.place)
        context = context.narrow(name, supports[position])
    return tuple(supports)


def contiguous(support: Range) -> Range:
    """{0, 1, 2} as the integers from 0 to 2."""
    values: list[Value] = [constant(value) for value in support.values]
    if values and None not in values and values == [int(values[0]) + k for k in range(len(values))]:
        return Range(support.values[0], support.values[-1], True, True, integer=True)
    return support


def hull(support: Range, context: Context) -> Range:
    """What the support says of an observation whatever the parameters are."""

    def moves(end: Formula | None) -> bool:
        roles = [context.variables[text].role for text in free_names(end)] if end else []
        return any(role in ("parameter", "observed", "latent") for role in roles)

    if any(map(moves, support.values)):
        return Range()
    for side, outward in (("low", "positive"), ("high", "negative")):
        end = getattr(support, side)
        if not moves(end):
            continue
        closed = getattr(support, f"{side}_closed")
        own = context.variables[text].range if (text := bare(end)) else Range()
        if getattr(own, side) and not moves(getattr(own, side)):
            end, closed = getattr(own, side), closed and getattr(own, f"{side}_closed")
        else:
            found = sign_of(end, context)
            bounded = found.nonnegative if side == "low" else found.nonpositive
            end, closed = (ZERO, closed and not getattr(found, outward)) if bounded else (None, False)
        support = replace(support, **{side: end, f"{side}_closed": closed})  # type: ignore[arg-type]
    return support
