"""A derivation as a graduate text writes it: without its routine steps, in fewer words, and with its chains joined."""

from __future__ import annotations

from dataclasses import replace

from ...derivation import Paragraph, Step, Table
from ...formula.tree import Formula, Relation
from ..entries import Entry
from ..prose import Prose


def is_routine(entry: Entry) -> bool:
    return entry.part == "identities" or isinstance(entry.block, Step) and entry.block.routine


def result_alone(whole: list[Entry]) -> list[Entry]:
    """With the model, which says what its symbols are. A derivation that has no result ends with the reason."""
    last = "result" if any(entry.part == "result" for entry in whole) else whole[-1].part if whole else ""
    return [entry for entry in whole if entry.needed or entry.part in ("model", last)]


def abridged(whole: list[Entry], prose: Prose) -> list[Entry]:
    kept: list[Entry] = []
    skipped: list[Entry] = []
    for entry in whole:
        if is_routine(entry) and not entry.needed:
            skipped.append(entry)
            continue
        # What a routine step assumes is no routine matter.
        assumed = tuple(said for step in skipped for said in step.sentences if prose.has_form("assumed", said))
        said = (prose.shortened(said, "assumed", "brief", "again") for said in assumed + entry.sentences)
        if isinstance(entry.block, Table) and assumed:
            kept.append(replace(entry, block=Paragraph(assumed)))
        entry = _from_the_start(entry.saying(tuple(short for short in said if prose(short))), skipped)
        if entry.sentences or not isinstance(entry.block, Paragraph):
            kept.append(entry)
        skipped = [] if entry.displayed else [step.saying(()) for step in skipped]
    return kept


def _from_the_start(entry: Entry, skipped: list[Entry]) -> Entry:
    """If `a = b` was left out, `b = c` becomes `a = c`."""
    for step in reversed(skipped):
        line, before = _chain(entry), _chain(step)
        if not line or not before or set(before.signs) != {"="} or before.sides[0] in line.sides:
            continue
        if line.sides[0] == before.sides[-1]:
            entry = _showing(entry, Relation((before.sides[0], *line.sides[1:]), line.signs), *entry.displayed[1:])
    return entry


def joined(shown: list[Entry]) -> list[Entry]:
    """Within one idea, a paragraph runs on into the next step, and a step with no reason lengthens the last chain."""
    kept: list[Entry] = []
    for entry in shown:
        before = kept[-1] if kept and kept[-1].stage == entry.stage else None
        if before and isinstance(before.block, Paragraph) and not isinstance(entry.block, Table):
            kept[-1] = entry.saying(before.sentences + entry.sentences)
        elif before and not entry.sentences and (line := _continued(_chain(before), _chain(entry))):
            beside = dict.fromkeys(before.displayed[1:] + entry.displayed[1:])
            kept[-1] = replace(_showing(before, line, *beside), labels=before.labels + entry.labels)
        else:
            kept.append(entry)
    return kept


def _continued(first: Relation | None, second: Relation | None) -> Relation | None:
    if not first or not second or len(first.sides) + len(second.sides) > 6:
        return None
    if second.sides[0] != first.sides[-1] and (second.sides[0] != first.sides[0] or set(first.signs) != {"="}):
        return None
    repeated = second.signs[0] == "=" and second.sides[1] == first.sides[-1]
    return Relation(first.sides + second.sides[1 + repeated :], first.signs + second.signs[repeated:])


def _chain(entry: Entry) -> Relation | None:
    return entry.displayed[0] if entry.displayed and isinstance(entry.displayed[0], Relation) else None


def _showing(entry: Entry, *formulas: Formula) -> Entry:
    assert isinstance(entry.block, Step)
    return replace(entry, block=replace(entry.block, formulas=formulas))
