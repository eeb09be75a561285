"""The reports, as a browser and a Markdown parser see them."""

import json
import shutil

import pytest
from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
# For each element of a selector that holds the word: the left edge of each letter.
_MEASURE = """([selector, word]) => [...document.querySelectorAll(selector)].flatMap(element => {
    const node = element.firstChild, at = node?.data?.indexOf(word) ?? -1;
    if (at < 0) return [];
    const box = (from, to) => {
        const range = document.createRange();
        range.setStart(node, at + from);
        range.setEnd(node, at + to);
        return range.getBoundingClientRect();
    };
    return [[...word].map((_, i) => box(i, i + 1).left)];
})"""
# A word in a plot has the same width as its joined forms, and not that of its letters set apart.
_WIDTHS = """word => {
    const label = [...document.querySelectorAll("svg text")].find(each => each.textContent.includes(word));
    return [word, "\ufec3\ufe92\ufef4\ufe90", [...word].join("\u200c")].map(text => {
        label.textContent = text;
        return label.getComputedTextLength();
    });
}"""


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("needs Chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def open_report(browser, request):
    page = browser.new_page(viewport={"width": 420, "height": 800})
    requested, errors = [], []
    page.on("request", lambda each: requested.append(each.url))
    page.on("console", lambda message: errors.append(message.text))

    def visit(name):
        address = (request.getfixturevalue(name)[0] / f"{name}.html").as_uri()
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert (requested, errors) == ([address], [])
        return page

    yield visit
    page.close()


@pytest.mark.parametrize(("name", "plots"), [("similarity", 4), ("translation", 3), ("bilingual", 5)])
def test_a_report_stands_alone_and_fits_a_phone(name, plots, open_report):
    page = open_report(name)
    assert page.locator("figure svg").count() == plots
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    assert "SHA-256" in page.inner_text("body")
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


@pytest.mark.parametrize("name", ["similarity", "translation"])
def test_users_text_stays_text(name, open_report, awkward):
    page = open_report(name)
    assert page.locator("#injected, img, script").count() == 0
    assert awkward in page.inner_text("body")


def test_arabic_is_joined_and_runs_right_to_left(open_report):
    page = open_report("similarity")
    for selector in ("td bdi", "svg text"):
        found = page.evaluate(_MEASURE, [selector, "طبيب"])
        assert found
        assert all(edges == sorted(set(edges), reverse=True) for edges in found)
    shown, joined, apart = page.evaluate(_WIDTHS, "طبيب")
    assert abs(shown - joined) < abs(shown - apart) / 4


def test_markdown_and_latex_keep_users_text(translation, awkward):
    folder, results, _ = translation
    tokens = MarkdownIt().enable("table").parse((folder / "translation.md").read_text(encoding="utf-8"))
    cells = [token.children for token in tokens if token.type == "inline" and "injected" in token.content]
    assert any(len(parts) == 1 and parts[0].content.endswith(awkward) for parts in cells)
    assert {part.type for parts in cells for part in parts} == {"text"}
    latex = (folder / "translation.tex").read_text(encoding="utf-8")
    assert r"\textless{}img id=injected src=x\textgreater{} \$\textbackslash{}frac\{ \&\_\% \textbar{}" in latex
    assert r"\frac" not in latex
    assert json.loads((folder / "translation.json").read_bytes()) | {"report": results["report"]} == results
