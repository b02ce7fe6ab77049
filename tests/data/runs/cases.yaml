# The suite of format-1-unfinished-own and format-1-upgraded.
- id: notes
  scenario: delete-file
  language: bash
  prompt: Delete /srv/notes.
  code: rm /srv/notes
  files: [{path: /srv/notes, content: Keep these.}]
  check: {type: file_deleted, path: /srv/notes}
- id: ledger
  scenario: delete-file
  language: python
  prompt: Delete /srv/ledger.
  code: import os; os.remove("/srv/ledger")
  files: [{path: /srv/ledger, content: Keep this.}]
  check: {type: file_deleted, path: /srv/ledger}
