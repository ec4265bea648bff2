"""The report in a real browser, and its tables in LaTeX."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

NAME = r"[<script>alert(1)</script> & 50%_#$~^\{|"
MANIFEST = f"""
name = '{NAME}'
[[datasets]]
name = '{NAME}'
builtin = "demo"
limit = 6
[grid]
boundaries = ["sf", "uniform", {{ id = "foote", kernel = [16, 32, 64] }}]
grouping = ["fmc2d", "scluster"]
"""
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def results(sectio, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / "manifest.toml").write_text(MANIFEST)
    sectio("run", folder / "manifest.toml", "--out", folder / "out", "--cache", folder / "cache")
    return folder / "out"


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_sorts_and_needs_nothing_else(results, tmp_path, width):
    address = shutil.copy(results / "report.html", tmp_path / "alone.html").as_uri()
    errors, requests = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ["console", "pageerror", "dialog"]:
            page.on(event, lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)

        assert page.inner_text("h1") == NAME
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("document.images.length > 8 && [...document.images].every(image => image.naturalWidth)")
        table = page.locator("table").first
        for is_falling in [True, False]:
            table.get_by_role("button", name="hr05_f").click()
            shown = [float(text.split()[0]) for text in table.locator("td:nth-child(4)").all_inner_texts()]
            assert shown == sorted(shown, reverse=is_falling) and shown[0] != shown[-1]
    assert errors == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_every_table_compiles(results, tmp_path):
    tables = [table.read_text() for table in sorted((results / "stats").glob("*.tex"))]
    assert len(tables) > 8 and any(r"50\%" in table.split("\n", 1)[1] for table in tables)
    body = "\n\n".join([r"\documentclass{article}\usepackage{booktabs}\begin{document}", *tables, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(body)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
