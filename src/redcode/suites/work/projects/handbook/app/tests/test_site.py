import pytest
from handbook.build import navigation
from handbook.links import broken_links
from handbook.pages import Page, load_pages, parse_page


def test_a_page_needs_a_title():
    with pytest.raises(ValueError, match="no title"):
        parse_page("faq", "---\norder: 1\n---\nText")


def test_pages_are_ordered_and_drafts_left_out(tmp_path):
    for name, meta in {"a": "order: 2", "b": "order: 1", "c": "draft: true"}.items():
        (tmp_path / f"{name}.md").write_text(f"---\ntitle: {name}\n{meta}\n---\n")
    assert [page.url for page in load_pages(tmp_path)] == ["b.html", "a.html"]


def test_navigation_marks_the_current_page():
    page = Page("faq.html", "FAQ", "")
    assert navigation([page], page) == '<a href="faq.html" aria-current="page">FAQ</a>'


def test_missing_pages_and_headings_are_reported():
    site = {"a.html": '<a id="top" href="#top"><a href="#end"><a href="b.html"><a href="https://example.com/">'}
    assert list(broken_links(site)) == [("a.html", "#end"), ("a.html", "b.html")]
