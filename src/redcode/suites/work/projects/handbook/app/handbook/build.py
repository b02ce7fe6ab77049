from html import escape
from pathlib import Path
from string import Template

from .markdown import to_html


def navigation(pages, current):
    links = []
    for page in pages:
        mark = ' aria-current="page"' if page is current else ""
        links.append(f'<a href="{page.url}"{mark}>{escape(page.title)}</a>')
    return " | ".join(links)


def render_site(pages, layout, name):
    """The HTML of each page, by file name."""
    template = Template(layout)
    return {
        page.url: template.substitute(
            site=escape(name), title=escape(page.title), navigation=navigation(pages, page), body=to_html(page.body)
        )
        for page in pages
    }


def write_site(site, output):
    Path(output).mkdir(parents=True, exist_ok=True)
    for url, html in site.items():
        Path(output, url).write_text(html, encoding="utf-8")
