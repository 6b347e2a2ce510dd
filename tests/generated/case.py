from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Case:
    """`fault` takes the results as JSON, and says what is false in them. Those under `keys` were asked for."""

    text: str
    keys: list[str]
    fault: Callable[[dict], str | None]


def against(text, expected, tolerance=1e-5):
    """`expected` has each key's value, or the statuses of which it must have one; None where the oracle cannot tell."""

    def fault(results):
        for key, want in expected().items():
            found = results[key]
            if found["status"] == "undecided" or want is None:
                continue
            if isinstance(want, set):
                agrees = found["status"] in want
            else:
                value = found.get("interval", found.get("value"))
                agrees = value is not None and np.allclose(np.ravel(value), np.ravel(want), tolerance, tolerance)
            if not agrees:
                return f"{key} is {found['status']} {found.get('interval', found.get('value'))}, not {want}"
        return None

    return lambda *keys: Case(text, list(keys), fault)
