"""What a user declares: the model language, the families, models built in Python, and data files.

`reader` takes text to a `Problem` in stages, each of which refines one `Draft`:

    grammar   tokens, expressions, conditions, declarations, statements; `pasted` has the rewrites
    names     conventions, squares, definitions, entries, indexing, roles, shapes
    values    literals, binding; and from outside the text, data, tables, readings, headers, cells, footers
    ranges    families, distributions, supports, combinators, expectations, laws, ranges, inequalities
    checks    totals, mass, admissible, validation, summaries, feasibility, cautions
    asked     questions
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .listing import families_listing
    from .problem import Notation, Problem
    from .reader import read_model
    from .tables import read_table

__all__ = ["Notation", "Problem", "families_listing", "read_model", "read_table"]
_MODULES = dict(zip(__all__, ["problem", "problem", "listing", "reader", "tables"]))


def __getattr__(name: str) -> Any:
    """On first use, so that the families can be read without loading SymPy."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)
