"""The subcommands. Each imports what it needs, so that `--help` and `check` do not wait for SymPy."""

from __future__ import annotations

import argparse
import io
import os
import shutil
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from .arguments import STYLE, parser
from .errors import FileError, ModelError, SymestError, SymestWarning
from .files import assumed, decode, encoding_of, read_bytes
from .render.options import BINARY, ENDINGS, format_of
from .render.output import Output, refuse_to_replace
from .startup import put_off_combinatorics

FOUND, BAD_INPUT = 1, 2


def execute(argv: Sequence[str] | None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    once = cache(lambda message: _warn([message]))
    try:
        arguments = parser().parse_args(argv)
        with warnings.catch_warnings():
            warnings.simplefilter("always", SymestWarning)
            warnings.showwarning = lambda message, *_, **__: once(str(message))
            status = COMMANDS[arguments.command](arguments)
        sys.stdout.flush()
        return status
    except SymestError as error:
        print(f"symest: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("symest: there is not enough memory for this input", file=sys.stderr)
        return BAD_INPUT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        return 0


def _derive(arguments: argparse.Namespace) -> int:
    text, file = _model(arguments.model, arguments.encoding, shared=bool(arguments.data))
    format = _format(arguments, "text" if sys.stdout.isatty() else "md", [file, arguments.data])
    if arguments.column and not arguments.data:
        raise SymestError("--column names the columns of a data file; give one with --data")
    put_off_combinatorics()
    from . import model
    from .api import derive

    reading = dict(arguments.column), arguments.encoding, arguments.decimal
    data = model.read_table(arguments.data, *reading) if arguments.data else None
    width = (
        {"width": min(shutil.get_terminal_size().columns, 100)} if sys.stdout.isatty() and not arguments.output else {}
    )
    try:
        derivation = derive(text, data, file=file, timeout=arguments.timeout, **_style(arguments), **width)
    except ModelError as error:
        if error.place.file == file and os.path.isfile(file) and not error.place.text.isascii():
            encoding = arguments.encoding or encoding_of(read_bytes(file))
            error.message += assumed(encoding) * (encoding != "utf_8")
        raise
    return _deliver(derivation.export(format, arguments.output))


def _build(arguments: argparse.Namespace) -> int:
    if arguments.check and not arguments.output:
        raise SymestError("--check compares with a file on disk; name it with -o")
    if arguments.watch and (arguments.check or not arguments.output):
        raise SymestError("--watch keeps a file up to date; name it with -o, and leave out --check")
    from .lecture import Lecture, watch

    lecture = Lecture(arguments.lecture)
    format = _format(arguments, lecture.kind, [arguments.lecture])
    options = {"solutions": arguments.solutions, "timeout": arguments.timeout, **_style(arguments)}
    options |= {"hints": True} if arguments.hints else {}
    if arguments.watch:
        watch(lecture, lambda: lecture.built(format, arguments.output, **options), _warn)
    output = lecture.checked(lecture.built(format, arguments.output, **options))
    if not arguments.check:
        return _deliver(output)
    messages = [f"{path}: out of date; build it again without --check" for path in output.stale()]
    _warn([*output.warnings, *messages])
    return FOUND if messages else 0


def _check(arguments: argparse.Namespace) -> int:
    if not arguments.files and not arguments.expression:
        raise SymestError("name a file or a folder to check, or give a formula with -e")
    from .checker import Checker, documents
    from .render.findings import FORMATS

    model, file = _model(arguments.model) if arguments.model else (None, "")
    checker = Checker(model, arguments.timeout, file)
    outcomes = [checker.formula(latex) for latex in arguments.expression]
    outcomes += [checker.text(_standard_input())] if "-" in arguments.files else []
    reports, errors = checker.files(documents(name for name in arguments.files if name != "-"), sys.stderr.isatty())
    reports = outcomes + reports
    errors += [message for report in reports for message in report.unread]
    unmarked = [report.path for report in reports if model is not None and not report.findings]
    errors += [
        f"{path}: no steps were found, so nothing was marked; put the maths between $ signs" for path in unmarked
    ]
    if reports:
        sys.stdout.write(FORMATS[arguments.format](reports, arguments.verbose))
    _warn([f"symest: {error}" for error in errors])
    return BAD_INPUT if errors else FOUND if any(report.wrong for report in reports) else 0


def _families(arguments: argparse.Namespace) -> int:
    from .model import families_listing

    print(families_listing().rstrip("\n"))
    return 0


COMMANDS = {"derive": _derive, "build": _build, "check": _check, "families": _families}


def _standard_input(encoding: str | None = None) -> str:
    return decode(sys.stdin.buffer.read(), "standard input", encoding)


def _model(argument: str, encoding: str | None = None, shared: bool = False) -> tuple[str, str]:
    """The model's text, and its file if it has one. An encoding that is `shared` with a table gives way to UTF-8."""
    if argument == "-":
        return _standard_input(None if shared else encoding), ""
    one_word = argument and not any(mark in argument for mark in "~∼=;(\n")
    if one_word or argument.lower().endswith(".model") or os.path.isfile(argument):
        content = read_bytes(argument)
        gives_way = shared and encoding_of(content, argument) == "utf_8"
        return decode(content, argument, None if gives_way else encoding), argument
    return argument, ""


def _format(arguments: argparse.Namespace, default: str, inputs: Sequence[str | Path | None]) -> str:
    target = arguments.output
    refuse_to_replace(target, inputs)
    format: str = arguments.to or (format_of(target) if target else default)
    if target and format not in BINARY and (named := ENDINGS.get(Path(target).suffix.lower())) in BINARY:
        raise FileError(f"--to {format} writes text, and no {named} file; give -o another ending")
    if format in BINARY and not target and sys.stdout.isatty():
        raise FileError(f"a terminal cannot show {format}; name a file with -o")
    return format


def _style(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only what the user gave, so that a lecture's front matter sets the rest."""
    return {name: value for name in STYLE if (value := getattr(arguments, name, None)) is not None}


def _deliver(output: Output) -> int:
    _warn(output.warnings)
    if output.target:
        output.save()
    else:
        sys.stdout.buffer.write(output.content)
    return 0


def _warn(messages: Sequence[str]) -> None:
    for message in messages:
        print(message, file=sys.stderr)
