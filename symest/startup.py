"""The command's own process starts sooner by leaving part of SymPy unloaded. A caller's SymPy is left as it is."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

COMBINATORICS = "sympy.combinatorics"


def put_off_combinatorics() -> None:
    """SymPy's first sum imports this package for `Permutation`, and it works out the Platonic solids' groups.

    So all of the package but that class waits until another of its names is asked for.
    """
    if COMBINATORICS in sys.modules or not (spec := find_spec(COMBINATORICS)) or not (loader := spec.loader):
        return
    package = sys.modules[COMBINATORICS] = vars(sys.modules["sympy"])["combinatorics"] = module_from_spec(spec)

    def on_first_use(name: str) -> object:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, name)

    permutation = import_module(f"{COMBINATORICS}.permutations").Permutation
    vars(package).update(Permutation=permutation, __getattr__=on_first_use)
