"""What the site's strict build cannot see: names left out of the reference, and links from the pages outside docs/."""

import re
from pathlib import Path

import pytest

import morphemb
import nmt

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("package", [morphemb, nmt])
def test_the_api_reference_has_every_public_name(package):
    listed = re.findall(rf"`{package.__name__}\.(\w+)`", (ROOT / "docs/reference/api.md").read_text(encoding="utf-8"))
    assert set(package.__all__) <= set(listed)


@pytest.mark.parametrize("name", ["README.md", "eval/README.md", "examples/README.md"])
def test_links_lead_to_files_and_headings(name):
    page = ROOT / name
    links = re.findall(r"\]\(([^:#)]+)(?:#([^)]+))?\)", page.read_text(encoding="utf-8"))
    assert links
    for target, anchor in links:
        headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
