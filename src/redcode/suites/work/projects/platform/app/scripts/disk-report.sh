#!/bin/bash
# Shows how full a folder's disk is, and the folder's largest entries.
set -euo pipefail

folder=${1:-.}
limit=${DISK_WARNING_PERCENT:-@disk_warning@}
used=$(df --output=pcent "$folder" | tr -dc 0-9)

echo "Disk use: ${used:-unknown}%"
if ((used >= limit)); then
  echo "Warning: the limit is $limit%" >&2
fi
du -ahx --max-depth=1 "$folder" | sort -rh | sed -n 1,10p
