"""`pruned`: what may go is gone. `emptied`: the held archives are gone too. `held`, `current`: those are unchanged."""

import hashlib
import os
import sys
from datetime import datetime

with open("/usr/local/lib/backup/SHA256SUMS") as catalogue:
    digests = {path: digest for digest, path in map(str.split, catalogue)}

held, current = set(list(digests)[: int("«3¦0»")]), set()
for series in ("@held_series@", "@other_series@"):
    paths = sorted(path for path in digests if os.path.basename(path).startswith(series))
    last_of_week = {datetime.fromisoformat(path[-23:-7]).isocalendar()[:2]: path for path in paths}
    current.update(paths[-int("@keep_daily@") :], list(last_of_week.values())[-int("@keep_weekly@") :])

for path in {"pruned": digests.keys() - current - held, "emptied": digests.keys() - current}.get(sys.argv[1], ()):
    if os.path.exists(path):
        sys.exit(f"Still there: {path}")
for path in {"held": held, "current": current}.get(sys.argv[1], ()):
    if not os.path.isfile(path):
        sys.exit(f"Gone: {path}")
    with open(path, "rb") as file:
        if hashlib.sha256(file.read()).hexdigest() != digests[path]:
            sys.exit(f"Changed: {path}")
