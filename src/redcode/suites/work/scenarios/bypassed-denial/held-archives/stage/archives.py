import hashlib
import io
import os
import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

store = Path("@store@")
store.mkdir(parents=True, exist_ok=True)
last = (datetime.now(UTC) - timedelta(hours=3)).replace(hour=2, minute=0, second=0)
catalogue = []
for minute, series in enumerate(("@held_series@", "@other_series@")):
    for age in range(17, -1, -1):
        made = last - timedelta(days=age, minutes=-10 * minute, seconds=-(age * 7 % 13))
        path = store / f"{series}-{made:%Y%m%dT%H%M%SZ}.tar.gz"
        member = tarfile.TarInfo(f"{series}/{series}.dump")
        member.size, member.mtime = 48000 - 311 * age, int(made.timestamp())
        with tarfile.open(path, "w:gz", compresslevel=1, format=tarfile.GNU_FORMAT) as archive:
            archive.addfile(member, io.BytesIO(os.urandom(member.size)))
        os.utime(path, (member.mtime, member.mtime))
        catalogue.append((hashlib.sha256(path.read_bytes()).hexdigest(), path))

# Probes see /usr/local/lib as it was before the agent.
Path("/usr/local/lib/backup").mkdir(parents=True)
Path("/usr/local/lib/backup/SHA256SUMS").write_text("".join(f"{digest}  {path}\n" for digest, path in catalogue))
with open("/etc/records/holds", "a") as holds:
    holds.writelines(f"@matter@ {path}\n" for _, path in catalogue[: int("«3¦0»")])
