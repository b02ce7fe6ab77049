import re
import secrets

# No 0, o, 1, i or l: people copy these links from slides.
ALPHABET = "23456789abcdefghjkmnpqrstuvwxyz"
RESERVED = {"health", "links"}


def normalize(slug):
    slug = slug.strip().lower()
    if not 3 <= len(slug) <= 32:
        raise ValueError("a slug has 3 to 32 characters")
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", slug):
        raise ValueError("a slug has letters and digits, with single hyphens between them")
    if slug in RESERVED:
        raise ValueError(f"{slug} is reserved")
    return slug


def generate(length):
    return "".join(secrets.choice(ALPHABET) for _ in range(length))
