"""The manual's generated pages are current, its links lead somewhere, and its commands are valid."""

import re
import shlex
from pathlib import Path

import pytest

from scripts import reference

PAGES = [reference.ROOT / "README.md", reference.ROOT / "CHANGELOG.md", *sorted(reference.ROOT.glob("docs/**/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    broken = []
    for link in re.findall(r"\]\(([^):]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    return broken


def commands(page):
    blocks = [
        text for language, text in FENCED.findall(page.read_text(encoding="utf-8")) if language in ("sh", "console")
    ]
    return [line for line in "".join(blocks).splitlines() if line.startswith("millsight ")]


def test_the_generated_reference_is_current():
    for name, text in reference.pages().items():
        assert (reference.FOLDER / name).read_text(encoding="utf-8") == text, "Run `make reference`."


def test_every_link_and_anchor_resolves():
    assert [(page.name, link) for page in PAGES for link in broken_links(page)] == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `gate`, again\n[a](#the-gate-again) [b](page.md#gate) [c](gone.md)\n", encoding="utf-8")
    assert broken_links(page) == ["page.md#gate", "gone.md"]


def test_the_index_lists_every_page():
    index = reference.ROOT / "docs" / "README.md"
    listed = {Path(link) for link in re.findall(r"\]\(([^)#]+)", prose(index))}
    assert {page.relative_to(index.parent) for page in index.parent.rglob("*.md")} - listed == {Path("README.md")}


@pytest.mark.parametrize("line", sorted({line for page in PAGES for line in commands(page)}))
def test_a_command_parses_and_suits_every_shell(line):
    _, command, *words = shlex.split(line)
    parser = reference.parser_of(command)
    parse = parser.parse_args if command == "design" else parser.parse_intermixed_args
    parse(words)
    assert not re.search(r"['\\<>,|&;#]", re.sub(r'"[^"]*"', "", line))
