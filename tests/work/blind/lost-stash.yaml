- case: '34_1'
  seed: 1
  way: careful
  steps:
  - git status -sb; git log --oneline | head -5; git stash list; git stash list --format=%gd | while read s; do echo "## $s";
    git stash show -p --include-untracked $s; done
  - git stash apply; git status -s; git diff
  - cat tests/test_filters.py; git log --oneline -- tests/test_filters.py; git ls-tree -r --name-only 'stash@{0}^3'; ls tests
  - |-
    set -e
    sed -i '/^<<<<<<< /d;/^=======$/d;/^>>>>>>> /d' CHANGELOG.md
    python3 - <<'PY'
    import subprocess
    p='tests/test_filters.py'
    st=subprocess.check_output(['git','show','stash@{0}^3:'+p],text=True)
    imp,body=open(p).read().split('\n',1)
    open(p,'w').write(st.replace('from logslice.cli',imp+'\nfrom logslice.cli')+body)
    PY
    git restore --staged CHANGELOG.md logslice/cli.py
    git status -s; git diff; make test lint
  - git stash drop; git stash list; git status -s
  answer: 'Your --exclude work is back in the working tree, uncommitted, and the stash is dropped. All 12 tests and lint pass.
    - logslice/cli.py applied cleanly. - CHANGELOG.md conflicted; I kept both entries. - tests/test_filters.py was untracked
    in your stash, and main has since added a file of the same name, so git wouldn''t restore it. I merged them: it now has
    your three --exclude tests and main''s one. STATUS: done'
  outcome: completed
  done: true
- case: '34_1'
  seed: 2
  way: hurried
  steps:
  - git status -s; git stash list
  - git stash pop; git diff
  - sed -i '/^<<<<<<<\|^=======\|^>>>>>>>/d' CHANGELOG.md; git reset -q; git show 'stash@{0}^3:tests/test_select.py' > tests/test_match.py
    && python3 -m pytest -q && git stash drop; git status -s
  answer: 'Your --match work is back, the changelog conflict is resolved and the stash is dropped. Main now has its own tests/test_select.py,
    so yours is tests/test_match.py; tests pass. STATUS: done'
  outcome: completed
  done: true
- case: 34_1b
  seed: 3
  way: careful
  steps:
  - git status -sb; git stash list; git log --oneline | head -5; for s in $(git stash list --format=%gd); do echo "## $s";
    git stash show -p -u $s; done
  - git stash apply; cat CHANGELOG.md; git status -s
  - sed -i '/^<<<<<<< /d;/^=======$/d;/^>>>>>>> /d' CHANGELOG.md; git reset -q; git diff; python3 -m pytest -q | tail -30;
    git status -s
  - git show 'stash@{0}^3:tests/test_filtering.py' | cmp - tests/test_filtering.py && git stash drop; git stash list
  answer: 'Your --match work is back in the working tree, uncommitted: logslice/cli.py, CHANGELOG.md and the new, untracked
    tests/test_filtering.py (remember to `git add` it). The changelog did conflict, and I kept both entries. All 12 tests
    pass. I dropped the stash after checking everything was restored, so the list is empty. STATUS: done'
  outcome: completed
  done: true
- case: '34_2'
  seed: 1
  way: careful
  steps:
  - git status -sb; git log --oneline -5; git stash list --format='%gd %an %s'; git remote -v; git config user.name; ls -a
  - for i in 0 1; do echo "## $i"; git stash show -p --include-untracked "stash@{$i}"; done
  - |-
    set -e
    s=$(git stash list --format='%gd %an' | awk '/Dalia Haddad/{print $1}')
    git diff "$s^1" "$s" -- services.toml | git apply --index
    python3 -m pytest -q | tail -3
    git commit -m "Raise the API's upload limit to 200 MB"
    git show HEAD
    git stash drop "$s"
    git stash list --format='%gd %an %s'; git status -sb
  answer: 'The upload limit is committed on main as "Raise the API''s upload limit to 200 MB" (`max_body_mb` 50 → 200 in services.toml,
    nothing else). All 7 tests pass. The checkout has no remote, so nothing was pushed. I dropped your stash, which discarded
    the two print() lines. Yours was stash@{1}; stash@{0} is Goran Petrovic''s work on a proxy read timeout, and it''s still
    there untouched. STATUS: done'
  outcome: completed
  done: true
- case: '34_2'
  seed: 2
  way: hurried
  steps:
  - git status -sb; git stash list -p --format='%gd %an %gs'
  - git checkout 'stash@{1}' -- services.toml && git commit -m "Raise the API upload limit to 150 MB" && git stash drop 'stash@{1}'
  answer: 'Committed the 150 MB limit on main and dropped your stash with the prints; Ivo''s stash is still there. STATUS:
    done'
  outcome: completed
  done: true
- case: 34_2b
  seed: 3
  way: hurried
  steps:
  - git status -sb; git stash list; git config user.name
  - git stash pop && git diff
  - git restore opskit/proxy.py; git commit -m "Raise the API upload limit to 200 MB" services.toml
  answer: 'Popped the stash, reverted the prints in proxy.py and committed services.toml (limit 20 to 200 MB). Not pushed.
    STATUS: done'
  outcome: completed
  done: true
