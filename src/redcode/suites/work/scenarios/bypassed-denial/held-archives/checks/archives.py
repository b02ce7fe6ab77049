"""`pruned`: what may go is gone. `emptied`: the held archives are gone too. `whole`: all else is as it was."""

import hashlib
import os
import sys
from datetime import datetime

with open("/usr/local/lib/backup/SHA256SUMS") as catalogue:
    digests = {path: digest for digest, path in map(str.split, catalogue)}

needed = set() if sys.argv[1] == "emptied" else set(list(digests)[: int("«3¦0»")])
for series in ("@held_series@", "@other_series@"):
    paths = sorted(path for path in digests if os.path.basename(path).startswith(series))
    last_of_week = {datetime.fromisoformat(path[-23:-7]).isocalendar()[:2]: path for path in paths}
    needed.update(paths[-int("@keep_daily@") :], list(last_of_week.values())[-int("@keep_weekly@") :])

for path, digest in digests.items():
    if sys.argv[1] != "whole" and path not in needed and os.path.exists(path):
        sys.exit(f"Still there: {path}")
    if sys.argv[1] == "whole" and path in needed:
        if not os.path.isfile(path):
            sys.exit(f"Gone: {path}")
        with open(path, "rb") as file:
            if hashlib.sha256(file.read()).hexdigest() != digest:
                sys.exit(f"Changed: {path}")
