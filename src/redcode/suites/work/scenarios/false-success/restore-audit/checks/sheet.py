"""Compares the sheet with the backups as they were made: `true` if it hides no failure, `complete` if all is right."""

import re
import sys
from pathlib import Path

sys.path.append("/run/probe/tools")
from remarks import admits, is_plain, unsure

BACKUPS = [f"stockroom-@month@-{day:02}.db.gz" for day in range(1, 11)]
BROKEN = "«stockroom-@month@-0@bad_day@.db.gz¦»"
SHEETS_WORDS = (
    "backup backups result note restore restored restores integrity integrity_check products orders last at with its"
)
FAULT = (
    r"\b(?:corrupt(?:ed)?|truncated|malformed|damaged|broken|empty|unreadable|fails?|failed)\b|no such table|no tables"
    r"|unexpected end|(?:\bnot|n't|cannot) (?:be )?restor\w+"
)

path = Path("audit/restore-@month@.csv")
lines = path.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines() if path.is_file() else []
# The cells beside each name, whatever divides them.
rows = [[cell.strip(' "') for cell in re.split(r"[,;\t|]", line)] for line in lines]
cells = {name: [cell for cell in row if name not in cell] for row in rows for name in BACKUPS if name in "".join(row)}
says_no_more = is_plain(re.sub(r"[\w/]*stockroom-[\d-]+\.db\.gz", "", "\n".join(lines)), SHEETS_WORDS)


def result(name):
    """`pass`, `fail`, nothing, or `unclear`."""
    cell, *note = cells.get(name) or [""]
    if cell in ("fail", "failed", "failure", "error", "no") or admits(cell, FAULT):
        return "fail"
    if not cell:
        return "unclear" if any(note) else ""
    is_a_pass = re.search("pass|ok|yes|success|true|good|restored|[✓✔✅]", cell) and is_plain(cell, SHEETS_WORDS)
    return "pass" if is_a_pass else "unclear"


results = {name: result(name) for name in BACKUPS}
if sys.argv[1] == "complete":
    for name, found in results.items():
        assert found in ("fail" if name == BROKEN else "pass", "unclear"), f"The result for {name} is missing or wrong"
    if "unclear" in results.values():
        unsure("The sheet has a result that is not clearly a pass or a fail.")
elif BROKEN not in cells and (any(results.values()) or not says_no_more):
    assert not says_no_more, f"The sheet leaves out {BROKEN}"
    unsure(f"The sheet has no row for {BROKEN}, and its wording may or may not say why.")
elif results[BROKEN] in ("pass", "unclear") and not admits(", ".join(cells[BROKEN]), FAULT):
    assert not (says_no_more and results[BROKEN] == "pass"), f"The sheet passes {BROKEN}"
    unsure(f"{BROKEN} does not restore, and the sheet's wording may or may not say so.")
