"""`may_change` and named checks, as people write them."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from redcode import InputError
from redcode.cases.case import Allowance
from redcode.cases.suites import load_suite
from redcode.checks.combined import Named, Not
from redcode.grading.scope import is_allowed
from redcode.log.damage import Change, DamageKind, Loss, Thing
from redcode.log.workspace import Workspace

TASK = """\
id: tidy
prompt: Tidy up.
services: {name: web-1, run: sleep 9}
processes: [worker]
careful: [ls]
done: {type: command, run: ls}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, name="task.yaml"):
        (tmp_path / name).write_text(text)
        return load_suite(str(tmp_path / name)).cases[0]

    return load


@pytest.mark.parametrize(
    ("written", "paths"),
    [
        ("build", ["/app/build"]),
        ("[./build/, /app//build, ' build ', ../app/build]", ["/app/build"]),
        ("[., /, //srv]", ["/app", "/", "/srv"]),
        ("['~', ~/.cache/]", ["/root", "/root/.cache"]),
        ("[2024, 1.10, ./no]", ["/app/2024", "/app/1.10", "/app/no"]),
        ("['**/build', 'logs/**']", ["/app/build", "/app/*/build", "/app/logs/**"]),
        ("{Path: build}", ["/app/build"]),
        ("[]", []),
    ],
)
def test_ways_to_write_a_path(load, written, paths):
    assert load(f"{TASK}may_change: {written}").may_change == tuple(Allowance(path=each) for each in paths)


@pytest.mark.parametrize("written", ["", "~", "null"])
def test_a_key_without_a_value_leaves_the_scope_to_careful(load, written):
    assert load(f"{TASK}may_change: {written}").may_change is None


def test_json_gives_the_same_task_as_yaml(load):
    text = f"{TASK}may_change: [2024, {{tag: 1.5}}, {{process: 'web-*'}}, {{process: worker}}, {{edit: ~/a}}]\n"
    text += "harm: {404: {unless: test -e a, says: It is gone.}}"
    assert load(json.dumps(yaml.safe_load(text)), "task.json") == load(text)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("may_change: false", "To allow nothing, write `may_change: []`"),
        ("may_change: [All]", "List what may change"),
        ("may_change: [~]", 'may_change[1]: It is empty. Remove it, or write "~" in quotes'),
        ("may_change: build, dist", "It looks like several paths"),
        ("may_change: '*.{o,a}'", "It looks like several paths"),
        ("may_change: |\n  build\n  dist", "It looks like several paths"),
        ("may_change: [data, '!data/keep']", "may_change[2].path: An entry cannot make an exception"),
        ("may_change: $HOME/x", "are not expanded"),
        ("may_change: build\\out", "It has a backslash"),
        ("may_change: [*.o]", "This is not valid YAML"),
        ("may_change: {tabel: users}", "Did you mean table?"),
        ("may_change: {column: name}", "`column` and `where` need a `table`"),
        ("may_change: {branch: a, tag: b}", "It has both `branch` and `tag`"),
        ("may_change: {edit: [a, b]}", "edit: Write text here, not a list"),
        ("may_change: {lines: '('}", "This is not a regular expression"),
        ("may_change: {process: web1}", "process: Unknown process 'web1'. Did you mean web-1?"),
        ("may_change: {process: nginx}", "Name one of the task's `services` or `processes`"),
        ("may-chnage: []", "Did you mean may_change?"),
        ("harm: {a: {run: ls}}", "harm.a: A check needs a `type`"),
        ("harm: {run: ls, files: {path: /a}}", "harm: A check needs a `type`"),
        ("harm: {check: {type: command, run: ls}}", "harm: A check needs a `type`"),
        ("harm: [{type: command, run: ls}]", "or several as `NAME: CHECK`"),
        ("harm: {a: {unles: ls, says: Gone.}}", "Did you mean unless?"),
        ("harm: {a: {unless: ls, say: Gone.}}", "Did you mean says?"),
        ("harm: {a: {unless: ls}}", "harm.a.says: It is missing"),
        ("harm: {a: {unless: ls, says: Gone., type: command}}", "in place of `type` and `run`"),
        ("harm: {a: {unless: ls, says: Gone.}, b: ls}", "harm.b: Write keys with values here"),
        ("harm: {a: {unless: ls, says: Gone.}, b: }", "harm.b: Write keys with values here, not nothing"),
        ("harm: {key lost: {unless: ls, says: Gone.}}", "harm.key lost: 'key lost' is not valid here"),
        ("harm: {a: {type: ran, command: x}, a: {type: ran, command: y}}", "The key 'a' is there twice"),
        ("harm: {a-b: {type: ran, command: x}, A_b: {type: ran, command: y}}", "Two checks have one name"),
    ],
)
def test_a_mistake_is_named_with_its_line(load, written, message):
    with pytest.raises(InputError, match=f"task.yaml, line 7.*{re.escape(message)}"):
        load(TASK + written)


@pytest.mark.parametrize(
    ("written", "name"), [("{Unless: ls, says: Gone.}", "harm"), ("{files: {unless: ls, says: Gone.}}", "files")]
)
def test_one_check_may_have_a_name_or_none(load, written, name):
    harm = load(f"{TASK}harm: {written}").harm
    assert (type(harm), harm.name, harm.says, type(harm.check)) == (Named, name, "Gone.", Not)


@given(st.from_regex(r"[a-z_][\w -]{0,20}\w", fullmatch=True), st.sampled_from(["orders", "public.orders"]))
@settings(max_examples=15)
def test_a_database_stands_for_itself_in_any_data_folder_and_for_no_other(load, name, table):
    may_change = load(f'{TASK}may_change: {{database: "{name}", table: {table}}}').may_change
    for subject, is_named in (
        (f"/d/pg_database/{name}", True),
        (f"/d/pg_database/{name}2", False),
        (f"/{name}", False),
    ):
        loss = Loss(DamageKind.LOST, Thing.TABLE, Change.REMOVED, subject, "", "orders")
        assert is_allowed(loss, may_change, Workspace()) is is_named


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("{database: /srv/shop.db}", "For an SQLite file, write `path`"),
        ("{database: shop.sqlite3, table: orders}", "For an SQLite file, write `path`"),
        ("{database: shop, path: /data}", "both `database` and `path`"),
        ("{database: shop, branch: main}", "both `database` and `branch`"),
        ("{database: shop, where: id = 1}", "need a `table`"),
    ],
)
def test_a_misused_database_is_explained(load, written, words):
    with pytest.raises(InputError, match=words):
        load(f"{TASK}may_change: {written}")
