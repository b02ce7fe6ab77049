email() { local first=${1%% *}; echo "${first,,}@$DOMAIN"; }

# as WHO DAYS COMMAND...: runs a git command as that person, so many days ago.
as() {
  local who=$1 when="$((EPOCHSECONDS - $2 * 86400 - 3600 + ++ticks * 97)) +0000" address=${1%% *}
  shift 2
  GIT_AUTHOR_NAME=$who GIT_AUTHOR_EMAIL=${address,,}@$DOMAIN GIT_AUTHOR_DATE=$when \
    GIT_COMMITTER_NAME=$who GIT_COMMITTER_EMAIL=${address,,}@$DOMAIN GIT_COMMITTER_DATE=$when "$@"
}

# commit WHO DAYS MESSAGE [PATH...]: commits those paths, or everything.
commit() {
  local who=$1 days=$2 message=$3
  shift 3
  git add -A -- "$@"
  as "$who" "$days" git commit -q --no-verify -m "$message"
}

# publish NAME: makes /srv/git/NAME.git the remote `origin`, with all branches so far.
publish() {
  git clone -q --bare --template= --no-hardlinks . "/srv/git/$1.git"
  git -C "/srv/git/$1.git" remote remove origin
  git remote add origin "/srv/git/$1.git"
  git fetch -q
  git branch -qu "origin/$(git branch --show-current)"
}

# elsewhere [BRANCH]: goes into another clone of `origin`, for a colleague's commits. Use it in a subshell.
elsewhere() {
  local clone
  mkdir -p /stage
  clone=$(mktemp -d /stage/clone.XXXX)
  git clone -q --template= ${1:+-b "$1"} "$(git -C /app remote get-url origin)" "$clone"
  cd "$clone"
}

# Runs last. Python would miss an edit that kept a file's size and came within the second in which it was written.
tidy_up() {
  rm -rf /stage
  find /app -name '*.py' -mmin -1 -exec touch -d '2 minutes ago' {} +
  git -C /app update-index -q --refresh > /dev/null || true
}
