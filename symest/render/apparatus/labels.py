"""What each label of a lecture stands for, and references to them as LaTeX, Quarto and pandoc-crossref spell them."""

from __future__ import annotations

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable

from ... import maths
from ...derivation import sentence
from ...errors import ExportError, SymestWarning
from .. import spans
from ..manuscript import Manuscript
from ..prose import Prose

# By the prefix that Quarto gives to their labels.
KINDS = {
    **{"eq": "equation", "sec": "section", "fig": "figure", "tbl": "table", "thm": "theorem", "lem": "lemma"},
    **{"cor": "corollary", "prp": "proposition", "cnj": "conjecture", "def": "definition", "exm": "example"},
    **{"exr": "exercise", "rem": "remark", "alg": "algorithm", "sol": "solution"},
}
LABEL = rf"(?:{'|'.join(KINDS)})[-:]\w(?a:\w|[-:.](?=\w))*"
TEX_REFERENCE = re.compile(r"\\(eq|auto|c|C)?ref\{([^{}]*)\}")
_AT_REFERENCE = re.compile(rf"(?i)\[([^\[\]@\n]*?)(-?)(@{LABEL}(?:[;,] *@{LABEL})*)\]|(?<![\w\\/])(@{LABEL})")


class Labels:
    """`plain` is for a reader that knows none of pandoc's attributes. The kinds in `native` are left to LaTeX."""

    def __init__(self, manuscript: Manuscript, format: str) -> None:
        self.manuscript, self.format, self.prose = manuscript, format, Prose(manuscript.options)
        self.plain = format in ("md", "ipynb", "qmd")
        self.native = {"slides": {"equation"}}.get(format, {"equation", "figure", "table"} if "tex" in format else ())
        self.targets: dict[str, tuple[str, str]] = {}  # the kind and the number
        self._counts: Counter[str] = Counter()
        for insert in manuscript.inserts:
            for section in insert.document.sections:
                if section.heading:
                    self.targets[section.label] = ("step", str(section.number or spans.plain(section.heading)))
                for block in section.blocks if self.native else ():  # otherwise they are met in the text
                    self.targets |= dict.fromkeys(getattr(block, "labels", ()), ("equation", ""))

    def enter(self, kind: str, labels: Iterable[str], number: str = "") -> str:
        """Gives the next number of the kind, unless it has one already."""
        self._counts[kind] += not number
        number = number or str(self._counts[kind])
        for label in filter(None, labels):
            if label in self.targets:
                raise ExportError(f"two things have the label {label}", self.manuscript.place(label))
            self.targets[label] = (kind, number)
        return number

    def name(self, kind: str, number: str = "") -> str:
        """Such as "Theorem 2"."""
        return self.prose.plain(sentence(f"apparatus.{kind}", number=number))

    def reference(self, label: str, style: str) -> str:
        """`style` is `bare`, `bracketed`, or `named` for the number with the word for its kind."""
        if label not in self.targets and not self.native:
            raise ExportError(f"nothing has the label {label}", self.manuscript.place(label))
        kind, number = self.targets.get(label, ("equation" if label.startswith("eq") else "", ""))
        bracketed = style == "bracketed" or style == "named" and kind == "equation"
        if kind in self.native or not number:  # a fragment may refer to the document around it
            number = rf"\{'eq' * bracketed}ref{{{label}}}"
        elif bracketed:
            number = f"({number})"
        return self.name(kind, number) if style == "named" and kind else number


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """With each stretch from a start to an end replaced. They must not overlap."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]


def in_prose(text: str, pattern: re.Pattern[str], change: Callable[[re.Match[str]], str]) -> str:
    """`pattern.sub`, but not in code, maths or comments."""
    matches = (pattern.match(text, found.start()) for found in pattern.finditer(maths.prose(text)))
    return edited(text, [(*match.span(), change(match)) for match in matches if match])


def labels_cited(text: str) -> set[str]:
    """In any spelling, and in a source of any kind."""
    listed = re.findall(r"\\(?:eq|auto|page|c|C)?ref\*?\{([^{}]*)\}", text) + re.findall(f"(?i)@({LABEL})", text)
    labels = {label.strip() for labels in listed for label in labels.split(",")}
    return labels | {label[:1].lower() + label[1:] for label in labels}


def referred(text: str, labels: Labels) -> str:
    def in_tex(found: re.Match[str]) -> str:
        style = {None: "bare", "eq": "bracketed"}.get(found[1], "named")
        cited = [label.strip() for label in found[2].split(",")]
        if labels.plain and not labels.targets.keys() >= set(cited):  # the reader's MathJax may know it
            place = labels.manuscript.place(found[0])
            warnings.warn(f"{place}: nothing has the label {found[2]}", SymestWarning, stacklevel=1)
            return found[0]
        return ", ".join(labels.reference(label, style) for label in cited)

    def with_at(found: re.Match[str]) -> str:
        words, bare = found[1] or "", found[2]
        cited = [label[:1].lower() + label[1:] for label in re.findall(f"(?i)@({LABEL})", found[3] or found[4])]
        if unknown := [label for label in cited if label not in labels.targets]:
            raise ExportError(f"nothing has the label {unknown[0]}", labels.manuscript.place(f"@{unknown[0]}"))
        return words + ", ".join(labels.reference(label, "bare" if words or bare else "named") for label in cited)

    edits = []
    for formula in maths.in_markdown(text) if "ref{" in text else ():
        alone = (found := TEX_REFERENCE.fullmatch(formula.tex)) and (found[2] in labels.targets or not labels.plain)
        source = formula.tex if alone else text[formula.start : formula.end]
        edits.append((formula.start, formula.end, TEX_REFERENCE.sub(in_tex, source)))
    return in_prose(in_prose(edited(text, edits), TEX_REFERENCE, in_tex), _AT_REFERENCE, with_at)
