"""A derivation as a graduate text writes it: without its routine steps, in fewer words, and with its chains joined."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ...derivation import Paragraph, Sentence, Step, Table
from ...formula.tree import Div, Formula, Relation, free_names
from ..entries import Entry, is_aim
from ..options import Options
from ..prose import Prose

MAX_IN_LINE = 16  # nodes


def is_routine(entry: Entry, prose: Prose) -> bool:
    """A step is marked so by its method, or has a reason of which a brief account keeps nothing."""
    if entry.part == "identities":
        return True
    if not isinstance(entry.block, Step):
        return False
    reasons = [said for said in entry.sentences if not prose.has_form("assumed", said)]
    return entry.block.routine or bool(entry.sentences) and not _shortened(reasons, entry, prose)


def _shortened(sentences: Iterable[Sentence], entry: Entry, prose: Prose) -> tuple[Sentence, ...]:
    slight = len(entry.displayed) == 1 and len([*entry.displayed[0].walk()]) <= MAX_IN_LINE and not entry.needed
    line = _slashed(entry.displayed[0]) if slight else None
    forms = ("assumed", "brief", "again")
    short = (prose.shortened(said, *forms, part=entry.part, line=line) for said in sentences if not is_aim(said))
    return tuple(said for said in short if prose(said))


def _slashed(formula: Formula) -> Formula:
    return (replace(formula, slash=True) if isinstance(formula, Div) else formula).map(_slashed)


def result_alone(whole: list[Entry]) -> list[Entry]:
    """With the model, which says what its symbols are. A derivation that has no result ends with the reason."""
    last = "result" if any(entry.part == "result" for entry in whole) else whole[-1].part if whole else ""
    return [entry for entry in whole if entry.needed or entry.part in ("model", last)]


def abridged(whole: list[Entry], prose: Prose) -> list[Entry]:
    """What a routine step assumes is still said. A table goes with the sentence that announced it."""
    kept: list[Entry] = []
    skipped: list[Entry] = []
    for before, entry, after in zip([None, *whole], whole, [*whole[1:], None]):
        if entry.displayed and after and _points_back(after, prose):
            entry = replace(entry, needed=entry.needed or is_routine(entry, prose))
        if not entry.needed and (is_routine(entry, prose) or _is_summed_up(entry, before, prose)):
            skipped.append(entry)
            assumed = [said for said in entry.sentences if prose.has_form("assumed", said)]
            kept += [replace(entry, block=Paragraph(_shortened(assumed, entry, prose)), labels=())] * bool(assumed)
            continue
        said = _shortened(entry.sentences, entry, prose) or entry.sentences * (entry.needed and bool(entry.displayed))
        if any(short.slots.get("line") is not None for short in said):
            kept.append(replace(entry, block=Paragraph(said), labels=()))
        else:
            kept.append(_without_arithmetic(_from_the_start(entry.saying(said), skipped)))
        skipped = [] if entry.displayed else skipped
    return [entry for entry in kept if entry.sentences or not isinstance(entry.block, Paragraph)]


def _points_back(entry: Entry, prose: Prose) -> bool:
    """Whether it is kept, and opens in its full wording with "This" or "It"."""
    opening = _shortened(entry.sentences, entry, prose)[:1]
    if not opening or opening[0] not in entry.sentences or is_routine(entry, prose):
        return False
    return bool(re.match(r"(?:This|These|It)\b", Prose(Options())(*opening)))


def _is_summed_up(entry: Entry, before: Entry | None, prose: Prose) -> bool:
    if not (isinstance(entry.block, Table) and before and isinstance(before.block, Paragraph)):
        return False
    lead = before.sentences[-1:]
    return before.anchor == entry.anchor and prose(*_shortened(lead, entry, prose)) != prose(*lead)


def _from_the_start(entry: Entry, skipped: list[Entry]) -> Entry:
    """If `a = b` was left out, `b = c` becomes `a = c`."""
    for step in reversed(skipped):
        line, before = _chain(entry), _chain(step)
        if not line or not before or set(before.signs) != {"="} or before.sides[0] in line.sides:
            continue
        if line.sides[0] == before.sides[-1]:
            entry = _showing(entry, Relation((before.sides[0], *line.sides[1:]), line.signs), *entry.displayed[1:])
    return entry


def _without_arithmetic(entry: Entry) -> Entry:
    """`S/N = (7 + 2)/(3 + 1) = 9/4` loses its middle."""

    def shorter(line: Formula) -> Formula:
        if not isinstance(line, Relation):
            return line
        *middle, last = list(line.links())
        links = [link for link in middle if link[1] != "=" or free_names(link[2]) or len([*link[2].walk()]) < 5]
        return Relation((line.sides[0], *(link[2] for link in [*links, last])), tuple(k[1] for k in [*links, last]))

    return _showing(entry, *map(shorter, entry.displayed)) if entry.displayed and entry.part != "result" else entry


def joined(shown: list[Entry], prose: Prose) -> list[Entry]:
    """Within one idea, a paragraph runs on into the next step, and a step may lengthen the last chain."""
    kept: list[Entry] = []
    for entry in shown:
        before = kept[-1] if kept and kept[-1].stage == entry.stage else None
        if before and isinstance(before.block, Paragraph) and not isinstance(entry.block, Table):
            kept[-1] = entry.saying(before.sentences + entry.sentences)
        elif before and _may_join(before, entry, prose) and (line := _continued(_chain(before), _chain(entry))):
            beside = dict.fromkeys(before.displayed[1:] + entry.displayed[1:])
            both = _showing(before.saying(before.sentences + entry.sentences), line, *beside)
            kept[-1] = replace(both, labels=before.labels + entry.labels)
        else:
            kept.append(entry)
    return kept


def _may_join(first: Entry, second: Entry, prose: Prose) -> bool:
    """A reason in full may point at the display above it, so only a short one moves up."""
    short = all(said.key.startswith("brief.") for said in second.sentences)
    return not second.sentences or short and prose(*first.sentences).endswith(".")


def _continued(first: Relation | None, second: Relation | None) -> Relation | None:
    if not first or not second or len(first.sides) + len(second.sides) > 7:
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
