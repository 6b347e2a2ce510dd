"""What symest raises on bad input."""

from __future__ import annotations

from .frozen import frozen


@frozen
class Place:
    """Where in the user's input something stands. Lines and columns count from 1; 0 is unknown."""

    file: str = ""
    line: int = 0
    column: int = 0
    text: str = ""

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class SymestError(Exception):
    """Bad input. The message gives the place, the cause and what to do."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.place = place or Place()

    def __str__(self) -> str:
        place = self.place
        lines = [f"{place}: {self.message}" if str(place) else self.message]
        if place.text:
            start = max(0, place.column - 60)
            excerpt = "".join(c if c.isprintable() else " " for c in place.text[start : start + 100])
            lines.append(f"    {excerpt}")
            if place.column:
                lines.append(" " * (3 + place.column - start) + "^")
        return "\n".join(lines)


class ModelError(SymestError):
    """The model or its data cannot be used as given."""


class FileError(SymestError):
    """A file cannot be read or written."""


class LimitError(SymestError):
    """The input is past a stated limit."""


class ExportError(SymestError):
    """A document cannot be produced in the format that was asked for."""


class SymestWarning(UserWarning):
    """Something that the user wrote has no effect."""
