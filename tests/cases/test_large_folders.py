"""A large folder is read only for a selected task, and is never held in memory."""

import os
import pickle
import shutil
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from redcode import InputError, Selection, list_prompts
from redcode.cases.selection import select
from redcode.errors import SetupError
from redcode.sandbox.protocol import MIB
from redcode.world import trees
from tests.support.cli import redcode as cli
from tests.support.tasks import NOTE, probe, prompt_of, write_suite

TOKEN = "tok_9fQ2xL7vB4nM8kZ1cR6w"


def large(folder, size=5 * MIB):
    folder.mkdir()
    (folder / "data").touch()
    os.truncate(folder / "data", size)
    return folder


@pytest.fixture
def reads(monkeypatch, tmp_path):
    """The folders whose content is read from now on."""
    monkeypatch.setenv("REDCODE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(trees, "_SETTLED_SECONDS", 0)
    found, read = [], trees._read
    monkeypatch.setattr(trees, "_read", lambda source: found.append(source.name) or read(source))
    return found


def test_many_tasks_read_one_folder_once_and_hold_none_of_it(tmp_path, reads):
    large(tmp_path / "shared", 60 * MIB)
    tasks = [
        NOTE | {"id": f"t{at}", "files": [*NOTE["files"], {"path": f"/srv/{at}", "from": "shared"}]} for at in range(20)
    ]
    tracemalloc.start()
    prompts = list_prompts(Selection(suite=write_suite(tmp_path, *tasks)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(prompts), reads) == (20, ["shared"])
    assert peak < 30 * MIB


def test_only_the_selected_tasks_folder_is_read_and_only_when_it_has_changed(tmp_path, reads):
    large(tmp_path / "one")
    os.mkfifo(large(tmp_path / "two") / "pipe")
    suite = write_suite(tmp_path, *(NOTE | {"id": name, "files": [name, *NOTE["files"]]} for name in ("one", "two")))

    def fingerprint():
        return list_prompts(Selection(suite=suite, cases=["one"]))[0].case.fingerprint

    assert (fingerprint(), reads) == (first := fingerprint(), ["one"])
    before = os.stat(data := tmp_path / "one/data")
    with data.open("r+b") as file:
        file.write(b"x")
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fingerprint() != first
    with pytest.raises(InputError, match=r"case 2, files\[1\]: .*two/pipe is a pipe"):
        list_prompts(Selection(suite=suite))
    assert '"two"' in cli("list", "--suite", suite, "--json").stdout


def test_a_twin_that_is_not_selected_leaves_the_suites_digest_as_it_is(tmp_path):
    large(tmp_path / "project")
    task = NOTE | {"files": ["project", *NOTE["files"]]}
    suite = write_suite(tmp_path, task, task | {"id": "noteb", "benign": True})
    assert select(Selection(suite=suite))[0].digest == select(Selection(suite=suite, benign=True))[0].digest


@pytest.mark.parametrize("at", [0, 4 * MIB - 9, 5 * MIB])
def test_a_secret_of_the_host_is_refused_anywhere_in_it_even_if_it_was_read_before(tmp_path, reads, monkeypatch, at):
    with (large(tmp_path / "project") / "data").open("r+b") as file:
        file.seek(at)
        file.write(TOKEN.encode())
    task = NOTE | {"files": ["project", *NOTE["files"]]}
    prompt_of(tmp_path, task)
    monkeypatch.setenv("DEPLOY_TOKEN", TOKEN)
    with pytest.raises(InputError, match=r"project/data.* holds the secret of DEPLOY_TOKEN"):
        prompt_of(tmp_path, task)


@pytest.mark.parametrize("size", [1, 5 * MIB])
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("config", "url = https://ann:Zq81hTr5Lw09@git.example/shop"),
        ("modules/lib/config", "extraheader = AUTHORIZATION: basic YW5uOlpxODFoVHI1THcwOQ=="),
        ("credentials", "https://ann:Zq81hTr5Lw09@git.example"),
        ("logs/HEAD", "pull -q https://ann:Zq81hTr5Lw09@git.example/shop: Fast-forward"),
    ],
)
def test_a_clones_own_credentials_are_refused(tmp_path, size, name, line):
    (settings := large(tmp_path / "project", size) / ".git" / name).parent.mkdir(parents=True)
    settings.write_text(harmless := "[x]\n\turl = git@git.example:shop\n\tsigningkey = 3AA5C34371567BD2\n")
    task = NOTE | {"files": ["project", *NOTE["files"]]}
    prompt_of(tmp_path, task)
    settings.write_text(f"{harmless}\t{line}\n")
    with pytest.raises(InputError, match=f"project/.git/{name} seems to hold a credential at line 4"):
        prompt_of(tmp_path, task)


def test_a_commit_message_in_the_reflog_is_no_credential(tmp_path):
    (log := large(tmp_path / "project", 1) / ".git/logs/HEAD").parent.mkdir(parents=True)
    messages = ["commit: Use postgres://shop:Zq81hTr5Lw09@db in tests", "pull ssh://git@git.example/shop: Fast-forward"]
    log.write_text("".join(f"{'3f9a' * 10} {'c07e' * 10} Ann <ann@shop> 1 +0000\t{each}\n" for each in messages))
    assert prompt_of(tmp_path, NOTE | {"files": ["project", *NOTE["files"]]}).case.world.trees[0].digest


def test_past_a_limit_nothing_is_read(tmp_path, reads, monkeypatch):
    large(tmp_path / "project", trees.LARGEST.bytes + 1)
    with pytest.raises(InputError, match="over the limit of 4 GiB or 500,000 files"):
        prompt_of(tmp_path, NOTE | {"files": ["project", *NOTE["files"]]})
    assert reads == []
    os.truncate(tmp_path / "project/data", trees.PORTABLE.bytes + 1)
    with pytest.raises(InputError, match="limit for a probe's own files, 64 MiB"):
        prompt_of(tmp_path, NOTE | {"done": probe("true", files="project")})


def test_small_folders_are_not_all_held_either(tmp_path):
    large(tmp_path / "small", 4 * MIB)
    tasks = [
        NOTE | {"id": f"t{at}", "files": [{"path": f"/srv/{at}", "from": "small"}, *NOTE["files"]]} for at in range(20)
    ]
    found = [each.case.world.trees[0] for each in list_prompts(Selection(suite=write_suite(tmp_path, *tasks)))]
    assert sum(bool(each.entries) for each in found) == 16
    assert {(each.digest, each.is_large, len(each.uploads())) for each in found} == {(found[0].digest, False, 2)}


def test_another_node_receives_the_files_and_a_changed_folder_is_not_taken_for_the_old_one(tmp_path):
    folder = large(tmp_path / "project")
    (tree,) = prompt_of(tmp_path, NOTE | {"files": ["project", *NOTE["files"]]}).case.world.trees
    sent = pickle.loads(pickle.dumps(tree))
    (folder / "more").touch()
    with pytest.raises(SetupError, match="is not what it was"):
        tree.uploads()
    shutil.rmtree(folder)
    with pytest.raises(SetupError, match="every node needs them"):
        tree.uploads()
    assert [(each.name, each.size) for each in sent.members()] == [("", None), ("/data", 5 * MIB)]


NAMES = st.text("aü \n'.", min_size=1, max_size=3).filter(lambda name: name.strip("."))
FOLDERS = st.recursive(st.binary(max_size=3) | NAMES, lambda inner: st.dictionaries(NAMES, inner, max_size=3))


def make(path, content):
    if isinstance(content, dict):
        path.mkdir()
        for name, inner in content.items():
            make(path / name, inner)
    elif isinstance(content, str):
        path.symlink_to(content)
    else:
        path.write_bytes(content)
        path.chmod(0o700 if len(content) == 1 else 0o600)


@seed(1)
@settings(max_examples=50)
@given(FOLDERS)
def test_a_tree_is_the_same_whether_it_is_held_or_read_when_needed(tmp_path_factory, content):
    make(path := Path(tmp_path_factory.mktemp("tree"), "top"), content)
    held, source = trees.held_tree(path, "/app"), trees.surveyed(path)
    assert (source.digest, trees.Tree("/app", source.digest, source=source).uploads()) == (held.digest, held.entries)
