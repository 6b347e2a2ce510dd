"""What a test or an interval needs on its way, and a brief account only states."""

from __future__ import annotations

from ..entries import Entry
from ..prose import Prose


def without_auxiliary(shown: list[Entry], prose: Prose) -> list[Entry]:
    """The second maximisation of a test, and the estimates that only Wald's interval uses, where they are formulas."""
    if prose.alone:
        return shown
    omitted: list[Entry] = []
    for k, entry in enumerate(shown):
        if entry.says("test.estimates"):
            start = max((j for j in range(k) if shown[j].says("test.restrict")), default=k)
            omitted += shown[start + 1 : k]
    maximum = [entry for entry in shown if entry.stage == "maximum" or entry.part == "log-likelihood"]
    if set(prose.asked) == {"interval"} and not any(entry.part in ("numerical", "estimating") for entry in maximum):
        omitted += maximum
    places = {entry.place for entry in omitted if not entry.needed}
    return [entry for entry in shown if entry.place not in places]
