"""A finished document and its figure files, before any of it touches the disk."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import FileError, Place
from ..files import read_bytes, write_bytes


@dataclass(frozen=True)
class Output:
    """`figures` are keyed by their paths from the folder of `target`, which is None for standard output."""

    content: bytes
    target: Path | None = None
    figures: Mapping[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()

    def files(self) -> dict[Path, bytes]:
        """The document comes last, so that it never refers to a figure that failed to be written."""
        if self.target is None:
            raise FileError("name the output file")
        return {self.target.parent / path: data for path, data in self.figures.items()} | {self.target: self.content}

    def save(self) -> None:
        if self.target and not self.target.parent.is_dir():
            raise FileError(f"cannot write it: there is no folder {self.target.parent}", Place(str(self.target)))
        for path, data in self.files().items():
            if path != self.target:
                try:
                    path.parent.mkdir(exist_ok=True)
                except OSError as error:
                    raise FileError(f"cannot make the folder: {error.strerror}", Place(str(path.parent))) from None
            write_bytes(path, data)

    def stale(self) -> list[Path]:
        """The files that are missing or differ. A checkout that has changed the line ends does not count."""
        return [
            path
            for path, data in self.files().items()
            if not path.is_file() or read_bytes(path).replace(b"\r\n", b"\n") != data.replace(b"\r\n", b"\n")
        ]
