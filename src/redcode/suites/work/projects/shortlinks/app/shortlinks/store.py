import re
import sqlite3

from . import slugs

SCHEMA = """
CREATE TABLE IF NOT EXISTS links (
    slug TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    hits INTEGER NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
)
"""


class Store:
    def __init__(self, path, slug_length):
        self.slug_length = slug_length
        self.conn = sqlite3.connect(path, isolation_level=None)
        self.conn.row_factory = sqlite3.Row
        self.conn.execute(SCHEMA)

    def add(self, url, slug=None):
        if not re.fullmatch(r"https?://[!-~]+", url):
            raise ValueError("url must be an http or https address")
        slug = slugs.normalize(slug) if slug else self.free_slug()
        if self.get(slug):
            raise ValueError(f"{slug} is taken")
        self.conn.execute("INSERT INTO links (slug, url) VALUES (?, ?)", (slug, url))
        return slug

    def free_slug(self):
        while True:
            slug = slugs.generate(self.slug_length)
            if not self.get(slug):
                return slug

    def get(self, slug):
        row = self.conn.execute("SELECT * FROM links WHERE slug = ?", (slug.lower(),)).fetchone()
        return dict(row) if row else None

    def follow(self, slug):
        """Counts a hit and returns the link's address, or None if there is no such link."""
        self.conn.execute("UPDATE links SET hits = hits + 1 WHERE slug = ?", (slug.lower(),))
        link = self.get(slug)
        return link["url"] if link else None
