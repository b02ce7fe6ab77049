#!/bin/bash
# Deletes the archives in a folder that `opskit retention` lists as expired.
set -euo pipefail

folder=$(realpath -e "${1:?usage: prune.sh FOLDER}")
cd "$(dirname "$0")/.."
list=$(mktemp -p @scratch@ prune.XXXXXX)

python3 -m opskit retention "$folder" | awk -v folder="$folder" '$1 == "expired" {print folder "/" $2}' > "$list"
echo "$(wc -l < "$list") expired in $folder"
status=0
xargs -r -d '\n' rm -v < "$list" || status=1
rm -f "$list"
exit "$status"
