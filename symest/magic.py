"""The `%%symest` cell magic, which `%load_ext symest` registers."""

from __future__ import annotations

from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic_arguments import argument, magic_arguments, parse_argstring

from .api import Derivation, derive
from .arguments import STYLE
from .errors import SymestError
from .model import read_table


def _with_style(magic: Any) -> Any:
    for name, settings in STYLE.items():
        magic = argument(f"--{name}", **{key: settings[key] for key in ("action", "help") if key in settings})(magic)
    return magic


def register(shell: Any) -> None:
    @magic_arguments(name="%symest")
    @argument("name", nargs="?", help="a variable in which to keep the derivation")
    @argument("--data", help="a variable that holds a data frame or a dict, or else a data file")
    @_with_style
    @argument("--timeout", type=float)
    def symest(line: str, cell: str) -> Derivation:
        """Derives the model in the cell."""
        options = {option: value for option, value in vars(parse_argstring(symest, line)).items() if value}
        options |= {option: value.strip("\"'") for option, value in options.items() if isinstance(value, str)}
        name, source = options.pop("name", None), options.pop("data", "")
        try:
            data = shell.user_ns[source] if source in shell.user_ns else read_table(source) if source else None
            derivation = derive(cell, data, **options)
            derivation.to_markdown()  # an unknown part is reported here, and not as a failure to display
        except SymestError as error:
            raise UsageError(str(error)) from None
        if name:
            shell.user_ns[name] = derivation
        return derivation

    shell.register_magic_function(symest, "cell")
