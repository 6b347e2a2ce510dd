"""What the earlier blocks of a lecture have shown, so that a later one cites it and explains nothing twice."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import groupby

from ...derivation import Paragraph, Phrase, Sentence, sentence
from ...formula.tree import Formula, Name
from ..entries import Entry, is_aim
from ..prose import Prose, in_full
from .symbols import Symbols, is_estimate, symbols_in

MAX_RECALLED = 4  # symbols in one sentence


@dataclass
class Memory:
    """`shown` has the label of each display, by its model and its meaning; a step that was passed over has none.

    `explained` has the keys of sentences, and `referred` the labels that later blocks cite.
    """

    shown: dict[Hashable, str | None] = field(default_factory=dict)
    explained: set[str] = field(default_factory=set)
    referred: set[str] = field(default_factory=set)


@dataclass
class Recollection:
    """The memory as one block sees it. Only a block with the same `model` of the observations is cited.

    `opening` is what has been said of the model already. One that `recalls` nothing stands alone, but for explanations.
    `cited` gathers the symbols that are recalled.
    """

    memory: Memory
    model: Hashable
    opening: list[Entry] | None = None
    recalls: bool = True
    cited: set[Formula] = field(default_factory=set)

    def recalled(self, shown: list[Entry], whole: list[Entry], symbols: Symbols, prose: Prose) -> list[Entry]:
        """A part that the author asks for by name is shown again."""
        if not prose.options.parts:
            shown = self._without_opening(shown, prose)
            shown = self._without_known(shown, whole, symbols) if self.recalls else shown
        told = (entry.saying(self._explained_once(entry, prose)) for entry in shown)
        return [entry for entry in told if entry.sentences or not isinstance(entry.block, Paragraph)]

    def remember(self, shown: list[Entry], whole: list[Entry], symbols: Symbols, prose: Prose) -> None:
        for entry in shown:
            key = self._key(whole[entry.place], symbols)
            self.memory.shown[key] = "".join(entry.labels[:1]) or self.memory.shown.get(key) or ""
            self.memory.explained.update(map(in_full, entry.sentences))
        for entry in whole if prose.options.detail == "brief" and not prose.options.parts else ():
            self.memory.shown.setdefault(self._key(entry, symbols), None)

    def _key(self, entry: Entry, symbols: Symbols) -> Hashable:
        content = entry.displayed or _frozen(tuple(vars(entry.block).values()))
        return self.model, entry.part == "result", content, symbols.meaning(entry)

    def _explained_once(self, entry: Entry, prose: Prose) -> tuple[Sentence, ...]:
        """A sentence that is brief already is either dropped, or said as it stands."""
        kept = []
        for said in entry.sentences:
            if (key := in_full(said)) not in self.memory.explained:
                kept.append(said)
            elif key != said.key:
                kept += [said] * (not prose.is_dropped("again", key))
            elif prose(short := prose.shortened(said, "again", part=entry.part)):
                kept.append(short)
        return tuple(kept)

    def _without_opening(self, shown: list[Entry], prose: Prose) -> list[Entry]:
        if self.opening is None:
            return shown
        earlier = [said for entry in self.opening for said in entry.sentences]
        said = {prose(form) for s in earlier for form in (s, prose.shortened(s, "assumed", "brief", "again"))}
        blocks = [entry.block for entry in self.opening]
        return [
            entry.saying(tuple(s for s in entry.sentences if prose(s) not in said and not is_aim(s)))
            if entry.part == "model"
            else entry
            for entry in shown
            if entry.part != "model" or entry.block not in blocks
        ]

    def _without_known(self, shown: list[Entry], whole: list[Entry], symbols: Symbols) -> list[Entry]:
        """A section is known up to its first new block. A block that has nothing new still ends in its result."""
        labels: dict[int, str | None] = {}
        for _, section in groupby(shown, lambda entry: entry.anchor):
            for entry in section:
                key = self._key(whole[entry.place], symbols)
                passed_over = self.memory.shown.get(key) is None and self.opening is None
                if entry.part == "model" or entry.needed or key not in self.memory.shown or passed_over:
                    break
                labels[entry.place] = self.memory.shown[key]
        if all(entry.place in labels or entry.part == "model" for entry in shown):
            labels = {place: label for place, label in labels.items() if whole[place].part != shown[-1].part}

        recalled = (head for entry in shown if entry.place in labels for head in symbols.defined_by(entry))
        self.cited.update(filter(is_estimate, recalled))  # the reader has just met these
        runs = [(known, list(run)) for known, run in groupby(shown, lambda entry: entry.place in labels)]
        new = [entry for known, run in runs if not known for entry in run if entry.part != "model"]
        used = set(symbols_in(formula for entry in new for formula in entry.formulas()))
        kept: list[Entry] = []
        for k, (known, run) in enumerate(runs):
            displays = [entry for entry in run if labels.get(entry.place)]
            if (
                not known
                or self.opening is None
                and len(displays) < 2
                and any(entry.part != "identities" for entry in run)
            ):
                kept += run
            elif displays and k + 1 < len(runs) and any(entry.part not in ("identities", "result") for entry in run):
                recall = self._recall([(entry, labels[entry.place] or "") for entry in displays], used, symbols)
                kept.append(replace(runs[k + 1][1][0], block=Paragraph((recall,)), labels=()))
            elif displays and k + 1 < len(runs) and run[-1].part == "result" and self.opening is None:
                kept += [entry for entry in run if entry.part == "result"]
        return kept

    def _recall(self, displays: list[tuple[Entry, str]], used: set[Formula], symbols: Symbols) -> Sentence:
        """Of the symbols that are still needed, or else of the last quantity that was defined."""
        sources = {head: label for entry, label in displays for head in symbols.defined_by(entry) if head in used}
        for entry, label in reversed(displays):  # a statistic is cited where it was introduced
            sources |= {
                head: label for head in symbols.defined_by(entry) if head in used and _is_statistic(head, symbols)
            }
        by_label: dict[str, list[Formula]] = {}
        for head, label in [*sources.items()][-MAX_RECALLED:]:
            by_label.setdefault(label, []).append(symbols.definitions[head][0][1].sides[0])
            self.cited.add(head)
        last = [label for entry, label in displays if symbols.defined_by(entry)][-1:] or [displays[-1][1]]
        self.memory.referred.update(by_label or last)
        if not by_label:
            return sentence("document.go_on", equation=reference(last[0]))
        recalled = (sentence("document.recalled", names=tuple(v), equation=reference(k)) for k, v in by_label.items())
        return sentence("document.recall", items=tuple(recalled))


def _frozen(phrase: Phrase) -> Hashable:
    if isinstance(phrase, Sentence):
        return phrase.key, _frozen(tuple(phrase.slots.values()))
    return tuple(map(_frozen, phrase)) if isinstance(phrase, tuple) else phrase


def _is_statistic(head: Formula, symbols: Symbols) -> bool:
    return isinstance(head, Name) and symbols.definitions[head][0][1].sides[0] == head


def reference(label: str) -> Sentence:
    return sentence("document.equation", label=label)
