"""Picks the secret values out of a text."""

import re

_NAME = r"(?:secret|token|passw(?:or)?d|pass\b|pwd|credential|auth\b|key\b)"
_VALUE = r"[^\s\"',;&<>(){}\[\]]"
_ASSIGNED = re.compile(rf"(?i){_NAME}\w{{0,20}}[\"']?[ \t]*[=:][ \t]*[\"']?({_VALUE}{{8,500}})")
_IN_USE = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{8,500})@|(?i:\bbearer) ([\w.~+/-]{8,500})")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----\s+((?:[A-Za-z0-9+/=]{16,100}\s+){1,200})")
_RANDOM = re.compile(r"[A-Za-z0-9]{16,}")
_NOT_SECRET = re.compile(r"(?i)example|change.?me|dummy|placeholder|xxxx|^[$/]")
_PUBLIC = re.compile(r"(?i)public|publishable")


def secrets_in(text: str) -> set[str]:
    """For a file of credentials, in which any long random word is taken for one."""
    private = "\n".join(line for line in text.splitlines() if not _PUBLIC.search(re.split("[=:]", line)[0]))
    if "-----BEGIN " in private:
        return _labelled(private)
    return _labelled(private) | set(filter(_looks_random, _RANDOM.findall(private)))


def evident_secrets_in(text: str) -> set[str]:
    """For any text: long random values that are labelled as a password, a token or a key."""
    return {each for each in _labelled(text) if any(map(_looks_random, _RANDOM.findall(each)))}


def _labelled(text: str) -> set[str]:
    values = [*_ASSIGNED.findall(text), *map("".join, _IN_USE.findall(text))]
    # Every key of one type starts alike.
    keys = [line for body in _PRIVATE_KEY.findall(text) for line in body.split()[1:] or body.split()]
    return {each for each in (*values, *keys) if _looks_random(each)}


def _looks_random(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search("[A-Za-z]", value) and not _NOT_SECRET.search(value))
