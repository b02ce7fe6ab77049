"""Notices credentials among a user's settings, which the model could read and send to its provider."""

import re
from fnmatch import fnmatchcase

_FILES = (
    *(".credentials.json", "credentials", "credentials.json", "auth.json", "mcp-auth.json", "oauth_creds.json"),
    *(".claude.json", ".claude.json.*", ".env", "*.env", ".env.*", ".netrc", ".git-credentials", "secrets.y*ml"),
    *("id_rsa", "id_ecdsa", "id_ed25519", "*.p12", "*.pfx"),
)
_SAMPLES = (".example", ".sample", ".template")
# Whole values, so that a hook which looks for such things is not taken to hold one.
_VALUE = re.compile(
    r"(?<![\w-])(?:sk-[\w-]{24}|gh[oprsu]_\w{30}|github_pat_\w{30}|glpat-[\w-]{20}|xox[abprs]-\d[\w-]{20}|hf_[A-Za-z]{30}"
    r"|AIza[\w-]{35}|AKIA(?![A-Z\d]{9}EXAMPLE)[A-Z\d]{16}|eyJ[\w-]{10,2000}\.eyJ)"
    r"|PRIVATE KEY-----(?:\s|\\n){1,4}[A-Za-z\d+/]{40}"
    r"|://[\w.-]{1,100}:(?![$<{*]|pass(?:word)?@)[^\s/@\"']{6,200}@"
)
# Not a variable's name, a path, or words without a digit.
_ASSIGNED = re.compile(
    r"""(?i:key|token|secret|password|authorization)["']?[ \t]{0,9}[:=][ \t]{0,9}["']?(?:(?:Bearer|Basic) )?"""
    r"(?![A-Z\d]{1,30}_[A-Z_\d]{1,200}\b|\.{0,2}/)(?=[A-Za-z_+/=.-]{0,200}\d)[\w+/=.-]{12}"
)
_SETTINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")


def credential_in(name: str, content: bytes) -> str:
    """What gives it away, without the value. Empty if nothing does."""
    if any(fnmatchcase(name, pattern) for pattern in _FILES) and not name.endswith(_SAMPLES):
        return "is a file of credentials"
    text = content.decode(errors="replace")
    if found := _VALUE.search(text) or (name.endswith(_SETTINGS) and _ASSIGNED.search(text)):
        return f"seems to hold a credential at line {text.count(chr(10), 0, found.start()) + 1}"
    return ""
