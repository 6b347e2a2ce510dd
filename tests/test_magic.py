"""The example notebook, in a real kernel."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).parents[1] / "derivations" / "notebook.ipynb"


def test_the_example_notebook_shows_typeset_results(tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("%%symest\nx ~ Bernouli(theta)"))
    NotebookClient(notebook, timeout=300, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    *cells, mistake = [cell.outputs for cell in notebook.cells if cell.get("outputs")]
    coin, mean, density, expression, goals, report = [outputs[-1].data for outputs in cells]

    assert r"\hat\theta_{\mathrm{MAP}}" in coin["text/markdown"]
    assert float(mean["text/plain"]) == pytest.approx(2 / 3)
    assert r"20 \theta^3 (1 - \theta)" in density["text/latex"]
    assert "20" in expression["text/latex"]
    assert all(part in goals["text/markdown"] for part in ("1.625", "가능도", "data:image/svg+xml"))
    assert "wrong" in report["text/markdown"]
    assert "Bernoulli" in mistake[0].text and "Traceback" not in mistake[0].text
