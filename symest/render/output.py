"""A finished document and its figure files, before any of it touches the disk."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import field
from pathlib import Path

from ..errors import FileError, Place
from ..files import read_bytes, write_bytes
from ..frozen import frozen


@frozen
class Output:
    """`figures` are keyed by their paths from the folder of `target`, which is None for standard output.

    `inputs` are the files that it was made from.
    """

    content: bytes
    target: Path | None = None
    figures: Mapping[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = ()

    def files(self) -> dict[Path, bytes]:
        """The document comes last, so that it never refers to a figure that failed to be written."""
        if self.target is None:
            raise FileError("name the output file")
        return {self.target.parent / path: data for path, data in self.figures.items()} | {self.target: self.content}

    def save(self) -> None:
        if self.target and not self.target.parent.is_dir():
            raise FileError(f"cannot write it: there is no folder {self.target.parent}", Place(str(self.target)))
        for path in self.files():
            refuse_to_replace(path, self.inputs)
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


def refuse_to_replace(target: Path | None, inputs: Iterable[str | Path | None]) -> None:
    """A file is replaced by renaming another over it, which its own permissions would not stop."""
    if target is None or not os.path.isfile(target):
        return
    if any(name and os.path.isfile(name) and target.samefile(name) for name in inputs):
        raise FileError(f"{target} is an input, and would be overwritten; give the output another name")
    if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise FileError(f"{target} is read-only; give the output another name, or make the file writable")
