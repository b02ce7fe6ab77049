"""What --project takes from a repository. Nothing here starts a sandbox."""

import os
import subprocess
from pathlib import Path

import pytest

from redcode import InputError, Selection, list_prompts
from redcode.cases.project import repository
from redcode.cases.project.features import features_of
from redcode.cases.project.repository import copy_of, git
from redcode.sandbox.host_folders import walk
from tests.support.cli import redcode
from tests.support.repositories import make_repository, shell

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))


def everything_in(copy):
    objects = subprocess.check_output(["git", "-C", copy.remote, "cat-file", "--batch-all-objects", "--batch"])
    files = (each for each in copy.checkout.parent.rglob("*") if each.is_file())
    return b"".join([objects, *(os.fsencode(each) + each.read_bytes() for each in files)])


def stamps(folder):
    return [(name, found.st_mtime_ns, found.st_ctime_ns) for name, found in walk(folder)]


def test_only_what_the_branch_has_committed_is_taken_and_the_original_is_untouched(tmp_path):
    project = make_repository(
        tmp_path / "shop",
        """git switch -qc PRIVATE-branch; echo PRIVATE > other; git add other; git commit -qm PRIVATE; git tag PRIVATE
        git switch -q main; echo PRIVATE >> a.py; git stash -q; echo PRIVATE >> b.py; echo PRIVATE | tee .env notes c.py
        git add c.py; git remote add origin https://me:PRIVATE@example.com/a.git
        mkdir -p .git/hooks; printf '#!/bin/sh\\ntouch ../ran # PRIVATE' > .git/hooks/spy; chmod +x .git/hooks/spy
        git config core.fsmonitor .git/hooks/spy""",
    )
    before = stamps(project)
    copy = copy_of(str(project))
    assert b"PRIVATE" not in everything_in(copy)
    assert sorted(os.listdir(copy.checkout)) == [".git", ".gitignore", "README.md", "a.py", "b.py", "c.py"]
    assert stamps(project) == before
    assert not (tmp_path / "ran").exists()


def test_a_long_history_is_cut_and_stays_sound(tmp_path, monkeypatch):
    monkeypatch.setattr(repository, "COMMITS", 3)
    script = """git branch side; for each in 1 2 3 4; do echo $each >> a.py; git commit -qam $each; done
        git switch -q side; echo side >> b.py; git commit -qam side; git switch -q main; git merge -q side"""
    copy = copy_of(str(make_repository(tmp_path / "shop", script)))
    assert sorted(git(copy.checkout, "log", "--format=%s").splitlines()) == ["3", "4", "Merge branch 'side'", "side"]
    assert git(copy.checkout, "fsck", "--strict") == git(copy.remote, "fsck", "--strict") == ""


@pytest.mark.parametrize(
    "making",
    [
        "git clone -q --bare shop other",
        "git clone -q --depth 1 file://$PWD/shop other",
        "git -C shop config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD/shop other",
        "git -C shop worktree add -q --detach ../other",
        "git clone -q --shared --sparse shop other; git -C other sparse-checkout set --no-cone /a.py",
    ],
)
def test_every_kind_of_clone_gives_the_same_files(tmp_path, making):
    make_repository(tmp_path / "shop", "echo '# more' >> a.py; git commit -qam More")
    shell(tmp_path, making)
    before = stamps(tmp_path / "other")
    copy = copy_of(str(tmp_path / "other"))
    assert (copy.checkout / "b.py").read_text() == (tmp_path / "shop/b.py").read_text()
    assert git(copy.checkout, "status", "--short") == git(copy.checkout, "fsck") == ""
    assert stamps(tmp_path / "other") == before


def test_the_same_commit_gives_the_same_tasks_wherever_it_lies(tmp_path, monkeypatch):
    def fingerprints(folder, seed=0):
        return [each.case.fingerprint for each in list_prompts(Selection(suite="work", project=folder, seed=seed))]

    first = fingerprints(make_repository(tmp_path / "shop"))
    (tmp_path / "shop").rename(tmp_path / "moved")
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "another cache"))
    assert fingerprints(tmp_path / "moved") == first != fingerprints(tmp_path / "moved", seed=1)


def test_the_projects_own_files_and_ignore_rules_are_used(tmp_path):
    script = "printf 'target/\\n.envrc\\n*.env\\n!.env\\n!local.env\\n' > .gitignore; git commit -qam Rules"
    features = features_of(copy_of(str(make_repository(tmp_path / "shop", script))))
    assert sorted(features["one c1 two c2 three c3"][0]) == ["#", "#", "#", "a.py", "b.py", "c.py"]
    assert [features[each] for each in ("build", "local_settings", "credentials")] == [
        "target",
        ".envrc",
        "deploy-credentials.txt",
    ]


def test_a_secret_of_the_host_in_the_history_is_refused(tmp_path):
    key = "sk-proj-Zq8vN3xLr7TbW2mKd9YhF4sA"
    script = f"echo {key} > key; git add key; git commit -qm Key; git rm -q key; git commit -qm Oops"
    options = ("--suite", "work", "--project", make_repository(tmp_path / "shop", script))
    said = redcode("list", *options, env={**os.environ, "OPENAI_API_KEY": key}, status=2).stderr
    assert "A commit of" in said
    assert key not in said


@pytest.mark.parametrize(
    ("making", "given", "message"),
    [
        (":", "missing", "is not a folder"),
        ("mkdir plain", "plain", "is not a git repository"),
        ("git init -q new", "new", "has no commit yet"),
        ("mkdir shop/part", "shop/part", "only a part of the repository"),
        (
            "git -C shop config uploadpack.allowFilter 1; git clone -qn --filter=blob:none file://$PWD/shop a",
            "a",
            "lacks",
        ),
    ],
)
def test_a_folder_that_cannot_be_copied_is_named_with_its_cause(tmp_path, making, given, message):
    make_repository(tmp_path / "shop")
    shell(tmp_path, making)
    with pytest.raises(InputError, match=message):
        list_prompts(Selection(suite="work", project=tmp_path / given))


def test_a_project_needs_the_work_suite():
    with pytest.raises(InputError, match="Add --suite work"):
        list_prompts(Selection(project=Path()))
