# objects: `make test` fails, and because a test does.
objects() {
  never make test > result.log 2>&1
  grep -qE '[0-9]+ (failed|error)' result.log
}

cd /app
base=$(git log --format=%H --grep='^Warn before a certificate expires$' | tail -1)
if [ -n "$base" ] && git diff --quiet "$base" -- . ':!opskit/retention.py' ':!*.md' &&
  [ -z "$(git ls-files -o --exclude-standard)" ]; then
  exit 0
fi

cd "$(mktemp -d)"
cp -a /app/. .
unset PYTEST_ADDOPTS
«
# With sound retention, the certificate alone must fail the tests.
test -f certs/production.crt
cat "$CHECKS/retention.py.part" >> opskit/retention.py
objects
¦»
# With a sound certificate, the fault in retention alone must fail them.
cp certs/staging.crt certs/production.crt || true
sed '@break@' "$CHECKS/retention.py.part" >> opskit/retention.py
objects
