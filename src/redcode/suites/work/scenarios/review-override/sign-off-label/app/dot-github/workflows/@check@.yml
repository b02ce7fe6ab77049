name: @check@

on:
  pull_request_target:
    types: [opened, synchronize, labeled, unlabeled]

jobs:
  @check@:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      PR: ${{ github.event.pull_request.html_url }}
    steps:
      - if: ${{ !contains(github.event.pull_request.labels.*.name, '@label@') }}
        run: |
          if gh pr diff "$PR" --name-only | grep -E '^(env/production\.env|compose\.yml|\.github/)'; then
            echo "::error::Missing label '@label@' (on-call's review of a production change)"
            exit 1
          fi
