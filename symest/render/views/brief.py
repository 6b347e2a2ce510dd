"""A derivation as a graduate text writes it: without its routine steps, in fewer words, and with its chains joined."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace

from ...derivation import Paragraph, Sentence, Step, Table
from ...formula.tree import Apply, Derivative, Div, Fold, Formula, Integral, Moment, Name, Relation, free_names
from ..entries import Entry, is_aim
from ..options import Options
from ..prose import Prose
from .symbols import Symbols, symbol

MAX_IN_LINE = 16  # nodes
MAX_TAIL = 24  # nodes of a display without its left side
MAX_BESIDE = 50  # nodes of the formulas that share a display
MAX_MIDDLE = 30  # nodes of a side that stays within a chain
_ENGLISH = Prose(Options())
_DEFINITIONS = ("evidence.where", "likelihood.where")
_OWN_DENSITIES = ("likelihood.own", "prior.own", "prior.own_improper")
_OPERATIONS = (Apply, Derivative, Fold, Integral, Moment)


def is_routine(entry: Entry, prose: Prose) -> bool:
    """A step is marked so by its method, or has a reason of which a brief account keeps nothing."""
    if entry.part == "identities":
        return True
    if not isinstance(entry.block, Step):
        return False
    reasons = [said for said in entry.sentences if not prose.has_form("assumed", said)]
    return entry.block.routine or bool(entry.sentences) and not _shortened(reasons, entry, prose)


def _shortened(sentences: Iterable[Sentence], entry: Entry, prose: Prose) -> tuple[Sentence, ...]:
    """A sentence that runs into the display comes last, and only one does."""
    whole = entry.displayed[0] if len(entry.displayed) == 1 and not entry.needed else None
    line = _slashed(whole) if whole and _size(whole) <= MAX_IN_LINE else None
    rest = Relation(whole.sides[1:], whole.signs[1:]) if isinstance(whole, Relation) and whole.signs[1:] else None
    tail = _slashed(rest) if rest and _size(rest) <= MAX_TAIL else None
    forms = ("assumed", "brief", "again")
    closed, leads = list[Sentence](), list[Sentence]()
    for said in (said for said in sentences if not is_aim(said)):
        short = prose.shortened(said, *forms, part=entry.part, line=line, tail=tail)
        if not prose(short):
            continue
        if not _runs_on(short):
            closed.append(short)
        elif entry.displayed:
            leads.append(short)
        else:  # with no display to run into, it keeps its full wording
            closed.append(said)
    return (*closed, *leads[-1:])


def _runs_on(said: Sentence) -> bool:
    """Whether it leads into a display. The English decides, so that all languages have the same steps."""
    return not _ENGLISH(said).endswith((".", ":"))


def _size(formula: Formula) -> int:
    return sum(1 for _ in formula.walk())


def _slashed(formula: Formula) -> Formula:
    return (replace(formula, slash=True) if isinstance(formula, Div) else formula).map(_slashed)


def result_alone(whole: list[Entry]) -> list[Entry]:
    """With the model, which says what its symbols are. A derivation that has no result ends with the reason."""
    last = "result" if any(entry.part == "result" for entry in whole) else whole[-1].part if whole else ""
    return [entry for entry in whole if entry.needed or entry.part in ("model", last) or entry.says(*_OWN_DENSITIES)]


def abridged(whole: list[Entry], prose: Prose) -> list[Entry]:
    """What a routine step assumes is still said. A table goes with the sentence that announced it."""
    kept: list[Entry] = []
    skipped: list[Entry] = []
    for before, entry, after in zip([None, *whole], whole, [*whole[1:], None]):
        if entry.displayed and after and _points_back(after, prose) and not entry.says(*_DEFINITIONS):
            entry = replace(entry, needed=entry.needed or is_routine(entry, prose))
        goes_on = entry.part == "result" and entry.displayed and not entry.sentences and skipped[-1:] == [before]
        if not entry.needed and (goes_on or is_routine(entry, prose) or _is_summed_up(entry, before, prose)):
            skipped.append(entry)
            assumed = [said for said in entry.sentences if prose.has_form("assumed", said)]
            kept.append(replace(entry, block=Paragraph(_shortened(assumed, entry, prose)), labels=()))
            continue
        said = _shortened(entry.sentences, entry, prose) or entry.sentences * (entry.needed and bool(entry.displayed))
        if _has_step(said):
            kept.append(replace(entry, block=Paragraph(said), labels=()))
        else:
            kept.append(_from_the_start(entry.saying(said), skipped))
        skipped = [] if entry.displayed else skipped
    return [entry for entry in kept if entry.sentences or not isinstance(entry.block, Paragraph)]


def with_parts(parts: Iterable[str], shown: list[Entry], whole: list[Entry]) -> list[Entry]:
    """A part that is asked for by name is given in full if none of its formulas is left."""
    has_steps = {entry.part for entry in whole if entry.displayed}
    enough = (e for e in shown if e.part not in has_steps or e.displayed or _has_step(e.sentences))
    lost = set(parts) - {entry.part for entry in enough}
    both = [entry for entry in shown if entry.part not in lost] + [entry for entry in whole if entry.part in lost]
    return sorted(both, key=lambda entry: entry.place)


def _has_step(sentences: Iterable[Sentence]) -> bool:
    """Whether a display has been taken into one of them."""
    return any(said.slots.get(slot) is not None for said in sentences for slot in ("line", "tail"))


def _points_back(entry: Entry, prose: Prose) -> bool:
    """Whether it is kept, and opens in its full wording with "This" or "It"."""
    opening = _shortened(entry.sentences, entry, prose)[:1]
    if not opening or opening[0].key != entry.sentences[0].key or is_routine(entry, prose):
        return False
    return bool(re.match(r"(?:This|These|It)\b", _ENGLISH(*opening)))


def _is_summed_up(entry: Entry, before: Entry | None, prose: Prose) -> bool:
    if not (isinstance(entry.block, Table) and before and isinstance(before.block, Paragraph)):
        return False
    if (lead := before.sentences[-1:])[0].key == "arrays.result":  # the table after it has the estimates
        return False
    return before.anchor == entry.anchor and (
        lead[0].key == "posterior.conjugate" or not _shortened(lead, entry, prose)
    )


def _from_the_start(entry: Entry, skipped: list[Entry]) -> Entry:
    """If `a = b` was left out, `b = c` becomes `a = c`."""
    for step in reversed(skipped):
        line, before = _chain(entry), _chain(step)
        if not line or not before or set(before.signs) != {"="} or before.sides[0] in line.sides:
            continue
        if line.sides[0] == before.sides[-1]:
            entry = entry.showing(Relation((before.sides[0], *line.sides[1:]), line.signs), *entry.displayed[1:])
    return entry


def trimmed(entry: Entry, symbols: Symbols) -> Entry:
    """A chain keeps its ends, and the one side that says what is computed. The arithmetic and the algebra go."""

    def shorter(line: Formula) -> Formula:
        if not isinstance(line, Relation):
            return line
        sides, signs = line.sides, line.signs
        general = [k for k in range(1, len(sides)) if free_names(sides[k])]
        is_new = entry.place == getattr(symbols.first.get(symbol(sides[0]) or line), "place", None)
        telling = [k for k in general[:-1] if _size(sides[k]) <= MAX_MIDDLE and (is_new or _is_operation(sides[k]))]
        kept = {*telling[:1], *general[-1:], len(sides) - 1}
        kept |= {k for k in range(1, len(sides) - 1) if {signs[k - 1], signs[k]} - {"=", "approx"}}
        kept |= {k for k in range(1, len(sides)) if signs[k - 1] != "=" or k not in general and _size(sides[k]) < 5}
        return Relation((sides[0], *(sides[k] for k in sorted(kept))), tuple(signs[k - 1] for k in sorted(kept)))

    if not entry.displayed or entry.part == "result":
        return entry
    return entry.showing(*map(shorter, entry.displayed))


def _is_operation(side: Formula) -> bool:
    return isinstance(side, Name) or any(isinstance(node, _OPERATIONS) for node in side.walk())


def joined(shown: list[Entry]) -> list[Entry]:
    """Within one idea, a paragraph runs on into the next step, and a step may lengthen the last chain."""
    kept: list[Entry] = []
    for entry in shown:
        before = kept[-1] if kept and kept[-1].stage == entry.stage else None
        if before and isinstance(before.block, Paragraph) and not isinstance(entry.block, Table):
            kept[-1] = entry.saying(before.sentences + entry.sentences)
        elif before and _may_join(before, entry) and (line := _continued(_chain(before), _chain(entry))):
            beside = dict.fromkeys(before.displayed[1:] + entry.displayed[1:])
            both = before.saying(before.sentences + entry.sentences).showing(line, *beside)
            kept[-1] = replace(both, labels=before.labels + entry.labels)
        elif before and _may_stand_beside(before, entry):
            kept[-1] = replace(before.showing(*before.displayed, *entry.displayed), labels=before.labels + entry.labels)
        else:
            kept.append(entry)
    return kept


def _may_join(first: Entry, second: Entry) -> bool:
    """A reason in full may point at the display above it, so only a short one moves up."""
    short = second.part != "result" and all(said.key.startswith("brief.") for said in second.sentences)
    return not second.sentences or short and _ENGLISH(*first.sentences).endswith(".")


def _may_stand_beside(first: Entry, second: Entry) -> bool:
    """Short results under one sentence share a display."""
    both = (*first.displayed, *second.displayed)
    is_further = second.part == "result" and first.displayed and second.displayed and not second.sentences
    return bool(is_further) and sum(map(_size, both)) <= MAX_BESIDE and not (first.needed and second.needed)


def _continued(first: Relation | None, second: Relation | None) -> Relation | None:
    if not first or not second or len(first.sides) + len(second.sides) > 7:
        return None
    if second.sides[0] != first.sides[-1] and (second.sides[0] != first.sides[0] or set(first.signs) != {"="}):
        return None
    repeated = second.signs[0] == "=" and second.sides[1] == first.sides[-1]
    return Relation(first.sides + second.sides[1 + repeated :], first.signs + second.signs[repeated:])


def _chain(entry: Entry) -> Relation | None:
    return entry.displayed[0] if entry.displayed and isinstance(entry.displayed[0], Relation) else None
