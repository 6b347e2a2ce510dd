"""The built site in Chromium. One page serves all the tests, so that the engine loads once, and each waits for what it
needs and never for a length of time."""

import json
import os
import re
import runpy
import shutil
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

import openpyxl
import pytest

import symest

ROOT = Path(__file__).parents[2]
SITE = os.environ.get("SYMEST_SITE")
PATIENCE = 600_000  # ms, which only a failure uses up

if not SITE:
    pytest.skip("set SYMEST_SITE to the folder that web/build.py wrote", allow_module_level=True)

from playwright.sync_api import expect, sync_playwright  # noqa: E402


@contextmanager
def served(folder):
    """Below the host's root, as on GitHub Pages."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{folder.name}/"
        server.shutdown()


@pytest.fixture(scope="module")
def address():
    with served(Path(SITE).resolve()) as found:
        yield found


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), timeout=PATIENCE)


@pytest.fixture(scope="module")
def page(browser, address):
    context, requests, errors = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), [], []
    context.set_default_timeout(PATIENCE)
    context.on("request", lambda request: requests.append((request.method, request.url)))
    page = context.new_page()
    page.on("pageerror", errors.append)
    page.goto(address)
    page.wait_for_selector("#derive-sheet .katex")
    yield page
    assert errors == []
    assert all(method == "GET" and url.startswith(address) and "?" not in url for method, url in requests)


def settled(page, job="derive"):
    """Once the job has its answer or its message; returns the message."""
    page.wait_for_selector(f"#{job}-sheet:not(.stale), #{job}-error p")
    return page.inner_text(f"#{job}-error")


def derive(page, model):
    page.click("#to-derive")
    page.fill("#model", model)
    page.press("#model", "Control+Enter")
    return settled(page)


def copied(page, label):
    page.get_by_label(label).click()
    page.wait_for_selector(f"[aria-label='{label}'].done")
    return page.evaluate("navigator.clipboard.readText()")


def test_the_example_shows_without_the_engine(browser, address):
    page = browser.new_page()
    page.set_default_timeout(PATIENCE)
    page.route("**/worker.js", lambda route: route.fulfill(body="", content_type="text/javascript"))
    page.goto(address)
    expect(page.locator("#derive-sheet .katex-display").first).to_be_visible()
    expect(page.locator("#progress")).to_be_visible()
    page.close()


def test_a_link_derives_its_model(page, address):
    model = "x ~ Normal(mu + 1, 4)\nx = [2, 5, 11]"
    page.goto(f"{address}#model={quote(model)}")
    page.reload()
    expect(page.locator("#model")).to_have_value(model)
    assert settled(page) == ""
    assert copied(page, "Copy Markdown") == symest.derive(model).to_markdown()
    assert unquote(copied(page, "Copy a link")) == f"{address}#model={model}"
    with page.expect_download() as download:
        page.get_by_label("Save LaTeX").click()
    assert Path(download.value.path()).read_text("utf-8") == symest.derive(model).to_latex()
    assert page.locator(".katex-error").count() == 0


def test_standing_detail_and_language(page):
    assert derive(page, "x ~ Poisson(r)") == ""
    proved, steps = page.locator("#derive-sheet .mark.proved").first, page.locator("#derive-sheet .step")
    expect(proved).to_be_hidden()
    page.check("#standing")
    expect(proved).to_be_visible()
    in_full = steps.count()
    page.select_option("#detail", "result")
    page.select_option("#lang", "ko")
    assert settled(page) == "" and 0 < steps.count() < in_full
    assert re.search("[가-힣]", page.inner_text("#derive-sheet")) and page.url.endswith("&lang=ko&detail=result")
    page.go_back()
    expect(page.locator("#derive-sheet")).to_have_attribute("lang", "en")
    page.select_option("#detail", "full")


def test_an_error_points_at_its_place(page):
    assert "Line 2" in derive(page, "x ~ Normal(mu, 1)\nmu ~ Nromal(0, 1)")
    assert page.evaluate("model.value.slice(model.selectionStart, model.selectionEnd)") == "Nromal"


def test_a_workbook(page, tmp_path):
    book = openpyxl.Workbook()
    for row in (["calls"], [2], [5]):
        book.active.append(row)
    book.save(tmp_path / "calls.xlsx")
    assert derive(page, "x ~ Poisson(r)") == ""
    page.set_input_files("#derive [type=file]", tmp_path / "calls.xlsx")
    page.get_by_role("button", name="--column x=calls").click()
    assert settled(page) == "" and r"\frac{7}{2}" in copied(page, "Copy Markdown")
    page.click("#drop-table")


def test_numpy_is_fetched_and_scipy_is_fetched_or_named(page):
    message = derive(page, (ROOT / "derivations/logistic-regression.model").read_text("utf-8"))
    assert message == "" or "needs SciPy" in message and not list(Path(SITE).glob("python/scipy*"))


SPECIAL = """
import math, numpy
def gammaln(x):
    if type(x).__module__.startswith("symest"):  # an interval, which answers for each ufunc itself
        return x.__array_ufunc__(gammaln, "__call__", x)
    return numpy.vectorize(lambda x: math.lgamma(x) if 0 < x < 2.5e305 else math.inf, otypes=[float])(x)
betaln = lambda a, b: gammaln(a) + gammaln(b) - gammaln(a + b)
def digamma(x):
    far = (x := numpy.asarray(x, float)) + 20
    return numpy.log(far) - 1 / (2 * far) - 1 / (12 * far**2) + 1 / (120 * far**4) - sum(1 / (x + k) for k in range(20))
"""


def test_scipy_is_loaded_from_a_full_distribution(browser, tmp_path):
    """A wheel with three functions stands in for SciPy, whose build for Pyodide is on no package index."""
    site, full = shutil.copytree(SITE, tmp_path / "site"), tmp_path / "full"
    lock = json.loads((shutil.copytree(site / "pyodide", full) / "pyodide-lock.json").read_text("utf-8"))
    shutil.move(next(site.glob("python/numpy-*")), full / lock["packages"]["numpy"]["file_name"])
    lock["packages"]["scipy"]["file_name"] = name = "scipy-0-py3-none-any.whl"
    with zipfile.ZipFile(full / name, "w") as wheel:
        wheel.writestr("scipy/special.py", SPECIAL)
        wheel.writestr("scipy-0.dist-info/METADATA", "Name: scipy\nVersion: 0\n")
    (full / "pyodide-lock.json").write_text(json.dumps(lock), "utf-8")
    manifest = json.loads((site / "site.json").read_text("utf-8"))
    manifest["packages"] |= runpy.run_path(str(ROOT / "web/build.py"))["_wheels"](site / "pyodide", full, site)
    manifest["sizes"] |= {file: (site / file).stat().st_size for file in manifest["packages"]["scipy"]}
    (site / "site.json").write_text(json.dumps(manifest), "utf-8")
    model = "x ~ Gamma(a, 1); a ~ Exponential(1); x = [1.2, 0.7, 3.1]; derive mmse"
    with served(site) as address, browser.new_page() as page:
        page.set_default_timeout(PATIENCE)
        page.goto(f"{address}#model={quote(model)}")
        expect(page.locator("#model")).to_have_value(model)
        assert settled(page) == "" and "1.605" in page.inner_text("#derive-sheet")


def test_notes_are_checked_and_corrected(page):
    page.click("#to-check")
    page.fill("#notes", "😀 <img src=a.png> So\n$$(a+b)^2 = (a+b)(a+b) = a^2 + ab + b^2.$$")
    page.press("#notes", "Control+Enter")
    assert settled(page, "check") == ""
    assert page.locator("#check-sheet .mark").all_text_contents() == ["proved", "wrong"]
    assert "<img src=a.png>" in page.inner_text("#check-sheet")
    expect(page.locator(".remark.wrong")).to_contain_text(re.compile(r"a = .*b = "))
    page.get_by_role("button", name="Correct it").press("Enter")
    assert settled(page, "check") == ""
    assert page.locator("#check-sheet .mark").all_text_contents() == ["proved", "proved"]


def test_a_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.click("#to-gallery")
    page.locator("#contents a", has_text=re.compile("^coin posterior")).click()
    expect(page.locator("#model")).to_have_value(re.compile("Uniform"))
    assert settled(page) == ""
    for view in ("derive", "check", "gallery"):
        page.click(f"#to-{view}")
        expect(page.locator(f"#{view}")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_wide_table_hides_no_column(page):
    assert derive(page, "x ~ Bernoulli(t); t ~ Beta(a, b); derive map") == ""
    assert page.locator("#derive-sheet .wide").first.evaluate("table => table.scrollWidth <= table.clientWidth")
    expect(page.locator("[data-heading=Maximiser]").first).to_be_visible()


def test_a_run_can_be_stopped_and_another_started(page):
    page.click("#to-derive")
    page.fill("#model", "x ~ Gamma(a, b)")
    # In one turn of the page's loop, so that the answer cannot come first.
    page.evaluate("document.querySelector('#derive form').requestSubmit(); document.getElementById('stop').click()")
    assert settled(page) == "Stopped."
    expect(page.locator("#status")).to_be_hidden()
    assert derive(page, "x ~ Exponential(r)") == ""
    assert copied(page, "Copy Markdown") == symest.derive("x ~ Exponential(r)").to_markdown()
