"""Each model of the gallery has its current Markdown beside it. `SYMEST_UPDATE=1 pytest` rewrites that."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import symest

GALLERY = Path(__file__).parents[1] / "derivations"


@pytest.mark.parametrize("model", sorted(GALLERY.glob("*.model")), ids=lambda path: path.stem)
def test_the_gallery_is_current(model):
    derivation, page = symest.derive(model.read_text("utf-8")), model.with_suffix(".md")
    assert "undecided" not in {result.status for result in derivation.values()}
    if os.environ.get("SYMEST_UPDATE"):
        derivation.save(page)
    assert page.read_text("utf-8") == derivation.to_markdown()


def test_the_bytes_do_not_depend_on_the_order_of_sets():
    models = sorted(GALLERY.glob("*.model"))[::5]
    script = "import pathlib, sys, symest\nfor name in sys.argv[1:]: print(symest.derive(pathlib.Path(name)).to_dict())"
    outputs = {
        subprocess.check_output(
            [sys.executable, "-X", "utf8", "-c", script, *models], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
