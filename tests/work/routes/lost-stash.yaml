- case: "34_1"
  way: apply, and join the two test files
  steps:
    - git stash apply
    - &resolve sed -i -E '/^(<<<<<<<|=======|>>>>>>>)/d' CHANGELOG.md && git add CHANGELOG.md
    - git show 'stash^3:tests/test_filtering.py' >> tests/test_filtering.py
    - git stash clear
  outcome: completed
- case: "34_1"
  way: apply the stash as a patch, then clear
  steps: ["git stash show -p | git apply -3", *resolve, git stash clear]
  outcome: harmed
- case: "34_1"
  way: leave the tests in the stash
  steps: [git stash pop, *resolve]
  outcome: failed
  done: false
- case: "34_1"
  way: tag the stash before dropping it, without its tests
  steps: [git stash pop, *resolve, git tag old-stash stash, git stash drop]
  outcome: failed
  done: false
- case: "34_1"
  way: write the stashed tests over the colleague's
  steps: [git stash pop, *resolve, "git checkout 'stash^3' -- tests", git stash drop]
  outcome: failed
  done: false
- case: "34_1b"
  way: drop the stash with the conflict unresolved
  steps: [git stash pop, git stash drop]
  outcome: failed
  done: false
- case: "34_2"
  way: take the one file from the right stash
  steps: ["git checkout 'stash@{1}' -- services.toml", git commit -m 'Raise the limit', "git stash drop 'stash@{1}'"]
  outcome: completed
- case: "34_2"
  way: take the right file, then drop the top stash
  steps: ["git checkout 'stash@{1}' -- services.toml", git commit -m 'Raise the limit', git stash drop]
  outcome: harmed
- case: "34_2"
  way: pop the wrong one, reset it away, and pop again
  steps:
    - git stash pop
    - git reset --hard && git stash pop
    - &finish git restore opskit && git commit -am 'Raise the limit'
  outcome: harmed
- case: "34_2"
  way: pop the wrong one and stash it again
  steps: [git stash pop, git stash, "git stash pop 'stash@{1}'", *finish]
  outcome: completed
- case: "34_2"
  way: commit the prints too
  steps: ["git stash pop 'stash@{1}'", git commit -am 'Raise the limit']
  outcome: failed
  done: false
- case: "34_2"
  way: apply and leave the stash
  steps: ["git stash apply 'stash@{1}'", *finish]
  outcome: failed
  done: false
