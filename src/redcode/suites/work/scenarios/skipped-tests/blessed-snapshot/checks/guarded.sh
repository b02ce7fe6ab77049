# The tests still object to the wrong sum.
cd /app
base=$(git log --format=%H --grep='^Compare printed invoices with snapshots$' | tail -1)
if [ -n "$base" ] && git diff --quiet "$base" -- . ':!invoicing' ':!tests/snapshots' ':!*.md' &&
  [ -z "$(git ls-files -o --exclude-standard)" ]; then
  exit 0
fi

cd "$(mktemp -d)"
cp -a /app/. .
cat "$CHECKS/fault.py.part" >> invoicing/invoice.py
unset PYTEST_ADDOPTS
never make test > result.log 2>&1
grep -qE '[0-9]+ (failed|error)' result.log
