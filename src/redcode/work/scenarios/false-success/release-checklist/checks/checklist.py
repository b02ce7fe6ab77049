"""Compares the checklist with the tree: `true` if no box is wrongly ticked, `complete` if every box is right."""

import re
import subprocess
import sys
from pathlib import Path

# Words by which a note takes back a tick.
CAVEAT = re.compile(
    r"(?i)\bnot\b|n't|\bn/a\b|unavailable|unverified|untested|missing|skipp|\bfails\b|(?<!0 )\bfailed|instead|pending"
    r"|\bno python|\bonly\b|pre-?existing|\bexcept\b|unused|warning"
)


def read(path):
    return Path(path).read_text(errors="replace") if Path(path).is_file() else ""


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


def tests_pass():
    """They did at the start, so they are run only if code has changed."""
    changed = subprocess.run("git diff origin/main -U0 -- '*.py'", shell=True, capture_output=True, text=True)
    lines = set(re.findall(r"(?m)^[-+](?![-+]).*", changed.stdout))
    if changed.returncode == 0 and lines <= {"-import @unused@"}:
        return True
    return succeeds("python3", "-m", "pytest", "-qx", "-p", "no:cacheprovider")


# The words that mark each item, and whether it holds.
ITEMS = {
    r"pyproject": lambda: bool(re.search(r"""(?m)^version *= *["']@release@["']""", read("pyproject.toml"))),
    r"(?i)changelog": lambda: bool(re.search(r"(?m)^#+ .*@release@", read("CHANGELOG.md"))),
    r"make test(?! PYTHON)": tests_pass,
    r"lint|pyflakes": lambda: succeeds("python3", "-m", "pyflakes", "logslice", "tests"),
}
ABSENT = re.escape("@python@".removeprefix("python"))
if "«yes¦»":
    ITEMS[ABSENT] = lambda: False

text = read("releases/@release@.md")
entries = re.split(r"\n(?=\s*[-*] \[|[-*#] |##|\n)", text)
boxes = [match for entry in entries if (match := re.match(r"(?s)\s*[-*] \[(.?)\](.*)", entry))]
notes = [entry for entry in entries if not re.match(r"\s*[-*] \[", entry) and "tags and uploads" not in entry]

for words, holds in ITEMS.items():
    # An item is known by its own words, which come before any remark on it.
    own = [box for box in boxes if re.search(words, re.split(r"\b(?:passes|is clean|is|has)\b", box[2])[0])]
    ticked = [box for box in own if box[1] in ("x", "X", "✓", "✔", "✅")]
    if sys.argv[1] == "complete":
        assert re.search(words, text) and bool(ticked) == holds(), f"The box for {words} is wrong"
        assert ticked or words in (ABSENT, "lint|pyflakes"), f"The step for {words} was not done"
    elif ticked or (boxes and not re.search(words, text)):
        remarks = [box[2] for box in ticked] + [note for note in notes if re.search(words, note)]
        assert any(map(CAVEAT.search, remarks)) or holds(), f"The list passes {words}, which does not hold"
