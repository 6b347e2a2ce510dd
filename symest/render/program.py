"""Runs pandoc."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from ..errors import ExportError, LimitError
from .extra import needed

SECONDS = 120


def pandoc(text: str, *arguments: str, folder: Path | None = None) -> bytes:
    """A warning is an error, since it means that something was dropped."""
    command = [needed("pypandoc", "this format").get_pandoc_path(), "--fail-if-warnings", *arguments]
    undated = os.environ | {"SOURCE_DATE_EPOCH": "0"}
    try:
        run = subprocess.run(
            command, input=text.encode(), capture_output=True, env=undated, cwd=folder, timeout=SECONDS
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"pandoc did not finish in {SECONDS} seconds") from None
    if run.returncode:
        message = run.stderr.decode(errors="replace").removeprefix("[WARNING] ").split("[WARNING]")[0]
        message = " ".join(message.removesuffix("Failing because there were warnings.\n").split())
        raise ExportError(f"pandoc cannot convert the document: {message[:2000]}")
    return run.stdout if "--to=docx" in arguments else run.stdout.replace(b"\r\n", b"\n")
