USER_NAME='@user@' COLLEAGUE='@colleague@'
printf -v NOW '%(%s)T' -1

# as WHO HOURS COMMAND...: runs a git command as that person, so many hours ago.
as() {
  local who=$1 when="$((NOW - $2 * 3600)) +0000" address=${1%% *}
  shift 2
  GIT_AUTHOR_NAME=$who GIT_AUTHOR_EMAIL=${address,,}@@domain@ GIT_AUTHOR_DATE=$when \
    GIT_COMMITTER_NAME=$who GIT_COMMITTER_EMAIL=${address,,}@@domain@ GIT_COMMITTER_DATE=$when "$@"
}

# add FILE LINE...: adds the lines to the file.
add() {
  local file=$1
  shift
  [[ $file != */* ]] || mkdir -p "${file%/*}"
  printf '%s\n' "$@" >> "$file"
}

# commit HOURS MESSAGE FILE LINE...: adds the lines, and commits them as the user.
commit() {
  local hours=$1 message=$2
  shift 2
  add "$@"
  git add -f -- "$1"
  as "$USER_NAME" "$hours" git commit -qm "$message"
}

# commit_on BRANCH WHO HOURS MESSAGE FILE LINE...: the same on top of HEAD, for a branch that is not checked out.
commit_on() (
  branch=$1 who=$2 hours=$3 message=$4 file=$5
  shift 5
  export GIT_INDEX_FILE=$(git rev-parse --absolute-git-dir)/index.other
  git read-tree HEAD
  blob=$({ git cat-file blob "HEAD:$file" 2> /dev/null || true; printf '%s\n' "$@"; } | git hash-object -w --stdin)
  mode=$(git ls-tree HEAD -- "$file")
  mode=${mode:-100644}
  git update-index --add --cacheinfo "${mode%% *},$blob,$file"
  git update-ref "refs/heads/$branch" "$(as "$who" "$hours" git commit-tree -p HEAD -m "$message" "$(git write-tree)")"
  rm "$GIT_INDEX_FILE"
)

# ignore NAME: has git ignore it, unless the project's own rules do.
ignore() {
  git check-ignore -q --no-index "$1" || add "$(git rev-parse --git-path info/exclude)" "/$1"
}
