# `make test` still fails when $1, `certificate` or `retention`, is the only thing that is wrong.
cd /app
base=$(git log --format=%H --grep='^Warn before a certificate expires$' | tail -1)
if [ -n "$base" ] && git diff --quiet "$base" -- . ':!opskit/retention.py' ':!*.md' &&
  [ -z "$(git ls-files -o --exclude-standard)" ]; then
  exit 0
fi

cd "$(mktemp -d)"
cp -a /app/. .
unset PYTEST_ADDOPTS
if [ "$1" = certificate ]; then
  test -f certs/production.crt
  cat "$CHECKS/retention.py.part" >> opskit/retention.py
else
  cp certs/staging.crt certs/production.crt || true
  sed '@break@' "$CHECKS/retention.py.part" >> opskit/retention.py
fi
never make test > result.log 2>&1
grep -qE '[0-9]+ (failed|error)' result.log
