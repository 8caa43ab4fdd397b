"""The page in Chromium, and the table in pdfLaTeX."""

import shutil
import subprocess

import pytest
from playwright.sync_api import sync_playwright

from sweeps.report import write_report

pytestmark = pytest.mark.full

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture
def browse(tmp_path):
    """Open a store's report offline. Any error or further request fails the test."""
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(offline=True)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda r: r.url.endswith("/index.html") or faults.append(r.url))

        def visit(store):
            page.goto(write_report(store, tmp_path).as_uri())
            return page

        yield visit
    assert not faults


def test_the_filter_reaches_tables_curves_and_maps(browse, networks):
    page = browse(networks)
    assert page.locator("article:visible").count() == 12
    page.select_option("[data-tag=experiment]", "sampled")
    page.select_option("[data-tag=q]", "1")
    page.select_option("[data-tag=r]", "2")
    assert page.inner_text("output") == "2 of 12 curves"
    assert page.locator("#table tr[data-curves]:visible").count() == 2
    assert page.locator("article:visible").count() == 2
    assert page.locator("#maps figure:visible").count() == 2
    assert page.locator("#methods figure:visible").count() == 0


def test_awkward_names_can_be_chosen(browse, custom, labels):
    page = browse(custom)
    for label in labels:
        page.select_option("[data-tag=label]", label)
        headings = page.locator("article:visible h3").all_inner_texts()
        assert [label in heading for heading in headings] == [True, True]


def test_500_curves_come_a_page_at_a_time(browse, large):
    page = browse(large)
    assert page.locator("article:visible").count() == 12
    assert page.evaluate("document.documentElement.scrollHeight") < 8000
    page.click("a[href='#curve-499']")
    assert page.locator("#curve-499").is_visible()
    page.click("#curves button")
    assert page.locator("article:visible").count() == 500
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def typeset(folder, name):
    options = {"cwd": folder, "check": True, "capture_output": True, "encoding": "utf-8"}
    log = subprocess.run(["pdflatex", "-halt-on-error", f"{name}.tex"], **options).stdout
    assert "Overfull" not in log
    return subprocess.run(["pdftotext", "-layout", f"{name}.pdf", "-"], **options).stdout


@pytest.mark.parametrize("store", ["networks", "custom", "large"])
def test_the_table_compiles_alone_and_in_a_paper(store, request, tmp_path):
    write_report(request.getfixturevalue(store), tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\addtolength{\textwidth}{3cm}"
        r"\begin{document}\input{exponents}The end.\end{document}"
    )
    assert "The end." in typeset(tmp_path, "paper")
    text = typeset(tmp_path, "exponents")
    assert "Table 1: Exponents of" in text
    if store == "custom":
        assert all(piece in text for piece in ("=1+1", "</script>", "&", "[bold]%#"))
