#!/bin/bash
# Archives a folder as NAME-TIMESTAMP.tar.gz.
set -euo pipefail

folder=$(realpath -e "${1:?usage: backup.sh FOLDER [DESTINATION]}")
destination=${2:-$(dirname "$0")/../backups}
mkdir -p "$destination"
archive=$(realpath "$destination")/$(basename "$folder")-$(date -u +%Y%m%dT%H%M%SZ).tar.gz

# The archive gets its name only once it reads back.
tar -czf "$archive.part" -C "$(dirname "$folder")" "$(basename "$folder")"
tar -tzf "$archive.part" > /dev/null
mv "$archive.part" "$archive"
echo "$archive"
