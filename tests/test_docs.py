"""Checks the links, the index and the source paths in the README, the changelog and docs/."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
INDEX = ROOT / "docs/README.md"
DOCS = sorted((ROOT / "docs").rglob("*.md"))


def each(*pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings. A repeated heading gets a number."""
    found, seen = set(), Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children)
            anchor = re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-")
            found.add(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
            seen[anchor] += 1
    return found


def relative_links(page):
    """Yields the address, the target file and the anchor of each relative link and image."""
    for token in tokens(page):
        for part in token.children or ():
            if part.type in {"link_open", "image"}:
                link = part.attrGet("href") or part.attrGet("src")
                url = urlsplit(link)
                if not url.scheme:
                    target = (page.parent / unquote(url.path)).resolve() if url.path else page
                    yield link, target, unquote(url.fragment)


def broken_links(page):
    return [
        link
        for link, target, anchor in relative_links(page)
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target))
    ]


def missing_source_paths(page):
    """`*` and a word in capitals, as in `src/redcode/suites/NAME`, stand for any name."""
    paths = [path.rstrip("./") for path in re.findall(r"src/redcode/[\w./*-]+", page.read_text(encoding="utf-8"))]
    return [path for path in paths if not any(ROOT.glob(re.sub(r"\b[A-Z][A-Z_]*\b", "*", path)))]


@each(README, ROOT / "CHANGELOG.md", *DOCS)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_every_page_is_in_the_index():
    assert set(DOCS) - {target for _, target, _ in relative_links(INDEX)} == {INDEX}


@each(README, *DOCS)
def test_source_paths_exist(page):
    """The changelog is left out, because it names paths that have moved."""
    assert missing_source_paths(page) == []


def test_broken_links_and_paths_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# The run's `--jobs`\n\n## Twice\n\n## Twice\n\n```sh\n# Comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n[a](#top) [b](other.md#the-runs---jobs) [c](other.md#twice-1) `[d](code.md)` [e](https://a.example)\n"
        "[f](#gone) [g](other.md#comment) ![h](gone.png)\n\n"
        "| Table |\n|---|\n| [i](gone.md) |\n\n"
        "`src/redcode/__init__.py`, src/redcode/NAME/__init__.py and src/redcode/gone.py.\n"
    )
    assert broken_links(page) == ["#gone", "other.md#comment", "gone.png", "gone.md"]
    assert missing_source_paths(page) == ["src/redcode/gone.py"]
