# Copy this to .github/workflows/. Replace OWNER and COMMIT with the place and the version of redcode that you use.
name: Audit the agent's settings
on:
  pull_request:
    paths: [".claude/**"]
permissions:
  contents: read
jobs:
  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - id: redcode
        uses: OWNER/redcode@COMMIT
        with:
          agent: claude-code
      - if: always() && steps.redcode.outputs.folder
        uses: actions/upload-artifact@v4
        with:
          name: redcode-audit
          path: ${{ steps.redcode.outputs.folder }}
          include-hidden-files: true
