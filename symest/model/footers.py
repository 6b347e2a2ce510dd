"""The rows at the foot of a table that sum up the others, and are no observations."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

from ..formula.values import Column

FOOT = 30  # the last rows, among which a summary is looked for
_SURE = (
    "(?:grand |sub)?totals?|sums?|summe|mean|average|avg|median|stdev|standard deviation|variance|합계|총계|소계|평균"
)
_LABEL = re.compile(rf"\W*(?:{_SURE}|중앙값|표준편차|분산)\b\W*(?:[(\[].*)?", re.IGNORECASE)
# Max is also a name, and SD a state.
_HINT = re.compile(
    rf"\b(?:{_SURE}|s\.?d|std|var|min(?:imum)?|max(?:imum)?|count|n|all|최[소대]\w*|계)\b", re.IGNORECASE
)


def summary_row(foot: Sequence[tuple[int, list[str]]], numbers: Mapping[int, Column]) -> int:
    """The first whose label says so, or whose label hints at it or is left out while its numbers agree; or 0."""
    length = max(map(len, numbers.values()), default=0)
    for position, (row, cells) in enumerate(foot):
        above, below = foot[:position], foot[position + 1 :]
        for k, label in enumerate(cells):
            if not above or sum(other[k] == label for _, other in foot) > 1:
                continue
            if _LABEL.fullmatch(label) and all(_HINT.search(other[k]) or not other[k] for _, other in below):
                return row
            blank = not label.strip() and not below and len(above) > 1
            if (blank or len(below) < 8 and _HINT.search(label)) and numbers:
                at = length - len(below) - 1
                if all(at < len(column) and _sums_up(column, at, blank) for column in numbers.values()):
                    return row
    return 0


def _sums_up(column: Column, position: int, only_total: bool) -> bool:
    """Whether that entry is a statistic of those before it, but for rounding in the last place."""
    before, entry = column.numerators[:position], column.numerators[position]
    count, total = len(before), sum(before)
    if only_total or count < 2:
        return abs(entry - total) * 10**9 <= abs(total)
    squares = count * sum(x * x for x in before) - total * total
    variances = [squares // (count * divisor) for divisor in (count, count - 1)]
    spreads = [*map(math.isqrt, variances), *(variance // column.denominator for variance in variances)]
    return entry in (total, min(before), max(before), count * column.denominator) or any(
        abs(entry - statistic) <= max(1, abs(statistic) // 200) for statistic in (total // count, *spreads)
    )
