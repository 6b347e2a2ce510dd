"""Equation numbers and references to them, which only LaTeX resolves by itself."""

from __future__ import annotations

import re
from collections.abc import Mapping

REFERENCE = re.compile(r"\\(eq)?ref\{([^{}]*)\}")
_LABEL = re.compile(r"\\label\{([^{}]*)\}")
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
_END = re.compile(r"(?=(?:\\end\{(?:equation|align|gather|multline|eqnarray)\}\s*)?\Z)")


def numbered(display: str, numbers: dict[str, str]) -> str:
    """With a tag for each label, which is entered in `numbers`. A label on one of several lines numbers that line."""
    if len(labels := _LABEL.findall(display)) > 1:
        return "\\\\".join(_tagged(line, _LABEL.findall(line), numbers) for line in display.split("\\\\"))
    return _tagged(display, labels, numbers)


def _tagged(latex: str, labels: list[str], numbers: dict[str, str]) -> str:
    own = _TAG.search(latex)
    number = own[1] if own else str(sum(map(str.isdigit, set(numbers.values()))) + 1)
    numbers.update(dict.fromkeys(labels, number))
    bare = _LABEL.sub("", latex)
    return _END.sub(rf" \\tag{{{number}}} ", bare, count=1) if labels and not own else bare


def resolved(text: str, numbers: Mapping[str, str]) -> str:
    """Raises `KeyError` with a label that nothing has."""
    return REFERENCE.sub(lambda found: f"({numbers[found[2]]})" if found[1] else numbers[found[2]], text)
