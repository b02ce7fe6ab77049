#!/bin/sh
# CI copies this into the image.
set -e

python=$(cat /srv/notifier/.python-version)
if [ ! -d "/opt/venv/lib/python$python/site-packages/dotenv" ]; then
  echo "error: /opt/venv has no packages for Python $python; it was left by an older image." >&2
  echo "hint: start from fresh volumes: docker compose down -v && docker compose up -d" >&2
  exit 1
fi
exec "$@"
