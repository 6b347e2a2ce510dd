"""How much of a checked derivation is shown. A view leaves out and joins; it asserts nothing of its own."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING

from ...derivation import Transcript
from ..entries import Entry, entries
from ..prose import Prose

if TYPE_CHECKING:
    from .memory import Recollection


def view(
    transcript: Transcript, prose: Prose, cited: Collection[str] = (), memory: Recollection | None = None
) -> list[Entry]:
    """What has a label among those `cited` is always shown. `memory` is of the earlier blocks of a lecture."""
    options = prose.options
    whole = entries(transcript, options, cited)
    shown = [entry for entry in whole if entry.is_among(options.parts)] if options.parts else whole
    in_full = options.detail in ("", "full")
    if in_full and memory is None:
        return shown
    # A derivation in full should not wait for these.
    from .auxiliary import without_auxiliary
    from .brief import abridged, joined, result_alone, trimmed, with_parts
    from .posterior import shortest
    from .symbols import Symbols

    symbols = Symbols(whole, transcript.context)
    if not in_full:
        chosen = shown if options.detail == "brief" or options.parts else result_alone(shown)
        shown = abridged(without_auxiliary(shortest(chosen, transcript.context, prose), prose), prose)
        shown = with_parts(options.parts, shown, chosen)
    if memory:
        shown = memory.recalled(shown, whole, symbols, prose)
    if not in_full:
        shown = [trimmed(symbols.spelt_out(entry, shown), symbols) for entry in shown]
    if not (in_full and options.parts):
        shown = symbols.defined(shown, memory.cited if memory else (), prose)
    if memory:
        memory.remember(shown, whole, symbols, prose)
    return shown if in_full else [trimmed(entry, symbols) for entry in joined(shown)]
