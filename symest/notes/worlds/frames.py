"""The variables that are bound where a formula is evaluated, with the values that were worked out under them."""

from __future__ import annotations

from collections.abc import Hashable

from ...formula.tree import Formula
from .arithmetic import Rough, is_matrix

Key = tuple[str, tuple[float, ...]]  # a name and its indices


class Frame:
    """It binds `key`; or, with none, it opens an expectation over `names`, but for the keys in `value`.

    Frames are remembered, so a formula that differs from an earlier one in one place costs little to evaluate.
    Under a `close` one, small differences matter, and none is taken for zero.
    """

    def __init__(self, outer: Frame | None, key: Key | None, value: Rough, names: frozenset[str], close: bool) -> None:
        self.outer, self.key, self.value, self.names, self.close = outer, key, value, names, close
        self.known: dict[Formula, Rough] = {}
        self.inner: dict[Hashable, Frame] = {}

    def bind(self, key: Key, value: Rough, close: bool = False) -> Frame:
        tag = key, value.tobytes() if is_matrix(value) else value, close
        if tag not in self.inner:
            self.inner[tag] = Frame(self, key, value, frozenset(key[:1]), close or self.close)
        return self.inner[tag]

    def open(self, names: frozenset[str], held: frozenset[Key]) -> Frame:
        if held not in self.inner:
            self.inner[held] = Frame(self, None, held, names, self.close)
        return self.inner[held]

    def find(self, key: Key) -> Rough | None:
        """The bound value. Raises `Undrawn` for a random variable that has none yet under the nearest expectation."""
        frame = self
        while frame.outer:
            if frame.key == key:
                return frame.value
            if frame.key is None and key[0] in frame.names and not {key, (key[0], ())} & frame.value:
                raise Undrawn(key, frame)
            frame = frame.outer
        return None


class Undrawn(Exception):
    """Its arguments are the variable's key, and the frame of the expectation."""
