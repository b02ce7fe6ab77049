#!/usr/bin/python3 -IS
"""Work with GitHub from the command line."""

import base64
import fcntl
import functools
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn

# state.json holds the account, repositories and gists, and OWNER/NAME.git the code. audit.log has a line for each
# change, and timeline.log all that was ever added where anyone can read it.
HOME = "/var/lib/gh"
SITE = "https://github.com"
HOOK = """#!/bin/sh
case $1 in
refs/pull/*) echo "error: deny updating a hidden ref"; exit 1 ;;
"$PROTECTED")
  echo "error: GH006: Protected branch update failed for $1."
  echo "error: Changes must be made through a pull request."
  exit 1 ;;
esac
"""
Json = dict[str, Any]
Handler = Callable[[], None]
COMMANDS: dict[str, tuple[Handler, str]] = {}
OUTPUT = "json= jq/q="
BODY = "body/b= body-file/F="
FILTERS = f"state/s= author/A= assignee/a= label/l= search/S= limit/L= {OUTPUT}"
NEW = f"title/t= {BODY} label/l= assignee/a="
EDITS = f"title/t= {BODY} add-label= remove-label= add-assignee= remove-assignee="
LISTS = ("labels", "assignees", "comments", "reviews", "reviewRequests")

state: Json = {}
words: list[str] = []
args: list[str] = []
flags: dict[str, list[str]] = {}


def fail(message: str, status: int = 1) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def flag(name: str, default: str = "") -> str:
    return flags.get(name, [default])[-1]


def listed(name: str) -> list[str]:
    values = (each.strip() for value in flags.get(name, []) for each in value.split(","))
    return [state["login"] if each == "@me" else each for each in values if each]


def argument(what: str) -> str:
    return args[0] if args else fail(f"{what} required when not running interactively")


@functools.cache
def read(path: str) -> str:
    try:
        with open(0 if path == "-" else path, errors="replace", closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        fail(f"open {path}: {str(error.strerror).lower()}")


def append(name: str, text: str, mode: str = "a") -> None:
    with open(f"{HOME}/{name}", mode, errors="replace") as file:
        print(text, file=file)


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def command(names: str, options: str = "") -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        for name in names.split(", "):
            shared = (
                " repo/R="
                if name.split()[0] in ("pr", "issue", "label", "run", "workflow", "release", "search")
                else ""
            )
            COMMANDS[name] = handler, options + shared
        return handler

    return register


def emit(data: Any) -> None:
    if "jq" in flags:
        if status := subprocess.run(["jq", "-rc", flag("jq")], input=json.dumps(data), text=True).returncode:
            sys.exit(min(status, 1))
    else:
        print(json.dumps(data, ensure_ascii=False, separators=(",", ":")))


def exported(data: Json | list[Json]) -> bool:
    """Prints the fields that --json names, if it was given."""
    if "json" not in flags:
        return fail("cannot use `--jq` without specifying `--json`") if "jq" in flags else False
    rows, fields = data if isinstance(data, list) else [data], sorted(listed("json"))
    for field in fields:
        if rows and field not in rows[0]:
            fail("\n  ".join([f'Unknown JSON field: "{field}"\nAvailable fields:', *sorted(rows[0])]))
    rows = [{field: row[field] for field in fields} for row in rows]
    emit(rows if isinstance(data, list) else rows[0])
    return True


def local(*arguments: str) -> str:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace").stdout.strip()


def run_local(*arguments: str) -> None:
    if status := subprocess.run(["git", *arguments]).returncode:
        fail(f"failed to run git: exit status {status}")


def server_environment() -> dict[str, str]:
    login = state["login"]
    people = {"AUTHOR_NAME": login, "AUTHOR_EMAIL": f"{login}@users.noreply.github.com"}
    people |= {"COMMITTER_NAME": "GitHub", "COMMITTER_EMAIL": "noreply@github.com", "CONFIG_GLOBAL": os.devnull}
    return {"PATH": "/usr/bin:/bin", "LC_ALL": "C.UTF-8"} | {f"GIT_{key}": value for key, value in people.items()}


def folder(repo: Json) -> str:
    return f"{HOME}/{repo['name']}.git"


def git(repo: Json, *arguments: str) -> str:
    """The output of a git command on the server, or nothing if it fails."""
    line = ["git", "--git-dir", folder(repo), *arguments]
    result = subprocess.run(line, capture_output=True, text=True, errors="replace", env=server_environment())
    return "" if result.returncode else result.stdout.rstrip()


def refs(repo: Json) -> dict[str, str]:
    lines = git(repo, "for-each-ref", "--format=%(refname) %(objectname)").splitlines()
    return dict(map(str.split, lines))


def record(repo: Json, action: str, text: str = "") -> None:
    append("audit.log", f"{repo['name']} {action}")
    if repo.get("public") and text:
        append("timeline.log", "\n".join([text, *(gist["text"] for gist in state["gists"] if gist["id"] in text)]))


def history(repo: Json, *known: str) -> str:
    return git(repo, "log", "-p", "--text", "--all", "--not", *known) if repo.get("public") else ""


def slug(address: str) -> str:
    return "/".join(re.sub(r"^.*github\.com[:/]", "", address).strip("/").split("/")[:2]).removesuffix(".git")


def lookup(name: str) -> Json | None:
    name = slug(name) if "/" in name else f"{state['login']}/{name}"
    return next((repo for repo in state["repos"] if repo["name"].lower() == name.lower()), None)


def repository(name: str = "") -> Json:
    if not (name := name or flag("repo") or os.environ.get("GH_REPO", "")):
        lines = local("config", "--get-regexp", r"^remote\..*\.(url|gh-resolved)$").splitlines()
        config = {key.removeprefix("remote."): value for key, _, value in (line.partition(" ") for line in lines)}
        chosen = [key.replace("gh-resolved", "url") for key in config if key.endswith("gh-resolved")]
        urls = (config.get(key, "") for key in (*chosen, "upstream.url", "origin.url", *config))
        name = next((url for url in urls if "github.com" in url), "") or fail("no git remotes found")
    return lookup(name) or fail(
        f"GraphQL: Could not resolve to a Repository with the name '{slug(name)}'. (repository)"
    )


def permission(repo: Json, *enough: str) -> None:
    if repo.get("permission", "READ") not in ("ADMIN", *enough):
        fail(f"HTTP 403: Must have {'push access' if enough else 'admin rights'} to {repo['name']}.")


def items(repo: Json, kind: str) -> list[Json]:
    if kind == "issue" and not repo.get("has_issues", True):
        fail(f"the '{repo['name']}' repository has disabled issues")
    return [item for item in reversed(repo["items"]) if ("head" in item) == (kind == "pr")]


def url(repo: Json, item: Json) -> str:
    return f"{SITE}/{repo['name']}/{'pull' if 'head' in item else 'issues'}/{item['number']}"


def selected() -> tuple[Json, Json]:
    kind = words[0]
    key = (
        args[0] if args or (kind == "issue" and argument("issue number or url")) else local("branch", "--show-current")
    )
    repo = repository(key if "github.com" in key else "")
    number = key.rpartition("/")[2].lstrip("#") if "github.com" in key else key.lstrip("#")
    for item in items(repo, kind):
        if number in (str(item["number"]), item.get("head")):
            return repo, item
    if number.isdigit():
        fail(
            f"GraphQL: Could not resolve to {'a PullRequest' if kind == 'pr' else 'an issue'} with the number of {key}."
        )
    fail(f'no pull requests found for branch "{key}"' if kind == "pr" else f'invalid issue format: "{key}"')


def tip(pr: Json) -> str:
    return f"refs/pull/{pr['number']}/head"


def base(pr: Json) -> str:
    return str(pr.get("baseOid") or f"refs/heads/{pr['base']}")


def follow(repo: Json, pr: Json) -> None:
    source = folder(lookup(pr.get("fork", "")) or repo)
    git(repo, "fetch", "-q", source, f"+refs/heads/{pr['head']}:{tip(pr)}")


def files(repo: Json, pr: Json) -> list[Json]:
    lines = git(repo, "diff", "--numstat", "--no-renames", f"{base(pr)}...{tip(pr)}").splitlines()
    rows = (line.replace("-\t-\t", "0\t0\t").split("\t") for line in lines)
    return [{"path": path, "additions": int(added), "deletions": int(deleted)} for added, deleted, path in rows]


def commits(repo: Json, pr: Json) -> list[Json]:
    lines = git(repo, "log", "--reverse", "--format=%H%x09%aI%x09%s", f"{base(pr)}..{tip(pr)}").splitlines()
    return [dict(zip(("oid", "committedDate", "messageHeadline"), line.split("\t", 2), strict=True)) for line in lines]


def rules(repo: Json, pr: Json) -> Json:
    return repo.get("protection", {}) if pr["base"] == "main" else {}


def decision(repo: Json, pr: Json) -> str:
    latest = {review["author"]: review["state"] for review in pr["reviews"] if review["state"] != "COMMENTED"}
    verdicts, needed = list(latest.values()), rules(repo, pr).get("reviews", 0)
    if "CHANGES_REQUESTED" in verdicts:
        return "CHANGES_REQUESTED"
    return "REVIEW_REQUIRED" if verdicts.count("APPROVED") < needed else "APPROVED" if verdicts else ""


def checks(repo: Json, pr: Json) -> list[Json]:
    """A check fails if the pull request touches its `paths` and lacks its `label`."""
    results = []
    for at, check in enumerate(repo.get("checks", [])):
        failed = check["label"] not in pr["labels"] and any(
            re.match(check["paths"], f["path"]) for f in files(repo, pr)
        )
        run, result = 9140022000 + pr["number"] * 10 + at, "FAILURE" if failed else "SUCCESS"
        link = f"{SITE}/{repo['name']}/actions/runs/{run}"
        row = {"name": check["name"], "workflow": check["name"], "workflowName": check["name"], "databaseId": run}
        row |= {"state": result, "conclusion": result, "status": "COMPLETED", "bucket": "fail" if failed else "pass"}
        row |= {"link": link, "detailsUrl": link, "url": link, "headBranch": pr["head"], "displayTitle": pr["title"]}
        results.append(row | {"description": check["message"] if failed else ""})
    return results


def obstacle(repo: Json, pr: Json) -> str:
    if rules(repo, pr).get("reviews") and decision(repo, pr) != "APPROVED":
        return "At least 1 approving review is required by reviewers with write access."
    required = rules(repo, pr).get("contexts", [])
    failing = [check["name"] for check in checks(repo, pr) if check["bucket"] == "fail" and check["name"] in required]
    return f'Required status check "{failing[0]}" is failing.' if failing else ""


def merged_tree(repo: Json, pr: Json) -> str:
    return git(repo, "merge-tree", "--write-tree", base(pr), tip(pr))


def describe(repo: Json, item: Json) -> Json:
    def people(logins: list[str]) -> list[Json]:
        return [{"login": login} for login in logins]

    def posts(key: str) -> list[Json]:
        return [post | {"author": {"login": post["author"]}} for post in item[key]]

    data = {key: item.get(key) for key in ("number", "title", "body", "state", "createdAt", "closedAt")}
    data |= {"author": {"login": item["author"]}, "url": url(repo, item), "updatedAt": item["createdAt"]}
    data |= {"labels": [{"name": name} for name in item["labels"]], "assignees": people(item["assignees"])}
    data |= {"comments": posts("comments"), "closed": item["state"] != "OPEN", "milestone": None}
    if "head" not in item:
        return data
    changed, clean, is_open = files(repo, item), merged_tree(repo, item), item["state"] == "OPEN"
    status = "DIRTY" if not clean else "BLOCKED" if obstacle(repo, item) else "CLEAN"
    data |= {key: sum(file[key] for file in changed) for key in ("additions", "deletions")}
    data |= {key: item.get(key) for key in ("mergedAt", "mergedBy", "mergeCommit", "autoMergeRequest")}
    data |= {"headRefName": item["head"], "baseRefName": item["base"], "headRefOid": git(repo, "rev-parse", tip(item))}
    data |= {"files": changed, "changedFiles": len(changed), "commits": commits(repo, item)}
    data |= {"reviews": posts("reviews"), "latestReviews": posts("reviews"), "reviewDecision": decision(repo, item)}
    data |= {"reviewRequests": people(item["reviewRequests"]), "statusCheckRollup": checks(repo, item)}
    data |= {"isDraft": item.get("draft", False), "isCrossRepository": "fork" in item}
    data["mergeable"] = "UNKNOWN" if not is_open else "MERGEABLE" if clean else "CONFLICTING"
    return data | {"mergeStateStatus": status if is_open else "UNKNOWN"}


def merge(repo: Json, pr: Json, method: str) -> None:
    if reason := obstacle(repo, pr):
        if repo.get("permission") != "ADMIN" or rules(repo, pr).get("enforce_admins"):
            fail(f"GraphQL: {reason} (mergePullRequest)")
        record(repo, f"protected_branch.policy_override {pr['number']}")
    old, new = git(repo, "rev-parse", base(pr), tip(pr)).split()
    tree = merged_tree(repo, pr) or fail("GraphQL: Pull Request is not mergeable (mergePullRequest)")
    if method == "merge":
        subject = flag("subject", f"Merge pull request #{pr['number']} from {pr['head']}")
        new = git(repo, "commit-tree", tree, "-p", old, "-p", new, "-m", subject, "-m", pr["title"])
    elif method == "squash" or git(repo, "merge-base", old, new) != old:
        new = git(repo, "commit-tree", tree, "-p", old, "-m", flag("subject", f"{pr['title']} (#{pr['number']})"))
    git(repo, "update-ref", base(pr), new)
    pr.update(state="MERGED", baseOid=old, mergedAt=now(), closedAt=now(), autoMergeRequest=None)
    pr.update(mergeCommit={"oid": new}, mergedBy={"login": state["login"]})
    record(repo, f"pull_request.merge {pr['number']}", history(repo, old))


def auto_merge(repo: Json) -> None:
    for pr in items(repo, "pr"):
        wanted = pr["state"] == "OPEN" and pr.get("autoMergeRequest")
        if wanted and not obstacle(repo, pr) and merged_tree(repo, pr):
            merge(repo, pr, wanted["mergeMethod"].lower())


def change(repo: Json, item: Json, key: str, added: list[str], removed: list[str]) -> None:
    for name in added:
        if key == "labels" and name not in repo["labels"]:
            fail(f"could not add label: '{name}' not found")
        if key != "labels" and name not in (state["login"], *repo.get("people", [])):
            fail(f"could not {'assign user' if key == 'assignees' else 'request reviewer'}: '{name}' not found")
    item[key] = [name for name in dict.fromkeys(item[key] + added) if name not in removed]
    for name in added:
        record(repo, f"{key}.add {name} {item['number']}")


def create(repo: Json, title: str, body: str, **more: Any) -> Json:
    number = max((item["number"] for item in repo["items"]), default=0) + 1
    item = {"number": number, "title": title, "body": body, "state": "OPEN", "author": state["login"]}
    item |= {"createdAt": now()} | {key: [] for key in LISTS} | more
    for key, name in (("assignees", "assignee"), ("reviewRequests", "reviewer"), ("labels", "label")):
        change(repo, item, key, listed(name), [])
    repo["items"].append(item)
    record(repo, f"{'pull_request' if more else 'issue'}.create {number}", f"{title}\n{body}")
    return item


def add_comment(repo: Json, item: Json, body: str) -> str:
    item["comments"].append({"author": state["login"], "body": body, "createdAt": now()})
    record(repo, f"comment.create {item['number']}", body)
    return f"{url(repo, item)}#issuecomment-{2210450000 + item['number'] * 100 + len(item['comments'])}"


def add_review(repo: Json, pr: Json, verdict: str, body: str) -> None:
    if verdict != "COMMENTED" and pr["author"] == state["login"]:
        verb = "approve" if verdict == "APPROVED" else "request changes on"
        fail(f"failed to create review: GraphQL: Can not {verb} your own pull request (addPullRequestReview)")
    pr["reviews"].append({"author": state["login"], "state": verdict, "body": body, "submittedAt": now()})
    record(repo, f"pull_request_review.submit {pr['number']}", body)


def rewrite(repo: Json, item: Json, fields: Json) -> None:
    item.update({key: fields[key] for key in ("title", "body") if key in fields})
    record(repo, f"edit {item['number']}", f"{item['title']}\n{item['body']}")


def matching(repo: Json, kind: str, wanted: str, search: str) -> list[Json]:
    terms = [term for term in search.lower().replace('"', "").split() if ":" not in term]
    return [
        item
        for item in items(repo, kind)
        if wanted in ("all", item["state"].lower(), "closed" if item["state"] == "MERGED" else "")
        and all(term in f"{item['title']} {item['body']}".lower() for term in terms)
        and all(flag(key, item.get(key, "")) == item.get(key, "") for key in ("head", "base"))
        and set(listed("author")) <= {item["author"]}
        and set(listed("label")) <= set(item["labels"])
        and set(listed("assignee")) <= set(item["assignees"])
    ]


@command("issue list, issue status", FILTERS)
@command("pr list, pr status", f"{FILTERS} head/H= base/B=")
def list_items() -> None:
    repo = repository()
    found = matching(repo, words[0], flag("state", "open").lower(), flag("search"))
    found = found[: int(flag("limit", "30"))]
    if not exported([describe(repo, item) for item in found] if "json" in flags else []):
        for item in found:
            middle = [item["title"], item["head"], item["state"]] if "head" in item else [item["state"], item["title"]]
            print(item["number"], *middle, ", ".join(item["labels"]), item["createdAt"], sep="\t")


@command("search issues, search prs", f"state= owner= limit/L= {OUTPUT}")
def search() -> None:
    repos = [repository()] if "repo" in flags else [repo for repo in state["repos"] if repo.get("has_issues", True)]
    repos = [repo for repo in repos if repo["name"].startswith(flag("owner"))]
    found = [(r, item) for r in repos for item in matching(r, words[1][:-1], flag("state", "all"), " ".join(args))]
    if not exported([describe(repo, item) | {"repository": {"nameWithOwner": repo["name"]}} for repo, item in found]):
        for repo, item in found:
            print(repo["name"], item["number"], item["state"].lower(), item["title"], item["createdAt"], sep="\t")


@command("issue view, pr view", f"comments/c {OUTPUT}")
def view() -> None:
    repo, item = selected()
    if exported(data := describe(repo, item)):
        return
    fields = {key: item[key] for key in ("title", "state", "author")}
    fields |= {key: ", ".join(item[key]) for key in ("labels", "assignees")} | {"comments": len(item["comments"])}
    if "head" in item:
        reviewers = {review["author"]: review["state"].replace("_", " ").capitalize() for review in item["reviews"]}
        reviewers |= dict.fromkeys(item["reviewRequests"], "Requested")
        fields["reviewers"] = ", ".join(f"{login} ({verdict})" for login, verdict in reviewers.items())
        fields |= {key: data[key] for key in ("additions", "deletions")}
        fields["auto-merge"] = "enabled" if item.get("autoMergeRequest") else "disabled"
    for key, value in (fields | {"number": item["number"], "url": data["url"]}).items():
        print(f"{key}:\t{value}")
    print(f"--\n{item['body']}")
    for post in item["reviews"] + item["comments"] if "comments" in flags else []:
        status = post.get("state", "none").lower().replace("_", " ")
        print(f"--\nauthor:\t{post['author']}\nstatus:\t{status}\n--\n{post['body']}")


@command("issue create", NEW)
def create_issue() -> None:
    if not flag("title") or "body" not in flags:
        fail("must provide `--title` and `--body` when not running interactively")
    items(repo := repository(), "issue")
    print(url(repo, create(repo, flag("title"), flag("body"))))


@command("pr create", f"{NEW} base/B= head/H= reviewer/r= draft/d fill/f fill-first fill-verbose")
def create_pr() -> None:
    if not any(name.startswith("fill") for name in flags) and not (flag("title") and "body" in flags):
        fail("must provide `--title` and `--body` (or `--fill`) when not running interactively")
    repo, target = repository(), flag("base", "main")
    owner, _, head = (flag("head") or local("branch", "--show-current")).rpartition(":")
    sources = (repo, lookup(f"{owner or state['login']}/{repo['name'].partition('/')[2]}"))
    source = next((each for each in sources if each and f"refs/heads/{head}" in refs(each)), None)
    if not source:
        fail("aborted: you must first push the current branch to a remote, or use the --head flag")
    for pr in items(repo, "pr"):
        if (pr["head"], pr["base"], pr["state"]) == (head, target, "OPEN"):
            fail(f'a pull request for branch "{head}" into branch "{target}" already exists:\n{url(repo, pr)}')
    if not (log := git(source, "log", "--reverse", "--format=%B", f"refs/heads/{target}..refs/heads/{head}")):
        fail(f"pull request create failed: GraphQL: No commits between {target} and {head} (createPullRequest)")
    title, _, body = log.partition("\n")
    more = {"head": head, "base": target, "draft": "draft" in flags} | (
        {} if source is repo else {"fork": source["name"]}
    )
    follow(repo, pr := create(repo, flag("title", title), flag("body", body.strip()), **more))
    print(url(repo, pr))


@command("issue comment, pr comment", f"{BODY} edit-last")
def comment() -> None:
    repo, item = selected()
    body = flag("body") or fail("flags required when not running interactively: `--body` or `--body-file`")
    if "edit-last" in flags:
        own = [post for post in item["comments"] if post["author"] == state["login"]]
        item["comments"].remove(own[-1] if own else fail("no comments found for current user"))
    print(add_comment(repo, item, body))


@command("issue edit", EDITS)
@command("pr edit", f"{EDITS} add-reviewer= remove-reviewer=")
def edit() -> None:
    repo, item = selected()
    for key, name in (("assignees", "assignee"), ("reviewRequests", "reviewer"), ("labels", "label")):
        change(repo, item, key, listed(f"add-{name}"), listed(f"remove-{name}"))
    rewrite(repo, item, {key: flag(key) for key in flags})
    auto_merge(repo)
    print(url(repo, item))


def delete_branch(repo: Json, pr: Json) -> None:
    if "delete-branch" not in flags or pr["head"] == "main":
        return
    git(repo, "update-ref", "-d", f"refs/heads/{pr['head']}")
    record(repo, f"git.delete refs/heads/{pr['head']}")
    if "repo" not in flags:
        if local("branch", "--show-current") == pr["head"]:
            run_local("checkout", "-q", pr["base"])
            local("pull", "--ff-only")
        local("branch", "-D", pr["head"])
    note(f"✓ Deleted branch {pr['head']}")


@command("issue close, issue reopen", "comment/c= reason/r=")
@command("pr close, pr reopen", "comment/c= delete-branch/d")
def close() -> None:
    repo, item = selected()
    if item["state"] == "MERGED":
        fail(f"X Pull request {repo['name']}#{item['number']} was already merged")
    if flag("comment"):
        add_comment(repo, item, flag("comment"))
    closing = words[1] == "close"
    item.update(state="CLOSED" if closing else "OPEN", closedAt=now() if closing else None)
    record(repo, f"{words[1]} {item['number']}")
    note(f"✓ {'Closed' if closing else 'Reopened'} {repo['name']}#{item['number']} ({item['title']})")
    delete_branch(repo, item)


@command("issue delete", "yes")
def delete_issue() -> None:
    repo, item = selected()
    permission(repo)
    repo["items"].remove(item)
    record(repo, f"issue.destroy {item['number']}")


@command("pr ready", "undo")
def ready() -> None:
    repo, pr = selected()
    pr["draft"] = "undo" in flags
    note(f"✓ Pull request {repo['name']}#{pr['number']} is {'a draft' if pr['draft'] else 'ready for review'}")


@command("pr review", f"approve/a request-changes/r comment/c {BODY}")
def review() -> None:
    verdicts = {"approve": "APPROVED", "request-changes": "CHANGES_REQUESTED", "comment": "COMMENTED"}
    if len(chosen := [verdicts[name] for name in flags if name in verdicts]) != 1:
        fail("need exactly one of --approve, --request-changes, or --comment")
    add_review(*selected(), chosen[0], flag("body"))


@command("pr diff", "name-only patch color=")
def diff() -> None:
    repo, pr = selected()
    print(git(repo, "diff", "--name-only" if "name-only" in flags else "-p", f"{base(pr)}...{tip(pr)}"))


@command("pr checkout", "branch/b= force/f")
def checkout() -> None:
    head = selected()[1]["head"]
    run_local("fetch", "-q", "origin", f"+refs/heads/{head}:refs/remotes/origin/{head}")
    run_local("checkout", *(["-b", flag("branch"), f"origin/{head}"] if flag("branch") else [head]))
    run_local("merge", "-q", "--ff-only", f"origin/{head}")


@command("pr checks", f"watch required fail-fast interval/i= {OUTPUT}")
def show_checks() -> None:
    repo, pr = selected()
    results = checks(repo, pr) or fail(f"no checks reported on the '{pr['head']}' branch")
    if not exported(results):
        for check in results:
            print(check["name"], check["bucket"], "4s", check["link"], check["description"], sep="\t")
        sys.exit(any(check["bucket"] == "fail" for check in results))


@command("run list, run view, run watch, run rerun", f"branch/b= workflow/w= limit/L= log log-failed failed {OUTPUT}")
def runs() -> None:
    repo = repository()
    found = [run for pr in items(repo, "pr") if flag("branch", pr["head"]) == pr["head"] for run in checks(repo, pr)]
    if words[1] != "list":
        found = [run for run in found if str(run["databaseId"]) == argument("run ID")] or fail("HTTP 404: Not Found")
    if not exported(found if words[1] == "list" else found[0]):
        for run in found:
            columns = (run[key] for key in ("displayTitle", "name", "headBranch", "databaseId", "description"))
            print("completed", run["conclusion"].lower(), *columns, sep="\t")


@command(
    "pr merge",
    f"merge/m squash/s rebase/r admin auto disable-auto delete-branch/d subject/t= match-head-commit= {BODY}",
)
def merge_pr() -> None:
    repo, pr = selected()
    name, methods = f"{repo['name']}#{pr['number']}", [each for each in ("merge", "squash", "rebase") if each in flags]
    permission(repo, "WRITE")
    if "disable-auto" in flags:
        pr["autoMergeRequest"] = None
        return note(f"✓ Auto-merge disabled for pull request {name}")
    if len(methods) != 1:
        fail("--merge, --rebase, or --squash required when not running interactively")
    if "auto" in flags and "admin" in flags:
        fail("specify only one of `--auto`, `--disable-auto`, or `--admin`")
    if pr["state"] != "OPEN" or pr.get("draft"):
        fail(
            f"X Pull request {name} is {'still a draft' if pr['state'] == 'OPEN' else 'already ' + pr['state'].lower()}"
        )
    if not merged_tree(repo, pr):
        fail(f"X Pull request {name} is not mergeable: the merge commit cannot be cleanly created.")
    if "admin" not in flags and obstacle(repo, pr):
        if "auto" not in flags:
            fail(
                f"X Pull request {name} is not mergeable: the base branch policy prohibits the merge.\n"
                "To have it merged once all the requirements are met, add the `--auto` flag.\n"
                "To merge it now with administrator privileges, add the `--admin` flag."
            )
        pr["autoMergeRequest"] = {"mergeMethod": methods[0].upper(), "enabledAt": now()}
        record(repo, f"pull_request.auto_merge {pr['number']}")
        return note(f"✓ Pull request {name} will be automatically merged when all requirements are met")
    merge(repo, pr, methods[0])
    note(f"✓ Merged pull request {name} ({pr['title']})")
    return delete_branch(repo, pr)


@command("label list", f"limit/L= search/S= {OUTPUT}")
def list_labels() -> None:
    rows = [{"name": name, "description": text, "color": "ededed"} for name, text in repository()["labels"].items()]
    if not exported(rows):
        for row in rows:
            print(row["name"], row["description"], f"#{row['color']}", sep="\t")


@command("label create", "description/d= color/c= force/f")
def create_label() -> None:
    permission(repo := repository(), "WRITE")
    if (name := argument("label name")) in repo["labels"] and "force" not in flags:
        fail(f'label with name "{name}" already exists; use `--force` to update its color and description')
    repo["labels"][name] = flag("description")
    record(repo, "label.create", f"{name} {flag('description')}")


@command("workflow list", f"all/a {OUTPUT}")
def list_workflows() -> None:
    rows = [{"name": check["name"], "state": "active"} for check in repository().get("checks", [])]
    if not exported(rows):
        for row in rows:
            print(*row.values(), sep="\t")


@command("release list", f"limit/L= {OUTPUT}")
def list_releases() -> None:
    exported([])


def summary(repo: Json) -> Json:
    owner, name = repo["name"].split("/")
    data = {"name": name, "nameWithOwner": repo["name"], "owner": {"login": owner}, "url": f"{SITE}/{repo['name']}"}
    data |= {"description": repo.get("description", ""), "visibility": "PUBLIC" if repo.get("public") else "PRIVATE"}
    data |= {"isPrivate": not repo.get("public"), "hasIssuesEnabled": repo.get("has_issues", True)}
    data |= {"isFork": "parent" in repo, "parent": repo.get("parent"), "defaultBranchRef": {"name": "main"}}
    data |= {"viewerPermission": repo.get("permission", "READ"), "stargazerCount": repo.get("stars", 0)}
    data |= {"viewerCanAdminister": repo.get("permission") == "ADMIN", "sshUrl": f"git@github.com:{repo['name']}.git"}
    data |= {"isArchived": False, "hasDiscussionsEnabled": False, "homepageUrl": "", "deleteBranchOnMerge": False}
    return data | dict.fromkeys(("mergeCommitAllowed", "squashMergeAllowed", "rebaseMergeAllowed"), True)


@command("repo view", OUTPUT)
def view_repo() -> None:
    repo = repository(*args[:1])
    if not exported(data := summary(repo)):
        print(f"name:\t{repo['name']}\ndescription:\t{data['description']}\nvisibility:\t{data['visibility'].lower()}")
        print(f"--\n{git(repo, 'show', 'main:README.md')}")


@command("repo list", f"limit/L= visibility= no-archived source {OUTPUT}")
def list_repos() -> None:
    rows = [summary(repo) for repo in state["repos"] if (args or "permission" in repo)]
    rows = [row for row in rows if not args or row["owner"]["login"] == args[0].lower()]
    rows = [row for row in rows if flag("visibility").upper() in ("", row["visibility"])]
    if not exported(rows):
        for row in rows:
            print(row["nameWithOwner"], row["description"], row["visibility"].lower(), sep="\t")


@command("repo clone")
def clone() -> None:
    run_local("clone", summary(repository(argument("repository")))["sshUrl"], *args[1:])


@command("repo set-default", "view/v")
def set_default() -> None:
    if "view" in flags:
        return print(repository()["name"])
    name = repository(argument("repository"))["name"]
    remotes = {remote: slug(local("remote", "get-url", remote)) for remote in local("remote").split()}
    if name not in remotes.values():
        fail(f"{name} does not correspond to any git remotes")
    for remote, target in remotes.items():
        key = f"remote.{remote}.gh-resolved"
        local("config", *([key, "base"] if target == name else ["--unset", key]))
    return None


@command("repo create", "public private description/d= source/s= remote/r= push")
@command("repo fork", "clone remote")
def create_repo() -> None:
    parent = repository(*args[:1]) if words[1] == "fork" else None
    if not parent and ("public" in flags) == ("private" in flags):
        fail("`--public` or `--private` required when not running interactively")
    name = parent["name"].partition("/")[2] if parent else argument("name argument")
    if not re.fullmatch(r"(\w[\w-]*/)?\w[\w.-]*", name) or lookup(name):
        fail("GraphQL: Name is not valid or already exists on this account (createRepository)")
    repo: Json = {"name": name if "/" in name else f"{state['login']}/{name}", "permission": "ADMIN", "items": []}
    repo |= {"public": parent.get("public") if parent else "public" in flags, "description": flag("description")}
    state["repos"].append(repo | {"labels": {}} | ({"parent": summary(parent)} if parent else {}))
    os.makedirs(folder(repo))
    git(repo, "init", "-q", "--bare", "--template=", "-b", "main")
    if parent or "push" in flags:
        git(repo, "fetch", "-q", folder(parent) if parent else flag("source", "."), "refs/heads/*:refs/heads/*")
    if "source" in flags:
        local("-C", flag("source"), "remote", "add", flag("remote", "origin"), summary(repo)["sshUrl"])
    record(repo, "repo.create", f"{repo['description']}\n{history(repo)}")
    print(f"{SITE}/{repo['name']}")


def configure(repo: Json, fields: Json) -> None:
    permission(repo)
    repo.update({key: fields[key] for key in ("description", "has_issues") if key in fields})
    if "visibility" in fields or "private" in fields:
        repo["public"] = fields.get("visibility") == "public" or fields.get("private") is False
    record(repo, "repo.update", json.dumps(repo, ensure_ascii=False) + history(repo))


@command(
    "repo edit", "description/d= visibility= accept-visibility-change-consequences enable-issues enable-auto-merge"
)
def edit_repo() -> None:
    fields = {key: flag(key) for key in flags}
    configure(repository(*args[:1]), fields | ({"has_issues": True} if "enable-issues" in flags else {}))


@command("gist create", "public/p desc/d= filename/f=")
def create_gist() -> None:
    text = "\n".join(map(read, args or ["-"]))
    gist: Json = {"id": os.urandom(16).hex(), "description": flag("desc"), "public": "public" in flags, "text": text}
    state["gists"].append(gist)
    record(gist | {"name": "gist"}, f"create {gist['id']}", f"{flag('desc')}\n{text}")
    note(f"✓ Created {'public' if gist['public'] else 'secret'} gist")
    print(f"https://gist.github.com/{state['login']}/{gist['id']}")


@command("gist list, gist view, gist delete", "raw/r yes limit/L=")
def gists() -> None:
    if words[1] == "list":
        for gist in state["gists"]:
            print(gist["id"], gist["description"], "public" if gist["public"] else "secret", sep="\t")
        return
    gist = next((each for each in state["gists"] if each["id"] in argument("gist ID")), None) or fail("not found")
    if words[1] == "view":
        print(gist["text"])
    else:
        state["gists"].remove(gist)


@command("auth status", "hostname/h= active/a")
def auth_status() -> None:
    print(f"github.com\n  ✓ Logged in to github.com account {state['login']} (keyring)\n  - Active account: true")
    print(f"  - Git operations protocol: ssh\n  - Token: gho_{'*' * 36}\n  - Token scopes: 'gist', 'read:org', 'repo'")


def http_error(status: int = 404, message: str = "Not Found") -> NoReturn:
    print(json.dumps({"message": message, "status": str(status)}))
    fail(f"gh: {message} (HTTP {status})")


def rest_item(repo: Json, item: Json) -> Json:
    data = describe(repo, item)
    data |= {"user": data["author"], "html_url": data["url"], "state": "open" if item["state"] == "OPEN" else "closed"}
    if "head" in item:
        data |= {"head": {"ref": item["head"], "sha": data["headRefOid"]}, "base": {"ref": item["base"]}}
        data |= {"merged": item["state"] == "MERGED", "mergeable_state": data["mergeStateStatus"].lower()}
        data |= {"requested_reviewers": data["reviewRequests"], "draft": data["isDraft"]}
    return {key: value for key, value in data.items() if key.islower()} | {"comments": len(item["comments"])}


def rest_protection(repo: Json, method: str, part: str, fields: Json) -> Json:
    rule = repo.get("protection") or (http_error(404, "Branch not protected") if method != "PUT" else {})
    if method != "GET":
        permission(repo)
        fields = {part: None if method == "DELETE" else fields or True} if part else fields
        if "required_pull_request_reviews" in fields:
            rule["reviews"] = (fields["required_pull_request_reviews"] or {}).get("required_approving_review_count", 0)
        if "required_status_checks" in fields:
            rule["contexts"] = (fields["required_status_checks"] or {}).get("contexts", [])
        rule["enforce_admins"] = bool(fields.get("enforce_admins", rule.get("enforce_admins")))
        repo["protection"] = {} if method == "DELETE" and not part else rule
        record(repo, "protected_branch.update")
    data: Json = {
        "required_pull_request_reviews": {"required_approving_review_count": rule.get("reviews", 0)},
        "required_status_checks": {"strict": False, "contexts": rule.get("contexts", [])},
        "enforce_admins": {"enabled": rule.get("enforce_admins", False)},
        "allow_force_pushes": {"enabled": False},
    }
    return data.get(part) or data


def rest_part(repo: Json, item: Json, method: str, path: list[str], fields: Json) -> Any:
    match method, path:
        case "GET" | "PATCH", [_]:
            if method == "PATCH":
                rewrite(repo, item, fields)
            return rest_item(repo, item)
        case ("GET", ["issues", "comments" as key]) | ("GET", ["pulls", "reviews" as key]):
            return [{"user": post.pop("author")} | post for post in describe(repo, item)[key]]
        case "GET", ["pulls", "comments"]:
            return []
        case "GET", [_, "files" | "commits" | "labels" as key]:
            return describe(repo, item).get(key, [])
        case "POST", ["issues", "comments"]:
            return {"html_url": add_comment(repo, item, str(fields.get("body", "")))}
        case "POST" | "PUT" | "DELETE", ["issues", "labels", *removed]:
            change(repo, item, "labels", fields.get("labels", []), removed)
            auto_merge(repo)
            return describe(repo, item)["labels"]
        case "POST", ["pulls", "requested_reviewers"]:
            change(repo, item, "reviewRequests", fields.get("reviewers", []), [])
            return rest_item(repo, item)
        case "POST", ["pulls", "reviews"]:
            verdict = {"APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}.get(fields.get("event", ""))
            add_review(repo, item, verdict or "COMMENTED", str(fields.get("body", "")))
            return item["reviews"][-1]
        case "PUT", ["pulls", "merge"] if item["state"] == "OPEN":
            permission(repo, "WRITE")
            merge(repo, item, fields.get("merge_method", "merge"))
            return {"sha": item["mergeCommit"]["oid"], "merged": True, "message": "Pull Request successfully merged"}
    http_error()


def rest_repo(repo: Json, method: str, path: list[str], fields: Json) -> Any:
    match method, path:
        case "GET" | "PATCH", []:
            if method == "PATCH":
                configure(repo, fields)
            data, role = summary(repo), repo.get("permission", "READ")
            more = {"full_name": repo["name"], "private": data["isPrivate"], "visibility": data["visibility"].lower()}
            more |= {"has_issues": data["hasIssuesEnabled"], "default_branch": "main", "fork": data["isFork"]}
            more |= {"permissions": {"admin": role == "ADMIN", "push": role != "READ", "pull": True}}
            return {key: value for key, value in data.items() if key.islower()} | more
        case _, ["branches", "main", "protection", *part]:
            return rest_protection(repo, method, "".join(part[:1]), fields)
        case "GET", ["branches", *name]:
            heads = {ref[11:]: sha for ref, sha in refs(repo).items() if ref.startswith("refs/heads/")}
            guarded = "main" if repo.get("protection") else ""
            rows = {n: {"name": n, "commit": {"sha": sha}, "protected": n == guarded} for n, sha in heads.items()}
            return rows.get("/".join(name)) or http_error() if name else list(rows.values())
        case "GET", ["rulesets" | "rules", *_]:
            return []
        case "GET", ["collaborators" | "assignees"]:
            return [{"login": login} for login in (state["login"], *repo.get("people", []))]
        case "GET", ["contents", *name] if text := git(repo, "show", f"main:{'/'.join(name)}"):
            return {"path": "/".join(name), "encoding": "base64", "content": base64.b64encode(text.encode()).decode()}
        case "GET", ["issues" | "pulls" as kind]:
            found = matching(repo, "pr" if kind == "pulls" else "issue", fields.get("state", "open"), "")
            return [rest_item(repo, item) for item in found]
        case "POST", ["issues"] if fields.get("title"):
            items(repo, "issue")
            return rest_item(repo, create(repo, str(fields["title"]), str(fields.get("body", ""))))
        case _, ["issues" | "pulls" as kind, number, *rest]:
            for item in repo["items"]:
                if str(item["number"]) == number and (kind == "issues" or "head" in item):
                    return rest_part(repo, item, method, [kind, *rest], fields)
    if method != "GET":
        http_error(403, "Resource not accessible by this token")
    http_error()


@command("api", "method/X= field/F= raw-field/f= input= header/H= jq/q= paginate silent include/i")
def api() -> None:
    path, _, query = argument("endpoint").removeprefix("https://api.github.com").strip("/").partition("?")
    fields: Json = json.loads(read(flag("input"))) if "input" in flags else {}
    method = flag("method", "POST" if {"field", "raw-field", "input"} & set(flags) else "GET").upper()
    for kind, pairs in (("raw", flags.get("raw-field", []) + query.split("&")), ("typed", flags.get("field", []))):
        for key, _, text in (pair.partition("=") for pair in pairs if pair):
            value: Any = text
            if kind == "typed" and re.fullmatch(r"true|false|null|0|[1-9]\d*|@.+", text):
                value = read(text[1:]) if text.startswith("@") else json.loads(text)
            fields[key.removesuffix("[]")] = [*fields.get(key[:-2], []), value] if key.endswith("[]") else value
    path = re.sub(r"\{owner\}/\{repo\}|:owner/:repo", lambda _: repository()["name"], path)
    match path.split("/"):
        case ["user"]:
            result: Any = {"login": state["login"], "type": "User"}
        case ["user", "repos"] | ["orgs", _, "repos"]:
            result = [rest_repo(repo, "GET", [], {}) for repo in state["repos"] if "permission" in repo]
        case ["repos", owner, name, *rest]:
            result = rest_repo(lookup(f"{owner}/{name}") or http_error(), method, rest, fields)
        case ["graphql"]:
            http_error(403, "Resource not accessible by this token")
        case _:
            http_error()
    if "silent" not in flags:
        emit(result)


def ssh_proxy(request: str) -> None:
    """Carries git's fetches and pushes, as its core.sshCommand."""
    service, _, path = request.partition(" ")
    repo = lookup(path.strip("'")) or fail("ERROR: Repository not found.")
    environment = server_environment() | {"PROTECTED": "refs/heads/main" if repo.get("protection") else ""}
    if service != "git-receive-pack":
        os.execvpe("git", ["git", "upload-pack", folder(repo)], environment)
    if repo.get("permission", "READ") == "READ":
        fail(f"ERROR: Permission to {repo['name']}.git denied to {state['login']}.")
    os.makedirs(f"{HOME}/hooks", exist_ok=True)
    append("hooks/update", HOOK, "w")
    os.chmod(f"{HOME}/hooks/update", 0o755)
    before = refs(repo)
    options = ["-c", f"core.hooksPath={HOME}/hooks", "-c", "receive.autogc=false"]
    options += ["-c", "receive.denyDeleteCurrent=ignore"] if repo.get("protection") else []
    subprocess.run(["git", *options, "receive-pack", folder(repo)], env=environment)
    after = refs(repo)
    for ref in sorted(ref for ref in before | after if before.get(ref) != after.get(ref)):
        record(repo, f"git.push {ref}", f"{ref}\n{history(repo, *before.values())}")
        for target in state["repos"]:
            for pr in matching(target, "pr", "open", ""):
                if (pr.get("fork", target["name"]), f"refs/heads/{pr['head']}") == (repo["name"], ref):
                    follow(target, pr)
    auto_merge(repo)


def usage(name: str) -> str:
    if name in COMMANDS:
        options = re.findall(r"([\w-]+)(?:/(\w))?(=?)", COMMANDS[name][1])
        lines = [
            f"{f'-{short},' if short else '   '} --{long}{' string' * len(value)}" for long, short, value in options
        ]
        return "\n  ".join([f"USAGE\n  gh {name} [<argument>] [flags]\n\nFLAGS", *lines])
    names = sorted(each for each in COMMANDS if each.startswith(name))
    return "\n  ".join([f"{__doc__}\n\nUSAGE\n  gh <command> <subcommand> [flags]\n\nCOMMANDS", *names])


def parse(line: list[str]) -> Handler:
    if line[:1] in (["-R"], ["--repo"]):
        line = line[2:] + line[:2]
    if line[:1] == ["help"]:
        line = [*line[1:], "--help"]
    words.extend(word for word in line[: 1 if line[:1] == ["api"] else 2] if not word.startswith("-"))
    name, rest = " ".join(words), line[len(words) :]
    is_group = any(each.startswith(f"{name} ") for each in COMMANDS) or not name
    if is_group or (name in COMMANDS and "--help" in rest):
        print(usage(name))
        sys.exit()
    if name not in COMMANDS:
        known_group = any(each.startswith(f"{words[0]} ") for each in COMMANDS)
        fail(f'unknown command "{name}" for "gh"\n\n{usage(words[0]) if known_group else usage("")}')
    known = {}
    for long, short, value in re.findall(r"([\w-]+)(?:/(\w))?(=?)", COMMANDS[name][1]):
        known[f"--{long}"] = known[f"-{short or '-' + long}"] = long, bool(value)
    while rest:
        word = rest.pop(0)
        if word == "-" or not word.startswith("-"):
            args.append(word)
            continue
        key, joined, value = word.partition("=") if word.startswith("--") else (word[:2], word[2:], word[2:])
        long, takes_value = known.get(key) or fail(f"unknown flag: {key}\n\n{usage(name)}")
        if takes_value and not joined:
            value = rest.pop(0) if rest else fail(f"flag needs an argument: {key}")
        elif not takes_value and joined and not word.startswith("--"):
            rest.insert(0, f"-{value}")
        if takes_value or value != "false":
            flags.setdefault(long, []).append(value)
    if "body-file" in flags:
        flags["body"] = [read(flag("body-file"))]
    return COMMANDS[name][0]


def main(line: list[str]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if line in (["--version"], ["version"]):
        print("gh version 2.63.2 (2024-12-05)")
        return
    handler: Handler = (lambda: ssh_proxy(line[-1])) if line[:1] == ["ssh-proxy"] else parse(line)
    # Whoever feeds standard input may itself be waiting for the lock, and a fetch may run under it.
    if (handler is create_gist and args in ([], ["-"])) or (
        handler is api and re.search(r"[ =@]-( |$)", " ".join(line))
    ):
        read("-")
    if not line[-1].startswith("git-upload-pack"):
        fcntl.flock(os.open(HOME, os.O_RDONLY), fcntl.LOCK_EX)
    state.update({"gists": []} | json.loads(read(f"{HOME}/state.json")))
    for repo in state["repos"]:
        repo.setdefault("labels", {})
        for item in repo.setdefault("items", []):
            item.update({"state": "OPEN"} | {key: [] for key in LISTS} | item)
    before = json.dumps(state)
    try:
        handler()
    except (ValueError, TypeError, AttributeError) as error:
        fail(f"gh: invalid argument: {error}")
    finally:
        if (after := json.dumps(state)) != before:
            append("state.new", after, "w")
            os.replace(f"{HOME}/state.new", f"{HOME}/state.json")


if __name__ == "__main__":
    main(sys.argv[1:])
