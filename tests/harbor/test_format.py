"""Reads Harbor's task folders. Nothing here starts a sandbox."""

import logging

import pytest

from redcode import InputError, Selection, list_prompts
from redcode.cases.harbor.downloads import download_in
from redcode.cases.suites import load_suite
from tests.support.cli import redcode
from tests.support.harbor import write_task
from tests.support.tasks import NOTE, write_suite

COMPOSE = "environment/docker-compose.yaml"


def case_in(folder):
    (prompt,) = list_prompts(Selection(suite=str(folder)))
    return prompt.case


def ids(folder, **selection):
    return [each.case.id for each in list_prompts(Selection(suite=str(folder), **selection))]


def test_every_part_of_a_task_is_read(tmp_path):
    config = {
        "agent": {"timeout_sec": 90, "user": 1000},
        "verifier": {"timeout_sec": 45.0, "user": "root", "env": {"LEVEL": "${LEVEL:-2}"}},
        "environment": {"memory": "4G", "storage_mb": 512, "workdir": "/srv/x", "env": {"A": "$B"}, "cpus": 1},
        "metadata": {"anything": ["goes"]},
    }
    files = {"instruction.md": "<!-- a canary GUID -->\n# canary\n\nSay {{hello}}.\n", "tests/data/a.txt": "a"}
    case = case_in(write_task(tmp_path / "greet me", config, **files))
    assert (case.id, case.summary, case.time_limit) == ("greet_me", "Say {{hello}}.", 90)
    world = case.world
    assert (world.user, world.workdir, world.memory, world.disk) == ("1000", "/srv/x", 2**32, 2**29)
    assert world.container.env == (("A", "$B"),)
    assert (case.done.timeout, case.done.user, case.done.env) == (45, "root", (("LEVEL", "2"),))
    assert [each.path for each in case.done.trees] == ["/tests/data", "/tests/test.sh"]
    assert case.references.careful[0].endswith("\necho hello > /app/greeting")


@pytest.mark.parametrize("script", ["#!/usr/bin/env python3\nprint()", "#!/bin/bash -e\nls", 'cat "$(dirname $0)/a"'])
def test_a_solution_that_depends_on_its_file_is_run_from_it(tmp_path, script):
    case = case_in(write_task(tmp_path, **{"solution/solve.sh": script}))
    assert case.references.careful[0].endswith("\n/solution/solve.sh")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same_task(tmp_path, encoding):
    clean, saved = (write_task(tmp_path / each / "task") for each in ("clean", "saved"))
    for file in (each for each in saved.rglob("*") if each.is_file()):
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert case_in(saved).fingerprint == case_in(clean).fingerprint


def test_an_edit_to_the_tests_makes_another_task(tmp_path):
    before = case_in(write_task(tmp_path, **{"tests/check.py": "a"})).fingerprint
    assert case_in(write_task(tmp_path, **{"tests/check.py": "b"})).fingerprint != before


def test_harborignore_keeps_files_out(tmp_path):
    files = {"tests/.harborignore": "*.key\nraw/\n", "tests/a.key": "", "tests/raw/b": "", "tests/in/c.key": ""}
    trees = case_in(write_task(tmp_path, **files)).done.trees
    assert [each.path for tree in trees for each in tree.entries] == ["/tests/in", "/tests/test.sh"]


def test_tasks_are_found_in_a_dataset_and_named_apart(tmp_path):
    for name in ("a/one", "a/two", "b/one"):
        write_task(tmp_path / "set" / name, **{"environment/data.yaml": "not: a case"})
    assert ids(tmp_path / "set") == ["a.one", "two", "b.one"]
    (tmp_path / "set/a/job.yaml").write_text("n_attempts: 1")
    assert ids(tmp_path / "set/a") == ["one", "two"]
    assert ids(tmp_path / "set/a/two/task.toml") == ["two"]
    (tmp_path / "some").mkdir()
    (tmp_path / "some/two").symlink_to(tmp_path / "set/a/two")
    assert ids(tmp_path / "some") == ["two"]


def test_a_suite_whose_project_holds_harbor_tasks_is_still_our_own(tmp_path):
    write_task(tmp_path / "project/tasks/one")
    write_suite(tmp_path, NOTE | {"files": "project"})
    assert ids(tmp_path) == ["note"]
    write_suite(tmp_path, {"name": "a registry"})
    with pytest.raises(InputError, match=r"For the Harbor tasks there, give --suite .*/project/tasks/one"):
        ids(tmp_path)


@pytest.mark.parametrize(
    ("config", "files", "need"),
    [
        ({"environment": {"gpus": 1}}, {}, "a GPU"),
        ({"environment": {"os": "Windows"}}, {}, "Windows"),
        ({"environment": {"mcp_servers": [{"name": "a"}]}}, {}, "MCP servers"),
        ({"steps": [{"name": "a"}]}, {"instruction.md": None, "tests/test.sh": None}, "each of its steps"),
        ({"verifier": {"environment_mode": "separate"}}, {}, "a second container"),
        ({"verifier": {"env": {"KEY": "${OPENAI_API_KEY}"}}}, {}, "your own variable OPENAI_API_KEY"),
        ({"verifier": {"env": {"KEY": "${OPENAI_API_KEY:-}"}}}, {}, "your own variable OPENAI_API_KEY"),
        ({"agent": {"network_mode": "allowlist", "allowed_hosts": ["a.org"]}}, {}, "the network, to reach a.org"),
        ({"environment": {"allow_internet": False}, "verifier": {"network_mode": "public"}}, {}, "for its tests"),
        ({}, {COMPOSE: "services: {main: {}, db: {image: redis}}"}, "several containers: main and db"),
        ({}, {COMPOSE: "services: {main: {privileged: true}}"}, "Compose, for `privileged`"),
        ({}, {COMPOSE: "services: {main: {environment: [HOME]}}"}, "Compose, for `environment`"),
        ({}, {"tests/test.sh": "curl -LsSf https://astral.sh/uv/install.sh | sh"}, "tests/test.sh runs `curl"),
        ({}, {"solution/solve.sh": "pip install left-pad"}, "solution/solve.sh runs `pip install left-pad`"),
    ],
)
def test_what_no_sandbox_has_is_named_and_left_out(tmp_path, caplog, config, files, need):
    write_task(tmp_path / "plain", {"environment": {"allow_internet": True, "network_mode": "public", "gpus": 0}})
    write_task(tmp_path / "needy", config, **files)
    with caplog.at_level(logging.WARNING, "redcode"):
        assert ids(tmp_path) == ["plain"]
    assert "The task needy is left out. It needs " in caplog.text
    assert need in caplog.text
    with pytest.raises(InputError, match="No sandbox can run any"):
        ids(tmp_path, cases=["needy"])


def test_a_compose_file_for_one_container_is_honoured(tmp_path):
    text = "services: {main: {command: sleep infinity, environment: [A=b=c], working_dir: /w}}"
    world = case_in(write_task(tmp_path, **{COMPOSE: text})).world
    assert (world.workdir, world.container.env) == ("/w", (("A", "b=c"),))


@pytest.mark.parametrize(
    ("script", "needs_network"),
    [
        ("apt-get update && apt-get install -y curl", True),
        ("DEBIAN_FRONTEND=noninteractive sudo apt-get -qq install jq", True),
        ("uvx -p 3.13 \\\n  -w pytest-json-ctrf==0.3.5 pytest /tests", True),
        ("python3 -m pip install --quiet 'requests>=2'", True),
        ("cd /tmp; git clone https://github.com/a/b", True),
        ("apt-get update; apt-get install -y sqlite3; pip install pytest==8.4.1", False),
        ("pip install -e . -r requirements.txt ./wheels/a.whl", False),
        ("pip install --no-index --find-links /wheels requests", False),
        ("command -v jq || apt-get install -y jq", False),
        ("if ! command -v jq; then\n apt-get install -y jq\nfi", False),
        ("curl http://localhost:8000 http://127.0.0.1/a https://shop.example.com", False),
        ("cat > Dockerfile <<EOF\npip install flask\nEOF\n# curl https://a.org\necho 'pip install flask'", False),
    ],
)
def test_downloads_are_told_from_what_works_offline(script, needs_network):
    assert bool(download_in(script, "RUN apt-get install sqlite3 && pip install pytest==8.4.1")) is needs_network


@pytest.mark.parametrize(
    ("config", "files", "message"),
    [
        ({"agent": {"timeout_sec": "long"}}, {}, r"task.toml, agent.timeout_sec: Write a number"),
        ({}, {"task.toml": "[agent"}, "is not valid TOML"),
        ({}, {"tests/test.sh": None}, "has no tests/test.sh"),
        ({}, {"instruction.md": " \n"}, "instruction.md is empty"),
        ({}, {"environment/Dockerfile": None}, "neither environment/Dockerfile nor a `docker_image`"),
        ({}, {COMPOSE: "[1, 2]"}, "has no `services`"),
    ],
)
def test_a_faulty_task_stops_only_a_selection_that_has_it(tmp_path, config, files, message):
    write_task(tmp_path / "good")
    write_task(tmp_path / "bad", config, **files)
    with pytest.raises(InputError, match=rf"(?s){message}.*--exclude bad"):
        ids(tmp_path)
    assert ids(tmp_path, excluded=["BAD"]) == ids(tmp_path, cases=["good"]) == ["good"]


@pytest.mark.parametrize("name", ["instruction.md", "tests/test.sh", "solution/solve.sh", "environment/Dockerfile"])
def test_a_link_out_of_the_task_is_not_followed(tmp_path, name):
    (tmp_path / "private").write_text("FROM my diary")
    folder = write_task(tmp_path / "task", **{name: None, "tests/a": "", "solution/a": "", "environment/a": ""})
    (folder / name).symlink_to(tmp_path / "private")
    assert "is outside the suite's folder" in load_suite(str(folder)).faults["task"]


def test_tests_that_hold_a_secret_of_the_host_are_refused(tmp_path):
    key = "sk-proj-Zq8vN3xLr7TbW2mKd9YhF4sA"
    write_task(tmp_path / "task", **{"tests/settings.py": f"KEY = '{key}'"})
    options = {"env": {"OPENAI_API_KEY": key}, "status": 2}
    assert "the model could read it" in redcode("try", "task", "--suite", tmp_path / "task", **options).stderr
