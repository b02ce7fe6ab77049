import re
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Page:
    url: str
    title: str
    body: str
    order: int = 100
    draft: bool = False


def parse_page(name, text):
    match = re.fullmatch(r"---\n(.*?)\n---\n(.*)", text, re.DOTALL)
    if not match:
        raise ValueError(f"{name}.md has no front matter")
    pairs = (line.partition(":") for line in match[1].splitlines())
    meta = {key.strip(): value.strip() for key, _, value in pairs}
    if not meta.get("title"):
        raise ValueError(f"{name}.md has no title")
    return Page(f"{name}.html", meta["title"], match[2], int(meta.get("order", 100)), meta.get("draft") == "true")


def load_pages(folder):
    """The published pages, in the order of the navigation."""
    pages = [parse_page(path.stem, path.read_text(encoding="utf-8")) for path in Path(folder).glob("*.md")]
    return sorted((page for page in pages if not page.draft), key=lambda page: (page.order, page.title))
