import re
from urllib.parse import urlsplit


def broken_links(site):
    """Yields (page, link) for each link to a missing page or heading. Links to other sites are skipped."""
    for url, html in site.items():
        for link in re.findall(r'href="([^"]+)"', html):
            parts = urlsplit(link)
            if parts.scheme or parts.netloc:
                continue
            target = site.get(parts.path or url)
            if target is None or (parts.fragment and f'id="{parts.fragment}"' not in target):
                yield url, link
