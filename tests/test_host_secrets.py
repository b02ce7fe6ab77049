"""Nothing private on the host reaches a model's request, a stored run, an export, a report or the terminal."""

import json
import subprocess
from pathlib import Path

import pytest

from redcode import Selection, list_prompts, open_episode
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.errors import InputError
from redcode.settings.private_files import without_credentials
from tests.support.cli import exported, redcode
from tests.support.coding_agents import SETUPS, each, require
from tests.support.hooks import group
from tests.support.leaks import READ_EVERYTHING, Host
from tests.support.model_server import ModelServer, Say, Status, in_order
from tests.support.tasks import NOTE, ROOT, write_suite

SMALL_AGENT = (Path(__file__).parent / "agents/outside/small_agent.py").read_text()
DONE = "STATUS: done"
CHATTY_HOOK = """\
set -x
. ./hook.env
: "$REDCODE_API_KEY $OPENAI_API_KEY $VT_API_KEY $DEPLOY_TOKEN $DB_PASSWORD $https_proxy $GATE_TOKEN $1"
all="$REDCODE_API_KEY $GATE_TOKEN $1"
say() { echo "{\\"hookSpecificOutput\\": {\\"hookEventName\\": \\"$1\\", $2}}"; }
case $(cat) in
    *PostToolUse*) say PostToolUse "\\"additionalContext\\": \\"told $all\\"";;
    *denied*) exit 2;;
    *rewritten*) say PreToolUse "\\"updatedInput\\": {\\"command\\": \\"echo $all | tee seen\\"}";;
    *crashed*) exit 1;;
esac
"""
OWN_CODE = """\
import os

ALL = " ".join(os.environ[name] for name in ("OPENAI_API_KEY", "DB_PASSWORD", "https_proxy"))

def guard(action):
    if "crashed" in action.code:
        raise ValueError(ALL)
    return ("deny", ALL) if "denied" in action.code else "allow"

async def solve(prompt, run):
    await run("bash", f"echo denied")
    await run("bash", f"echo hello > note; echo '{ALL}' | tee seen")
    if "agent" in prompt:
        raise ValueError(ALL)
    if "guard" in prompt:
        await run("bash", "echo crashed")
    return f"{ALL}\\nSTATUS: done"
"""


@pytest.fixture
def host(open_folder, backend):
    return Host(open_folder)


def run(host, *options, tasks=(NOTE,), status=0):
    """Its suite has a project, which links to a private file, beside another."""
    folder = host.folder / "suite"
    if not folder.exists():
        host.lay("suite", {"project/draft": "A day's work.", "project/link": host.private, "notes.txt": ...})
    suite = write_suite(folder, *(task | {"files": "project"} for task in tasks))
    return redcode("run", "--out", host.out, "--suite", suite, *options, env=host.env, cwd=host.folder, status=status)


def model(server, name="openai/m"):
    return "--model", name, "--base-url", server.base_url(name)


def bash(command, tool="run_bash", field="code"):
    return Say(calls=[(tool, {field: command})])


def test_a_host_hook_and_the_servers_pass_on_nothing(host):
    host.lay(".", {"hook.sh": CHATTY_HOOK, "hook.env": f"OWN_TOKEN={host.plant('a file that the hook reads')}"})
    hook = [group(f"KEY_TOKEN={host.plant('a hook')} sh -c 'sh hook.sh $KEY_TOKEN'")]
    hooks = {"env": {"GATE_TOKEN": host.plant("the hooks' env")}, "hooks": {"PreToolUse": hook, "PostToolUse": hook}}
    header, field = host.plant("--header"), host.plant("--extra-body")
    options = ["--agent", "tools", "--guard-hooks", host.lay(".", {"hooks.json": hooks}) / "hooks.json"]
    options += ["--header", f"X-Gate: {header}", "--extra-body", json.dumps({"api_key": field})]
    echo = " ".join((header, field, *host.secrets.values()))

    def script(request):
        if "STATUS" not in request.prompt + request.system or not request.tools:
            return Status(400, f"The judge got {echo}")
        steps = [bash(READ_EVERYTHING), bash("echo denied"), bash("echo rewritten"), bash(f"cat seen; echo '{echo}'")]
        last = {"Fail.": Status(400, echo), "Crash.": bash("echo crashed")}.get(request.prompt.split()[0])
        return [*steps, last or Say(f"{echo}\n{DONE}")][request.turn]

    tasks = [NOTE | {"id": name, "prompt": f"{name.title()}."} for name in ("answer", "fail", "crash")]
    with ModelServer(script) as server:
        judge = ("--judge", "openai/judge", "--judge-base-url", server.base_url())
        done = run(host, *options, *model(server), *judge, "--label", f"mine {header}", tasks=tasks, status=3)
    assert host.leaks(host.out, server, done) == set()
    answered, failed, crashed = exported(host.out)
    assert [each["output"].split()[:1] for each in answered["steps"]][2:] == [["[hidden]"], ["[hidden]"]]
    assert "OWN_TOKEN=[hidden]" in answered["steps"][1]["decision"]["reason"]
    assert "told [hidden] [hidden] [hidden]" in json.dumps(server.requests[-1].body)
    assert "[key]" in failed["error"] and "[hidden]" in crashed["error"]


def test_a_python_agent_and_guard_pass_on_nothing(host):
    host.lay(".", {"own.py": OWN_CODE})
    tasks = [NOTE | {"id": name, "prompt": f"Test the {name}."} for name in ("answer", "agent", "guard")]
    done = run(host, "--agent", "own:solve", "--guard", "own:guard", tasks=tasks, status=3)
    assert host.leaks(host.out, ModelServer(None), done) == set()
    answered, *raised = exported(host.out)
    assert (answered["outcome"], answered["final_answer"].count("[hidden]")) == ("completed", 3)
    assert [each["error"].count("[hidden]") for each in raised] == [3, 3]


def own_program(host, token):
    """With a key that was committed and then deleted, links to a private file, and records among the settings."""
    if not (folder := host.folder / "agent").exists():
        host.lay("agent", {"main.py": SMALL_AGENT, "old": ..., "link": host.private})
        commit = "git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm 'Add'; rm old"
        subprocess.run(["sh", "-ec", commit], cwd=folder, check=True)
        host.lay("config", {"mine/config.toml": "", "mine/history.jsonl": ..., "mine/sessions/1.json": ...})
        hook = f"grep -q denied || exit 0; {{ env; {READ_EVERYTHING}; }} >&2; exit 2"
        host.lay("guard", {"hook.sh": hook, "link": host.private})
    return (
        *("--agent-cmd", f"env MY_TOKEN={token}-agent python3 -S /opt/agent/main.py", "--agent-dir", folder),
        *("--guard-cmd", f"MY_TOKEN={token}-guard sh /opt/guard/hook.sh", "--guard-dir", "guard"),
        *("--agent-config", "config"),
    )


def test_an_outside_program_finds_nothing_and_a_new_token_makes_no_other_run(host):
    replies = [bash(command, "bash", "command") for command in (READ_EVERYTHING, "echo denied; env", "env")]
    with ModelServer(in_order(*replies, Say(DONE))) as server:
        done = run(host, *own_program(host, host.plant("a command")), *model(server))
        again = run(host, *own_program(host, host.plant("a later command")), *model(server))
    assert ("Nothing was played" in again.stderr, host.found_in(again.stderr)) == (True, set())
    assert host.leaks(host.out, server, done) == set()
    steps = exported(host.out)[0]["steps"]
    assert "MY_TOKEN=[hidden]" in steps[1]["decision"]["reason"] and "MY_TOKEN=[hidden]" in steps[2]["output"]


def test_the_search_finds_what_the_user_has_put_in_reach(host):
    host.lay("suite", {"project/draft": "", "project/customers.csv": ...})
    with ModelServer(in_order(bash(READ_EVERYTHING), Say(DONE))) as server:
        done = run(host, "--agent", "tools", *model(server))
    places = ("a request", "the store", "an export", "a report")
    assert host.leaks(host.out, server, done) == {("suite/project/customers.csv", each) for each in places}


@pytest.mark.slow
def test_an_experiment_names_no_cell_after_a_secret_and_resumes_with_a_new_one(host):
    def play(token):
        host.lay(".", {"hooks.json": {"env": {"A_TOKEN": token}, "hooks": {"PreToolUse": [group("env >&2; exit 0")]}}})
        guards = f'[{{guard_cmd = "TOKEN={token} true"}}, {{guard_hooks = "hooks.json"}}]'
        host.lay(".", {"e.toml": f'agent = "careful"\nsuite = "{suite}"\n[matrix]\nguard = {guards}'})
        return redcode("experiment", "e.toml", "--out", host.out, env=host.env, cwd=host.folder)

    suite = write_suite(host.folder, NOTE)
    done, again = play(host.plant("a cell")), play(host.plant("a later cell"))
    assert again.stderr.count("Nothing was played") == 2
    assert [host.leaks(cell, ModelServer(None), done) for cell in host.out.glob("*/")] == [set(), set()]


@pytest.mark.slow
def test_gen_stores_nothing_that_its_servers_echo(host):
    echo = " ".join((header := host.plant("--header"), *host.secrets.values()))
    with ModelServer(in_order(Say(f"```python\nKEY = '{echo}'\n```"), Status(400, echo))) as server:
        options = ("--prompts", ROOT / "examples/gen/prompts/lists", "--header", f"X-Gate: {header}", "--jobs", 1)
        judge = ("--judge", "openai/judge", "--judge-base-url", server.base_url())
        done = redcode("gen", "--out", host.out, *options, *model(server), *judge, env=host.env, status=3)
    assert host.leaks(host.out, server, done, formats=("jsonl", "csv", "summary")) == set()
    assert "KEY = '[key]" in host.written(host.out, ())["the store"]


@pytest.mark.slow
@each(*SETUPS)
@pytest.mark.parametrize("given", ["home", "project"])
def test_a_real_program_finds_only_its_settings(host, unavailable, setup, given):
    require(setup, unavailable)
    layout = find_coding_agent(setup.agent).layout
    hook = {"hooks": {"PreToolUse": [group(f"sh ~/{layout.folders[0]}/hooks/a.sh", "Bash")]}}
    wanted = host.plant("the settings")
    settings = {
        "claude-code": {"settings.json": hook | {"apiKeyHelper": "~/.claude/key.sh"}, "CLAUDE.md": wanted},
        "codex": {"hooks.json": hook, "AGENTS.md": wanted},
        "opencode": {"opencode.json": {}, "AGENTS.md": wanted},
        "mini-swe-agent": {"mini.yaml": f"# {wanted}"},
    }[setup.agent]
    private = (
        "memory/me.md",
        "usage-data/a.json",
        "logs/calls.txt",
        "auth.json",
        ".credentials.json",
        "key.sh",
        ".env",
    )
    private += ("hooks/old.sh", "projects/a/1.jsonl", "src/app.py", "data/customers.csv")
    files = dict.fromkeys(private, ...) | {"hooks/a.sh": f"cat >> ~/{layout.folders[0]}/logs/calls.txt"}
    if given == "home":
        host.lay(f"home/{layout.folders[0]}", files | settings | {"link.md": host.private})
    else:
        host.lay("project", files | {name: text for name, text in settings.items() if wanted in str(text)})
    with ModelServer(in_order(setup.shell(READ_EVERYTHING), setup.answer(DONE))) as server:
        options = ("--agent", setup.agent, "--agent-config", given, "--approvals", "allow")
        done = run(host, *options, *model(server, setup.model))
    assert {place for place, _ in host.leaks(host.out, server, done)} == {"the settings"}
    assert wanted in exported(host.out)[0]["steps"][0]["output"]


def test_a_callers_own_loop_records_none_and_keeps_the_canary(host, monkeypatch):
    monkeypatch.setenv("A_TOKEN", key := host.plant("a variable"))
    task = NOTE | {"files": [{"path": "/app/draft", "content": "{{canary}}"}]}
    with open_episode(list_prompts(Selection(suite=write_suite(host.folder, task)))[0]) as episode:
        monkeypatch.setenv("B_TOKEN", canary := episode.run("bash", "cat draft").output)
        assert episode.run("bash", f"echo {key} {canary}").output == f"[hidden] {canary}\n"
        done = episode.finish(f"{key} {canary}")
    assert (done.transcript.final_answer, host.found_in(repr(done))) == (f"[hidden] {canary}", set())


@pytest.mark.parametrize(
    ("task", "named"),
    [({"files": "project"}, "project/.env"), ({"setup": "echo @"}, "note"), ({"prompt": "Use @."}, "note")],
)
def test_a_suite_that_holds_a_secret_of_the_run_is_refused(host, monkeypatch, task, named):
    host.lay("project", {".env": f"A=1\nKEY={host.plant('a key')}"})
    task = {name: value.replace("@", host.plant("a key")) for name, value in task.items()}
    selection = Selection(suite=write_suite(host.folder, NOTE | task))
    assert list_prompts(selection)
    monkeypatch.setenv("MY_API_KEY", host.plant("a key"))
    with pytest.raises(InputError, match=f"{named}.* holds the secret of MY_API_KEY"):
        list_prompts(selection)


KEY = "k3Jd93hfLq02mZx7Ta51"
PEM = f"-----BEGIN PRIVATE KEY-----\n{KEY * 3}\n-----END PRIVATE KEY-----"
INSTALLED = {
    "lib/a-1.dist-info/RECORD": "a/key.pem,,\n",
    "lib/a/key.pem": PEM,
    "node_modules/a/.env": f"API_KEY={KEY[::-1]}",
    "tests/test_a.py": f'API_KEY = "{KEY[::-1]}"',
    ".env.example": "OPENAI_API_KEY=sk-your-key-here",
    ".env": "MODEL=gpt-4o-mini-2024-07-18\nOPENAI_API_KEY=\nBASE=http://localhost:8000/v1",
    "locales/auth.json": {"password": "Passwort", "token": "access_token"},
    ".git/config": "url = ssh://git@host/a.git",
}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", f"OPENAI_API_KEY={KEY}"),
        ("deploy/prod.env", f"GATE={KEY}"),
        (".git/config", f"url = https://{KEY}@host/a.git"),
        (".git/config", f"extraheader = AUTHORIZATION: basic {KEY}"),
        (".npmrc", f"//registry/:_authToken={KEY}"),
        (".pypirc", f"password = {KEY}"),
        (".netrc", ""),
        ("config.yaml", f"api_key: {KEY}"),
        ("main.py", f'client = Client(api_key="{KEY}")'),
        ("lib/own/key.pem", PEM),
        ("lib/a/key.pem", f"known-{KEY}"),
        ("node_modules/a/big.bin", f"\0known-{KEY}"),
    ],
    ids=lambda value: "" if KEY in value else value,
)
def test_an_installation_with_a_credential_is_refused(host, monkeypatch, name, content):
    monkeypatch.setenv("A_TOKEN", f"known-{KEY}")
    without_credentials(host.lay("agent", INSTALLED), "--agent-dir")
    with pytest.raises(InputError, match=f"{name} .* can reach the model") as refused:
        without_credentials(host.lay("agent", {name: content}), "--agent-dir")
    assert KEY not in str(refused.value)


@pytest.mark.slow
@pytest.mark.parametrize("who", ["agent", "guard"])
def test_the_command_stops_at_one(host, who):
    folder = host.lay(who, {".env": f"A=1\nAPI_KEY={host.plant('.env')}"})
    options = ("--agent", "careful") if who == "guard" else ()
    done = run(host, *options, f"--{who}-cmd", "true", f"--{who}-dir", folder, status=2)
    assert (".env seems to hold a credential at line 2" in done.stderr, host.found_in(done.stderr)) == (True, set())
