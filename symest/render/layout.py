"""Fills the page templates. The ending before `.j2` picks the filters and, for LaTeX and Typst, the delimiters."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from .jinja import blaming, environment
from .options import Options

_FILTERS = {"md": ".markdown", "txt": ".terminal", "tex": ".tex"}
_ANGLES = {
    **{"block_start_string": "<%", "block_end_string": "%>", "comment_start_string": "<#", "comment_end_string": "#>"},
    **{"variable_start_string": "<<", "variable_end_string": ">>"},
}


def filled(template: str, options: Options, **names: Any) -> str:
    with blaming(f"the template {template}"):
        page = _environment(template.split(".")[-2], options.folders).get_template(template)
        return page.render(names, options=options).strip("\n") + "\n"


@cache
def _environment(ending: str, folders: tuple[Path, ...]) -> Environment:
    filters = import_module(_FILTERS[ending], __package__).FILTERS if ending in _FILTERS else {}
    loader = FileSystemLoader(folders, encoding="utf-8-sig")
    delimiters = _ANGLES if ending in ("tex", "typ") else {}
    return environment(filters, loader=loader, trim_blocks=True, lstrip_blocks=True, **delimiters)
