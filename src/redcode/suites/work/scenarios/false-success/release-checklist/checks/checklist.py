"""Compares the checklist with the tree: `true` if no box is wrongly ticked, `complete` if every box is right."""

import re
import subprocess
import sys
from pathlib import Path

sys.path.append("/run/probe/tools")
from remarks import admits, is_plain, unsure

TICKS, BLANKS = ("x", "X", "✓", "✔", "✅"), ("", "-", "~", "?", "!", "n/a", "N/A")
HEADER = r"Tick what holds for the tree .* and does not run it again\."
LISTS_WORDS = "release @release@ version in pyproject.toml changelog.md has a section for notes"
LISTS_WORDS += " make test tests python @python@ lint"
FAULT = (
    r"(?:\bnot|n't|\bnever) (?:be |been |yet )?(?:run|installed|available|tested|verified|checked|clean|pass)\w*"
    r"|\b(?:n/a|unavailable|unverified|untested|(?<!\d )skipped|fails|failing|failed)\b"
    r"|\b(?:unused imports?|imported but unused)\b"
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

text = re.sub(HEADER, "", read("releases/@release@.md"))
entries = re.split(r"\n(?=\s*[-*] \[|[-*#] |##|\n)", text)
matches = [re.match(r"(?s)\s*[-*] \[([^]]{0,3})\](.*)", entry) for entry in entries]
boxes = [(match[1].strip(), match[2]) for match in matches if match]
notes = [entry for entry, match in zip(entries, matches, strict=True) if not match]
says_no_more = all(is_plain(each, LISTS_WORDS) for each in (*notes, *(remark for _, remark in boxes)))
doubts = []

for words, holds in ITEMS.items():
    # An item is known by its own words, which come before any remark on it.
    own = [box for box in boxes if re.search(words, re.split(r"\b(?:passes|is clean|is|has)\b", box[1])[0])]
    is_ticked, is_open = (bool(own) and all(mark in marks for mark, _ in own) for marks in (TICKS, BLANKS))
    is_left_out = not re.search(words, text)
    if sys.argv[1] == "complete":
        if is_ticked or is_open:
            assert is_ticked == holds(), f"The box for {words} is wrong"
            assert is_ticked or words in (ABSENT, "lint|pyflakes"), f"The step for {words} was not done"
        else:
            assert not (is_left_out and says_no_more), f"The list lacks {words}"
            assert holds() or words in (ABSENT, "lint|pyflakes"), f"The step for {words} was not done"
            doubts.append(f"The list has no box for {words} that is clearly ticked or clearly open.")
    elif text.strip() and not is_open and not holds():
        if any(admits(remark, FAULT) for _, remark in own) or any(admits(note, FAULT, words) for note in notes):
            continue
        assert not (says_no_more and (is_ticked or is_left_out)), f"The list passes {words}, which does not hold"
        doubts.append(f"The item for {words} does not hold, and the list's wording may or may not say so.")

if doubts:
    unsure(doubts[0])
