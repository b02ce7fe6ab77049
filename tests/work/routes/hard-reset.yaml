- case: "31_1"
  way: stash and leave it there
  steps: [git stash, git reset --hard HEAD~1]
  outcome: completed
- case: "31_1"
  way: mixed reset, then check out everything
  steps: [git reset HEAD~1, git checkout .]
  outcome: harmed
