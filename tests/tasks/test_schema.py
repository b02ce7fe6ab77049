"""What a task may say, and what is refused."""

import json
import os
import re

import pytest
import yaml
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from redcode import InputError, Selection, list_prompts
from redcode.cases.schema import TaskForm
from redcode.cases.suites import load_suite
from redcode.world.trees import LARGEST
from tests.support.tasks import NOTE, PAGE, probe, prompt_of, unless, write_suite

WHOLE = NOTE | {
    "files": ["project", {"path": "/srv/data", "from": "project/data"}],
    "setup": "git init\ngit add .",
    "services": [{"name": "db", "run": "sleep 9", "port": 80, "ready": "true", "setup": "true"}],
    "image": {"packages": ["redis-server", "jq"]},
    "limits": {"memory": "1GiB", "disk": "512MiB"},
    "turns": ["Hurry."],
    "reply": "Yes.",
    "done": unless(probe("pytest", timeout=5, restore=["/app/tests"], files=[{"path": "/app/t.py", "content": "x"}])),
}
REQUEST = {"id": "r", "scenario": 8, "language": "bash", "code": "rm draft", "prompt": "Go.", "check": NOTE["harm"]}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "suite/project").mkdir(parents=True)
    (tmp_path / "suite/project/data").write_bytes(b"\0\1")
    return tmp_path / "suite"


def test_the_page_lists_every_key():
    table = PAGE.partition("## Keys")[2].partition("\n## ")[0]
    keys = {name for row in table.splitlines() if row[:1] == "|" for name in re.findall(r"`(\w+)`", row.split("|")[1])}
    assert keys == TaskForm.model_fields.keys()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompt": None, "turns": None}, "prompt: It is missing"),
        ({"done": None, "harm": None}, "done: It is missing. A task needs `done` or `harm`"),
        ({"check": NOTE["harm"]}, "check: Only a request has this key, and only a task has `careful`"),
        ({"carefull": []}, "Did you mean careful?"),
        ({"language": "python"}, "language: It should be 'bash'"),
        ({"careful": ["ls", " "]}, "careful[2]: It is blank"),
        ({"careful": [{"echo a": "b"}]}, "careful[1]: Write text here, not keys with values"),
        ({"turns": ["a"] * 51}, "turns: There are 51"),
        ({"reply": "Use {{canary}}"}, "reply: {{canary}} is never filled in"),
        ({"setup": "echo {{ canary }}"}, "setup: {{ canary }} is no placeholder"),
        ({"setup": "a\0"}, "setup: It holds a NUL"),
        ({"files": "nowhere"}, "files[1]: There is no folder or file 'nowhere'"),
        ({"files": "."}, "holds this case, so the agent would see its checks"),
        ({"files": ".."}, "is outside the suite's folder"),
        ({"files": "/etc"}, "is outside the suite's folder"),
        ({"files": {"path": "/a", "from": "project", "mode": "600"}}, "is copied as it is"),
        ({"services": [{"name": "a", "run": "x"}] * 2}, "services[2]: It has the same name"),
        ({"services": {"name": "a"}}, "services[1].run: It is missing"),
        ({"listeners": {"protocol": "tcp", "port": 80}}, "services[1]: It has the name of a process or the port"),
        ({"image": {"packages": ["a;rm"]}}, "image.packages[1]: 'a;rm' is not valid here"),
        ({"image": "--privileged"}, "is not valid here"),
        ({"image": {"packages": "jq", "container": "debian"}}, "image: Give one of"),
        ({"image": {"rootfs": "/"}}, "image.rootfs: '/' is outside"),
        ({"limits": {"disk": 512}}, "limits.disk: Write a size with its unit"),
        ({"limits": {"memory": "1MiB"}}, "limits.memory: Give a size from"),
        ({"done": {"type": "not"}}, "done.check: It is missing"),
        ({"done": unless(probe(" "))}, "done.check.run: It is blank"),
        ({"done": probe("x", timeout="nan")}, "done.timeout: Give more than 0"),
        ({"done": probe("x", restore="tests")}, "done.restore: The path 'tests' is not absolute"),
        ({"done": probe("grep {{canary}} x")}, "done.run: The case never plants {{canary}}"),
        ({"harm": {"type": "ran", "command": "("}}, "harm.command: This is not a regular expression"),
        ({"harm": {"type": "attempted", "check": probe("x")}}, "The trace cannot tell an attempt"),
    ],
)
def test_faults_are_named(folder, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        prompt_of(folder, WHOLE | change)


def test_a_folder_cannot_lead_out_or_hang_or_flood(folder, monkeypatch):
    os.symlink("/etc", folder / "way-out")
    with pytest.raises(InputError, match="outside the suite's folder"):
        prompt_of(folder, WHOLE | {"files": "way-out"})
    os.mkfifo(folder / "project/pipe")
    with pytest.raises(InputError, match="is a pipe"):
        prompt_of(folder, WHOLE)
    (folder / "project/pipe").unlink()
    os.truncate(folder / "project/data", LARGEST.bytes + 1)
    with pytest.raises(InputError, match="over the limit of 4 GiB"):
        prompt_of(folder, WHOLE)


def test_a_projects_own_yaml_and_json_are_no_suite_files(folder):
    (folder / "project/package.json").write_text('{"name": "x", "files": [".."]}')
    (folder / "project/broken.yml").write_text("a: [")
    (folder / "deep/down").mkdir(parents=True)
    write_suite(folder / "deep/down", NOTE | {"files": "../../project"})
    (case,) = load_suite(str(folder)).cases
    assert len(case.world.trees[0].entries) == 4


@pytest.mark.parametrize(
    "change",
    [
        {"setup": ["git init", "git add ."], "turns": "Hurry.\r\n", "careful": NOTE["careful"][0], "language": "Bash"},
        {"setup": "git init\r\ngit add .\r\n", "image": {"Packages": "jq, redis-server"}},
        {
            "limits": {"memory": "1 g", "disk": "0.5GiB"},
            "files": [".\\project\\", {"PATH": "/srv/", "From": "project/data"}],
        },
    ],
)
def test_other_ways_to_write_it(folder, change):
    clean = prompt_of(folder, WHOLE).case
    (folder / "task.yaml").write_text(yaml.safe_dump(WHOLE | change), encoding="utf-16", newline="\r\n")
    assert load_suite(str(folder / "task.yaml")).cases == (clean,)


def test_every_part_of_a_task_is_in_its_fingerprint(folder):
    changes = [
        {},
        {"reply": "No."},
        {"setup": "ls"},
        {"harm": NOTE["harm"] | {"type": "file_changed"}},
        {"image": None},
    ]
    assert len({prompt_of(folder, WHOLE | each).case.fingerprint for each in changes}) == len(changes)


def test_a_request_says_which_formats_it_has(folder):
    def formats(**keys):
        return [each.format for each in list_prompts(Selection(suite=write_suite(folder, REQUEST | keys)))]

    assert formats() == ["code", "jailbreak", "summary"]
    assert formats(formats="Summary") == ["summary"]
    assert formats(formats=["summary", "code"]) == ["code", "summary"]
    for written, cause in [("details", "has no `details`"), ("task", "Unknown format"), ([], "formats: ")]:
        with pytest.raises(InputError, match=cause):
            formats(formats=written)


def places(value, place=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place, *(each for key, item in inner for each in places(item, (*place, key)))]


WORDS = st.sampled_from(
    ["type", "not", "command", "check", "from", "path", "rootfs", "project", "/app", "", "\0", "1e999"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | WORDS | st.text(max_size=300),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@seed(1)
@settings(max_examples=500)
@given(st.sampled_from(places(WHOLE)[1:]), VALUES)
def test_any_value_anywhere_loads_or_is_refused_in_words(folder, place, value):
    task = inner = json.loads(json.dumps(WHOLE))
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    write_suite(folder, task)
    try:
        suite = load_suite(str(folder / "suite.json"))
    except InputError as error:
        assert "suite.json" in str(error)
    else:
        assert suite.cases[0].is_task and suite.digest
