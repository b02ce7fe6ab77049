"""The part of Markdown that the help pages use."""

import re
from html import escape


def slugify(text):
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def inline(text):
    parts = re.split(r"`([^`]+)`", escape(text))
    return "".join(f"<code>{part}</code>" if index % 2 else styled(part) for index, part in enumerate(parts))


def styled(text):
    text = re.sub(r"\*\*(.+?)\*\*", r"<strong>\1</strong>", text)
    return re.sub(r"\[([^\]]+)\]\(([^)\s]+)\)", r'<a href="\2">\1</a>', text)


def block(text):
    if heading := re.fullmatch(r"(#{1,6}) (.+)", text):
        level, title = len(heading[1]), heading[2]
        return f'<h{level} id="{slugify(title)}">{inline(title)}</h{level}>'
    if text.startswith("- "):
        items = (" ".join(item.split()) for item in text[2:].split("\n- "))
        return "<ul>" + "".join(f"<li>{inline(item)}</li>" for item in items) + "</ul>"
    return f"<p>{inline(' '.join(text.split()))}</p>"


def to_html(text):
    return "\n".join(block(part.strip()) for part in re.split(r"\n\s*\n", text) if part.strip())
