"""Which vertical bars are absolute values and norms."""

from __future__ import annotations

import re
from dataclasses import replace

from .items import Item, Row


def with_bars(row: Row) -> Row:
    """Pairs plain bars into absolute values and norms. A bar that is left over is the conditioning bar."""
    if not any(item.marks("|", "||") for item in row):
        return row
    done: list[Item] = []
    opened: list[int] = []
    row = _with_double_bars(row)
    for k, item in enumerate(row):
        if item.kind == "sign" or item.marks("\\\\"):
            opened.clear()
        if item.marks("|", "||"):
            expects_operand = not done or done[-1].kind == "sign" or done[-1].marks("+", "-", "/", "*", "|", "||", ",")
            if opened and done[opened[-1]].text == item.text and not expects_operand:
                first = opened.pop()
                brackets = r"\lvert \rvert" if item.text == "|" else r"\lVert \rVert"
                inside = (tuple(done[first + 1 :]),)
                done[first:] = [replace(item, kind="group", text=brackets, start=done[first].start, parts=inside)]
                continue
            if item.plain and (expects_operand or sum(later.marks(item.text) for later in row[k:]) % 2 == 0):
                opened.append(len(done))
        done.append(item)
    return tuple(done)


def _with_double_bars(row: Row) -> Row:
    if not re.fullmatch(r"(?:\.|\|\|)*", "".join("|" if item.marks("|") else "." for item in row)):
        return row
    bars = [k for k, item in enumerate(row) if item.marks("|")]
    firsts, seconds = set(bars[::2]), set(bars[1::2])
    doubled = (replace(i, text="||", start=row[k - 1].start) if k in seconds else i for k, i in enumerate(row))
    return tuple(item for k, item in enumerate(doubled) if k not in firsts)
