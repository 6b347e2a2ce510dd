"""A TeX document of several files, as the stretches of text that TeX would read one after another."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from ...errors import Place, SymestError
from ...files import read_text
from ...frozen import frozen

TEX_ENDINGS = (".tex", ".ltx", ".rnw")
MAX_INPUTS = 200
MAX_CLIMB = 3  # folders above a chapter in which its main file is looked for

_HIDDEN = re.compile(
    r"\\begin\{([vV]erbatim\*?|lstlisting|minted|comment|alltt|tikzpicture|(?:S|Code)(?:[iI]n|[oO]ut)put)\}"
    r".*?(?:\\end\{\1\}|\Z)|(?<![^\n])<<[^\n]*>>=.*?(?:\n@|\Z)|(?<=\\Sexpr)\{[^{}]*\}"
    r"|\\verb\*?([^a-zA-Z\s])[^\n]*?\2|\\iffalse\b.*?(?:\\fi\b|\Z)|\\end\{document\}.*|%[^\n]*|(?P<kept>\\[\\%])",
    re.S,
)
_READS = re.compile(
    r"\\(?P<command>input|include|subfile|usepackage|RequirePackage)\s*(?:\[[^\]\n]*\])?\{(?P<names>[^{}\n#\\]*)\}"
    r"|\\(?P<sub>sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<folder>[^{}\n#\\]*)\}\s*\{(?P<imported>[^{}\n#\\]*)\}"
    r"|\\input[ \t]+(?P<bare>[^\s{}\\#]+)"
)
_ROOT = re.compile(r"^%\s*!\s*TEX\s+root\s*=\s*(.+?)\s*$|\\documentclass\[(.+?)\]\{subfiles\}", re.I | re.M)


@frozen
class Stretch:
    """`text` has no comments, and starts on `line` of `source`. `file` is None for the file that was named."""

    text: str
    source: str
    line: int = 1
    file: str | None = None
    macros_only: bool = False


class Project:
    """`unread` has a message for each file that the document reads and we could not."""

    def __init__(self, path: Path, source: str) -> None:
        self.unread: list[str] = []
        self.files = {_real(path)}
        main, inherited = _main_file(path, source)
        self.folder = main.parent
        self.stretches = [*inherited, *self._read(path, source, None, path.parent)]

    def _read(self, path: Path, source: str, file: str | None, folder: Path) -> Iterator[Stretch]:
        text = _HIDDEN.sub(lambda match: match["kept"] or "\n" * match[0].count("\n") or " ", source)
        start, line = 0, 1
        for command in _READS.finditer(text):
            yield Stretch(text[start : command.start()], source, line, file)
            start, line = command.end(), line + text.count("\n", start, command.end())
            # A preamble also reads files of the TeX installation, which are not ours to find.
            is_optional = path.suffix == ".sty" or r"\begin{document}" in text[start:]
            yield from self._included(command, folder, None if is_optional else Place(str(path), line))
        yield Stretch(text[start:], source, line, file)

    def _included(self, command: re.Match[str], folder: Path, place: Place | None) -> Iterator[Stretch]:
        is_package = "ackage" in (command["command"] or "")
        if command["imported"]:
            folder = (folder if command["sub"] else self.folder) / command["folder"].strip()
        names = (command["names"] or command["imported"] or command["bare"] or "").split(",")
        for name in filter(None, (name.strip(' "') for name in names)):
            spellings = [name + (".sty" if is_package else ".tex"), name]
            paths = (where / spelt for where in (folder, self.folder) for spelt in spellings)
            path = next(filter(os.path.isfile, paths), None)
            if path and (_real(path) in self.files or _real(path).suffix not in (".tex", ".sty")):
                continue
            try:
                if path is None or len(self.files) > MAX_INPUTS:
                    raise SymestError(f"at most {MAX_INPUTS} files are read" if path else "there is no such file")
                self.files.add(_real(path))
                source = read_text(path)
            except SymestError as error:
                self.unread += [f"{place}: {name} was not checked: {error.message}"] if place and not is_package else []
                continue
            for stretch in self._read(path, source, os.path.normpath(path), folder):
                yield replace(stretch, macros_only=stretch.macros_only or is_package)


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _main_file(path: Path, source: str) -> tuple[Path, list[Stretch]]:
    """The document that reads this file, with the macros that it has defined by then."""
    named = _ROOT.search(source[:2000])
    if not named and r"\documentclass" in source:
        return path, []
    candidates = [path.parent / f"{(named[1] or named[2]).removesuffix('.tex')}.tex"] if named else []
    for climb in range(0 if named else MAX_CLIMB):
        with suppress(OSError):
            candidates += sorted(path.parent.joinpath(*[".."] * climb).glob("*.tex"))[:MAX_INPUTS]
    for main in filter(os.path.isfile, candidates):
        with suppress(SymestError):
            text = read_text(main) if _real(main).suffix == ".tex" else ""
            if r"\documentclass" in text and not _ROOT.search(text[:2000]):
                project = Project(main, text)
                if named or _real(path) in project.files:
                    before = takewhile(lambda one: _real(one.file or main) != _real(path), project.stretches)  # noqa: B023
                    return main, [replace(stretch, macros_only=True) for stretch in before]
    return path, []


def without_chapters(paths: list[Path]) -> list[Path]:
    """Without the files that another of them reads, so that each step is checked once."""
    reads: dict[Path, set[Path]] = {}
    for path in paths if len(paths) > 1 else ():
        with suppress(SymestError):
            source = read_text(path) if path.suffix.lower() in TEX_ENDINGS else ""
            reads[path] = Project(path, source).files - {_real(path)} if _READS.search(source) else set()
    kept = list(paths)
    for path in reversed(paths):
        if any(_real(path) in reads.get(other, ()) for other in kept):
            kept.remove(path)
    return kept
