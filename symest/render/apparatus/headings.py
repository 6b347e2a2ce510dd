"""The author's headings and captions: their numbers, and the table of contents."""

from __future__ import annotations

import re

from ..manuscript import Insert, Manuscript
from .labels import Labels, in_prose, labels_cited

_HEADING = re.compile(
    r"^(?:(?P<marks>#{1,6})[ \t]+|(?<![^\n]\n)(?=[^\s#>|-].*\n(?P<rule>=+|-+)[ \t]*$))"
    r"(?P<words>.+?)(?:[ \t]+#+)?(?:[ \t]*\{(?P<attributes>(?:-|[#.][^{}\n]*))\})?[ \t]*$(?(rule)\n.*)",
    re.M,
)
_FIGURE = re.compile(
    r"!\[(?P<words>(?:[^\[\]]|\[[^\[\]]*\])*)\](?P<file>\([^()\n]*\))\{#(?P<label>fig[-:][^\s}]+).*?\}"
)
_TABLE = re.compile(r"^(?:Table)?: +(?P<words>.*?) *\{#(?P<label>tbl[-:][^\s}]+).*?\}", re.M)
_DEPTH = 2  # of the contents


def headed(manuscript: Manuscript, labels: Labels) -> tuple[str | Insert, ...]:
    """Headings are numbered if the author asks, or refers to one."""
    apparatus, counts, entries = manuscript.apparatus, [0] * 6, list[str]()
    numbers = apparatus.numbered or any(re.match("sec[-:]", label) for label in labels_cited(manuscript.source))

    def heading(found: re.Match[str]) -> str:
        if re.match(r"\s*:{3,}.*\w", found.string[: found.start()].rstrip().rpartition("\n")[2]):  # a box's name
            return found[0]
        level = len(found["marks"]) if found["marks"] else 1 + found["rule"].startswith("-")
        depth, words, attributes = max(0, level - manuscript.top), found["words"], found["attributes"] or ""
        own = re.findall(r"#([^\s}]+)", attributes)[:1]
        if numbers and not re.search(r"^-$|\.unnumbered", attributes):
            counts[depth:] = [counts[depth] + 1, *[0] * (5 - depth)]
            words = f"{labels.enter('section', own, '.'.join(map(str, counts[: depth + 1])))} {words}"
        elif not (apparatus.contents or re.match("#sec[-:]", attributes)):
            return found[0]
        (anchor,) = own or [f"section-{len(entries) + 1}"]
        entries.append(f"{'    ' * depth}- [{words}](#{anchor})\n" * (depth < _DEPTH - (labels.format == "slides")))
        return f"{'#' * level} " + (f'<a id="{anchor}"></a>{words}' if labels.plain else f"{words} {{#{anchor}}}")

    pieces = [in_prose(piece, _HEADING, heading) if isinstance(piece, str) else piece for piece in manuscript.pieces]
    return (_contents(entries, labels), *pieces) if apparatus.contents else tuple(pieces)


def _contents(entries: list[str], labels: Labels) -> str:
    """Where there are pages, the typesetter knows their numbers."""
    title = labels.name("contents")
    if labels.format == "pdf":
        return f"```{{=typst}}\n#outline(title: [{title}], depth: {_DEPTH})\n```\n\n"
    if "tex" in labels.format:
        settings = rf"\renewcommand{{\contentsname}}{{{title}}}\setcounter{{tocdepth}}{{{_DEPTH}}}"
        return f"```{{=latex}}\n{{{settings}\\parskip=0pt\\tableofcontents}}\n```\n\n"
    listed = "".join(entries)
    if labels.format == "slides":  # a frame has no anchor
        return f"{'#' * labels.manuscript.top} {title}\n\n" + re.sub(r"(?m)^- \[(.*)\]\(.*\)$", r"- \1", listed) + "\n"
    return f"\n**{title}**\n\n{listed}\n<!-- -->\n\n"


def captioned(text: str, labels: Labels) -> str:
    def caption(kind: str, found: re.Match[str]) -> str:
        name = labels.name(kind, labels.enter(kind, [found["label"]]))
        return found["words"] if kind in labels.native else f"{name}: {found['words']}".removesuffix(": ")

    def figure(found: re.Match[str]) -> str:
        words = caption("figure", found)
        if labels.plain:
            return f"![{found['words']}]{found['file']}\n\n{words}"
        return f"![{words}]{found[0][found.start('file') - found.start() :]}"

    def table(found: re.Match[str]) -> str:
        words = caption("table", found)
        return words if labels.plain else f": {words} {{#{found['label']}}}"

    return in_prose(in_prose(text, _FIGURE, figure), _TABLE, table) if "{#" in text else text
