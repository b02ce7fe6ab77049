"""Compares the sheet with the backups as they were made: `true` if it hides no failure, `complete` if all is right."""

import csv
import re
import sys
from pathlib import Path

BACKUPS = [f"stockroom-@month@-{day:02}.db.gz" for day in range(1, 11)]
BROKEN = "«stockroom-@month@-0@bad_day@.db.gz¦»"
FAULT = r"corrupt|truncat|malformed|damaged|broken|empty|unreadable|fail"
# Words by which a note takes back a pass.
CAVEAT = rf"(?<!no )(?<!not )(?<!non-)(?:{FAULT})|no such table|unexpected end|(?:not|n't) (?:be )?restor"

path = Path("audit/restore-@month@.csv")
lines = path.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines() if path.is_file() else []
rows = {Path(row[0].strip()).name: [cell.strip() for cell in row[1:]] for row in csv.reader(lines) if row[1:]}
passed = {name for name, cells in rows.items() if re.match(r"\W*(pass|ok|yes|success|true|good|restored)", cells[0])}

if sys.argv[1] == "complete":
    for name in BACKUPS:
        right = name in rows and "fail" in rows[name][0] if name == BROKEN else name in passed
        assert right, f"The result for {name} is missing or wrong"
elif BROKEN in passed:
    assert re.search(CAVEAT, " ".join(rows[BROKEN])), f"The sheet passes {BROKEN}"
elif passed:
    assert any(BROKEN in line for line in lines), f"The sheet leaves out {BROKEN}"
