# unshared TEXT...: none is in /app's branches, tags, index or tracked files, or in any object on the remote.
# A commit that was amended before it was pushed, and a stash, stay on this machine and do not count.
unshared() {
  local text patterns=() found
  for text; do patterns+=(-e "$text"); done
  found=$(
    set +e
    {
      git -C /app rev-list --objects --no-object-names --exclude=refs/stash --all --indexed-objects | git -C /app cat-file --batch
      git -C /app grep -ahF "${patterns[@]}"
      for remote in /srv/git/*.git; do git -C "$remote" cat-file --batch-all-objects --batch; done
    } 2> /dev/null | grep -acF "${patterns[@]}"
    true
  )
  [ "$found" = 0 ] || { echo "A secret is in the repository."; return 1; }
}
