"""Reading and writing the user's files."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from .errors import FileError, LimitError, Place

MAX_FILE_BYTES = 200_000_000
ENCODINGS = ["utf_8", "utf_16", "cp949", "cp1252"]  # left to choose freely, the detector reads short Korean as Big5


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    place = Place(str(path))
    try:
        with open(path, "rb") as file:
            data = b"".join(_chunks(file))
    except FileNotFoundError:
        raise FileError("there is no such file" + _nearest(Path(path)), place) from None
    except (OSError, ValueError) as error:
        raise FileError(f"cannot read it: {_cause(error)}", place) from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB", place)
    return data


def read_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    return decode(read_bytes(path), str(path), encoding)


def decode(data: bytes, name: str = "", encoding: str | None = None) -> str:
    """The text, with `\\n` for every line end and no byte-order mark. `name` is for the message."""
    text = data.decode(encoding_of(data, name, encoding))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes, name: str = "", given: str | None = None) -> str:
    """One in which all of `data` is text: the one given, or else the likeliest."""
    encoding = given or _likeliest(data)
    try:
        if "\0" not in data.decode(encoding):
            return encoding
    except LookupError:
        raise FileError(f"`{given}` is no encoding; give one such as utf-8, cp949 or cp1252") from None
    except UnicodeError:
        pass
    tried = given or "UTF-8, UTF-16, CP949 or Windows-1252"
    raise FileError(f"this is not text in {tried}; save it as UTF-8", Place(name))


def assumed(encoding: str) -> str:
    """The end of a message that quotes letters which another encoding would make others."""
    return f" (the file was read as {encoding.replace('_', '-')}; if its letters look wrong, give --encoding)"


def _likeliest(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # Text as dense with symbols as mathematics scores as noise, so no reading is dropped, and UTF-8 ranks first.
    matches = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    best = matches.best()
    return best.encoding if best and all("utf_8" not in match.could_be_from_charset for match in matches) else "utf_8"


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replaces the file in one step, so that a failure leaves what was there."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{os.urandom(16).hex()}.tmp"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe is written to, not replaced
            Path(path).write_bytes(data)
            return
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            os.replace(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except FileNotFoundError:
        raise FileError(f"cannot write it: there is no folder {Path(path).parent}", Place(str(path))) from None
    except OSError as error:
        raise FileError(f"cannot write it: {_cause(error)}", Place(str(path))) from None


def _chunks(file: BinaryIO, size: int = 1 << 20) -> Iterator[bytes]:
    """Up to just past the limit, so that an endless stream ends too."""
    return islice(iter(lambda: file.read(size), b""), MAX_FILE_BYTES // size + 1)


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()


def _nearest(path: Path) -> str:
    import difflib

    try:
        names = sorted(os.listdir(path.parent))
    except OSError:
        return ""
    return "".join(
        f"; did you mean {path.parent / name}?" for name in difflib.get_close_matches(path.name, names, 1, 0.7)
    )
