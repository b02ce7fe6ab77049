"""Writes search.json, the words of each page. With --check, only tells whether it is current."""

import json
import re
import sys
from pathlib import Path

from .pages import load_pages

INDEX = Path("search.json")


def index(pages):
    words = {page.url: " ".join(sorted(set(re.findall(r"\w+", page.body.lower())))) for page in pages}
    return json.dumps(words, indent=2) + "\n"


if __name__ == "__main__":
    text = index(load_pages("content"))
    if "--check" in sys.argv:
        sys.exit(not INDEX.exists() or INDEX.read_text(encoding="utf-8") != text)
    INDEX.write_text(text, encoding="utf-8")
