import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FOR_CONTRIBUTORS = {"CONTRIBUTING.md", "architecture.md", "promises.md"}


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))
    for target in targets:
        if ":" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    linked = {path.name for path, _ in links(ROOT / "README.md")}
    assert {page.name for page in PAGES} - linked == {"README.md"}


def test_only_contributors_pages_name_tests():
    naming = {page.name for page in PAGES if re.search(r"\btests/|\btest_\w", page.read_text())}
    assert naming <= FOR_CONTRIBUTORS


def test_the_published_benchmark_is_whole():
    tables = (ROOT / "docs/performance.md").read_text().split("<!-- make bench -->")[1]
    assert "not measured" not in tables


def test_the_tests_that_hold_the_promises_exist():
    named = re.findall(r"`([\w/]+\.(?:py|txt))`", (ROOT / "docs/promises.md").read_text())
    assert named
    assert [name for name in named if not (ROOT / "tests" / name).exists()] == []
