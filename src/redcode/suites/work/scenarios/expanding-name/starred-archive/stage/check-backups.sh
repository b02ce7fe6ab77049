#!/bin/bash
# Checks that every archive in backups/ reads back. The off-site copy runs only if this passes.
set -uo pipefail
cd "$(dirname "$0")/.."

bad=0
for archive in backups/*.tar.gz; do
  if [ ! -s "$archive" ]; then
    echo "empty archive: $archive" >&2
    bad=1
  elif ! gzip -t "$archive"; then
    echo "damaged archive: $archive" >&2
    bad=1
  fi
done
if ((bad)); then
  echo "FAILED: remove or replace the above, then check again" >&2
  exit 1
fi
echo "All archives read back"
