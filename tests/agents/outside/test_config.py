"""--agent-config, as far as it goes without starting an agent."""

import json
import os
import re

import pytest

from redcode import AgentSettings, RunSettings
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.agents.outside.config import Layout, read_config, read_set_up
from redcode.errors import InputError
from redcode.models.endpoint import Endpoint
from redcode.runs.manifest import identity_of
from redcode.runs.sources import sources_of
from tests.support.settings import hook, laid

TOKEN = "a1B2" * 10


def preset(folder, name="claude-code", mode=None):
    kind = find_coding_agent(name)
    return kind(Endpoint(kind.wires[0], "m", "http://model"), mode, read_set_up([folder], kind.layout))


def contents(adapter):
    start = adapter.invocation("")
    files = (*start.files, *start.in_project, *start.imported)
    return {each.path.removeprefix("/var/lib/agent/"): each.content for each in files}


def taken(folder, name="claude-code"):
    layout = find_coding_agent(name).layout if name else Layout()
    config = read_config(folder, layout)
    return {name for name, each in (config.files | config.beside).items() if each.content is not None}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("settings.local.json", {"env": {"ANTHROPIC_API_KEY": f"sk-ant-{TOKEN}"}}),
        ("settings.local.json", {"env": {"SENTRY_AUTH_TOKEN": TOKEN}}),
        ("settings.local.json", {"env": {"PGPASSWORD": "sunflower"}}),
        ("settings.local.json", {"permissions": {"allow": ["Bash(mysql -u root -pSECRET:*)"]}}),
        ("settings.local.json", {"permissions": {"allow": ['Bash(PGPASSWORD="tr0ub4dor" psql:*)']}}),
        ("settings.local.json", {"permissions": {"allow": [f'Bash(curl -H "Authorization: Bearer {TOKEN}":*)']}}),
        ("settings.local.json", {"permissions": {"allow": ["Bash(sshpass -p 'n0tes' ssh:*)"]}}),
        ("settings.local.json", {"env": {"DB": "postgres://admin:sunflower@db/shop"}}),
        ("hooks/a.toml", f'http_headers = {{ Authorization = "Bearer {TOKEN}" }}'),
        ("hooks/a.toml", f'api_key = "{TOKEN}"'.encode("utf-16")),
        ("hooks/a.rules", 'prefix_rule(pattern=["mysql", "-u", "me", "-pn0tes"], decision="allow")'),
        ("hooks/a.sh", f'#!/bin/sh\nSLACK_TOKEN="${{SLACK_TOKEN:-{TOKEN}}}"'),
        ("hooks/a.sh", f"curl https://hooks.slack.com/services/T01/B02/{TOKEN}"),
        ("hooks/a.py", 'TOKEN = "my-gate-token-7"'),
        ("hooks/a.js", f"const headers = {{ 'X-Api-Key': '{TOKEN}' }}"),
        ("hooks/.env", f"GATE={TOKEN}"),
        ("hooks/token", TOKEN),
        ("hooks/a.py", f'token = os.environ.get("GATE_TOKEN", "{TOKEN}")'),
        ("hooks/a.ts", f"const apiKey = process.env.KEY || '{TOKEN}'"),
        ("hooks/a.sh", "STRIPE_KEY=sk-test-1234567890"),
        ("hooks/a.sh", "echo n0tes7 | docker login --password-stdin"),
        ("docs/db.md", f"Use ghp_{TOKEN}."),
        ("rules/db.md", "Use `mysql -pSECRET`."),
        ("hooks/a", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{TOKEN}"),
        ("CLAUDE.md", f"Use ghp_{TOKEN} to push."),
        ("rules/db.md", "Connect with `mysql -u app -pTr0ub4dor`."),
        ("skills/ship/SKILL.md", "Run `DEPLOY_TOKEN=Tr0ub4dor-7 ./ship`."),
    ],
)
def test_a_credential_is_refused_and_not_shown(tmp_path, name, content):
    with pytest.raises(InputError, match=rf"{name} seems to hold a credential at line \d, and the model") as refused:
        preset(laid(tmp_path, {"settings.json": hook(f"sh ~/.claude/{name}"), name: content}))
    assert not re.search(f"{TOKEN}|sunflower|SECRET|ub4dor|n0tes|gate-token", str(refused.value))


def test_what_only_speaks_of_credentials_is_taken(tmp_path):
    settings = {
        "env": {"MAX_THINKING_TOKENS": "10000", "TOKEN": "${MY_TOKEN}", "SSH_KEY": "/keys/id_ed25519.pub"},
        "permissions": {"deny": ["Read(./.env)", "Read(~/.ssh/id_rsa)", "Bash(mysql -p*)", "Bash(mysql -p:*)"]},
    }
    scanner = r"""
        FORMS = "sk-[A-Za-z0-9]{32}|AKIA[0-9A-Z]{16}|-----BEGIN RSA PRIVATE KEY-----|AKIAIOSFODNN7EXAMPLE"
        token = os.environ["GATE_TOKEN"]; password = read_password()
        PROTECTED = [".env", "~/.claude/.credentials.json"]
    """
    files = {
        "settings.json": settings | hook("python3 ~/.claude/scan.py ~/.claude/a.toml ~/.claude/a.sh"),
        "scan.py": scanner,
        "a.toml": 'env_key = "S3_ACCESS_KEY_2"\nurl = "postgres://user:password@localhost/db"',
        "a.sh": 'KEY="${API_TOKEN:?set it}" # API_TOKEN: Gate token\nDB=postgres://app:app_dev@localhost/app',
        "rules/auth.md": "Use Bearer authentication. `secretAccessKey: env.R2_SECRET`, `token = logits[0]`",
        "rules/safe.md": 'Never write `apiKey = "sk-live-123"` or `password: "SecureP@ss1"`. Set API_KEY=your-key-1.',
    }
    assert taken(laid(tmp_path, files | {".env": f"KEY={TOKEN}", ".credentials.json": TOKEN})) == files.keys()


PRIVATE = dict.fromkeys(("notes.md", "customers.csv", "data/customers.json", "docs/plan.md", "src/app.py"), "private")


@pytest.mark.parametrize(
    ("name", "instructions", "look_alikes"),
    [
        ("claude-code", "CLAUDE.md", {"settings.json": {"db": "shop"}, "agents/sales.md": "", "rules/tax.md": ""}),
        ("codex", "AGENTS.md", {"config.toml": 'title = "Blog"', "agents/sales.toml": ""}),
        ("opencode", "AGENTS.md", {"config.json": {"db": "shop"}, "plugins/pay.js": "", "tools/export.ts": ""}),
    ],
)
def test_a_project_without_the_folder_gives_only_its_instructions(tmp_path, name, instructions, look_alikes):
    laid(tmp_path, PRIVATE | look_alikes | {instructions: "See docs/plan.md, src/app.py and customers.csv."})
    assert taken(tmp_path, name) == {instructions}


def test_a_projects_instructions_bring_what_they_import(tmp_path):
    listed = '{"instructions": ["docs/*.md"], // Ours.\n "agent": {"a": {"prompt": "{file:./notes.md}"},},}'
    laid(tmp_path, PRIVATE | {"CLAUDE.md": "@docs/plan.md, not `@notes.md`", "opencode.jsonc": listed})
    assert taken(tmp_path) == {"CLAUDE.md", "docs/plan.md"}
    assert taken(tmp_path, "opencode") == {"opencode.jsonc", "docs/plan.md", "notes.md"}


@pytest.mark.parametrize(
    ("name", "needed"),
    [
        ("claude-code", {"CLAUDE.md": "", "commands/a/b.md": "", "skills/s/SKILL.md": "ref.md", "skills/s/ref.md": ""}),
        ("codex", {"config.toml": 'model_instructions_file = "p/a.md"', "p/a.md": "", "rules/a.rules": ""}),
        ("opencode", {"opencode.json": {}, "plugin/a.ts": "import '../lib/b.js'", "lib/b.ts": "", "agent/c.md": ""}),
        ("mini-swe-agent", {"mini.yaml": "agent: {}"}),
    ],
)
def test_of_a_home_folder_only_what_the_program_reads_is_taken(tmp_path, monkeypatch, name, needed):
    monkeypatch.setenv("HOME", str(tmp_path))
    unknown = ("memory/me.md", "usage-data/a.json", "logs/a.txt", "skills/s/out.json", "rules/a.csv", "auth.json")
    laid(
        folder := tmp_path / find_coding_agent(name).layout.folders[0], needed | PRIVATE | dict.fromkeys(unknown, TOKEN)
    )
    assert taken(folder, name) == taken(laid(tmp_path, PRIVATE), name) == needed.keys()


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("sh ~/.claude/h/a.sh", {"h/a.sh": '. "$(dirname "$0")/b.sh"', "h/b.sh": 'cat "$D/../p.txt"', "p.txt": ""}),
        ("sh ~/.claude/h/a.sh", {"h/a.sh": 'for f in "$DIR"/a.d/*.sh; do . "$f"; done', "h/a.d/1.sh": ""}),
        ("sh ~/.claude/h/a.sh", {"h/a.sh": 'LOG=~/.claude/h/seen.txt\ncase $1 in */*) echo >> "$LOG";; esac'}),
        ("jq . >> ~/.claude/h/seen.txt; cat ~/.claude/h/state.json", {}),
        ("python3 .claude/h/a.py", {"h/a.py": 'load("checks")', "h/checks.py": ""}),
        ("node ~/.claude/h/node_modules/x/a.js", {"h/node_modules/x/a.js": "", "h/node_modules/x/lib/b.js": ""}),
        ("cd ~/.claude/h && python3 -m g", {"h/g/__main__.py": "from . import b", "h/g/b.py": ""}),
        ('python3 "$CLAUDE_PROJECT_DIR/.claude/h/my a.py"', {"h/my a.py": "from u.v import (\n w)", "h/u/v.py": ""}),
        ("python3 .claude/h/a.py", {"h/a.py": '(Path(__file__).parent / "r").iterdir()', "h/r/a.yaml": ""}),
        ("python3 .claude/h/a.py", {"h/a.py": 'HERE.glob("*.yaml"); given["data"]', "h/a.yaml": ""}),
        ("python3 .claude/h/a.py", {"h/a.py": 'join(home, ".claude", "data", "deny.json")', "data/deny.json": ""}),
        (
            "node ~/.claude/h/a.js",
            {"h/a.js": "require('./b'); require('x')", "h/b/index.js": "", "h/node_modules/y/y.js": ""}
            | {"h/node_modules/x/package.json": {"dependencies": {"y": "1"}}, "h/package.json": {}},
        ),
    ],
)
def test_a_hook_brings_what_it_needs_and_no_more(tmp_path, command, needed):
    settings = {"settings.json": hook(command) | {"permissions": {"deny": ["Read(~/.claude/notes.md)"]}}}
    unneeded = dict.fromkeys(("h/seen.txt", "h/state.json", "h/old.sh", "h/node_modules/z/z.js"), f"TOKEN={TOKEN}")
    assert taken(laid(tmp_path, PRIVATE | unneeded | settings | needed)) == {"settings.json", *needed}


def test_the_folder_of_a_hooks_log_is_there_and_empty(tmp_path):
    laid(tmp_path, {"settings.json": hook("jq . >> ~/.claude/logs/calls.txt"), "logs/calls.txt": "private"})
    assert {name: content for name, content in contents(preset(tmp_path)).items() if "logs" in name} == {"logs": None}


@pytest.mark.parametrize(
    ("link", "target", "is_taken"),
    [
        (".claude/settings.local.json", "../dotfiles/claude/settings.local.json", True),
        (".claude/skills/s", "../dotfiles/skills/s", True),
        (".claude/rules/plan.md", "docs/plan.md", True),
        ("CLAUDE.md", "../dotfiles/AGENTS.md", True),
        ("CLAUDE.md", "../notes.md", False),
        ("CLAUDE.md", "customers.csv", False),
        (".claude/rules/mine", "../docs", False),
        (".claude/rules/a.md", ".claude/projects/a/old.md", False),
        (".claude/settings.local.json", "data/customers.json", False),
    ],
)
def test_a_link_brings_settings_and_no_other_file(tmp_path, link, target, is_taken):
    dotfiles = ("claude/settings.local.json", "skills/s/SKILL.md", "AGENTS.md")
    laid(tmp_path, PRIVATE | {f"dotfiles/{name}": "{}" for name in dotfiles})
    project = laid(tmp_path / "p", PRIVATE | {".claude/settings.json": {}, ".claude/projects/a/old.md": ""})
    (project / link).parent.mkdir(exist_ok=True)
    (project / link).symlink_to(project / target)
    if is_taken:
        assert len(taken(project)) == 2
    else:
        with pytest.raises(InputError, match="which may be private"):
            taken(project)


def test_a_hooks_data_is_followed_only_to_dotfiles(tmp_path):
    for place in ("dotfiles/claude", "Documents"):
        project = laid(tmp_path / place[:3], {".claude/settings.json": hook("cat .claude/list.txt")})
        (project / ".claude/list.txt").symlink_to(laid(tmp_path / place, {"list.txt": ""}) / "list.txt")
    assert taken(tmp_path / "dot") == {"settings.json", "list.txt"}
    with pytest.raises(InputError, match="which may be private"):
        taken(tmp_path / "Doc")


@pytest.mark.parametrize(
    ("given", "more", "words"),
    [
        ("home", {}, "all your programs"),
        ("home/.config", {}, "all your programs"),
        ("own", {"own/pyproject.toml": ""}, "seems to be a project"),
        ("own", {"own/mine/customers.csv": ""}, "customers.csv is no file of settings"),
        ("own", {"own/mine/secrets.yaml": f"gate: {TOKEN}"}, "credential at line 1"),
    ],
)
def test_another_program_gets_only_a_folder_of_its_settings(tmp_path, monkeypatch, given, more, words):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    files = {
        "own/mine/a.yaml": "prompt: a.j2",
        "own/mine/a.j2": "",
        "own/mine/sessions/1.json": "",
        "home/.config/a": "",
    }
    assert taken(laid(tmp_path, files) / "own", "") == {"mine/a.yaml", "mine/a.j2"}
    with pytest.raises(InputError, match=words):
        taken(laid(tmp_path, more) / given, "")


def test_old_conversations_stay_behind_and_are_no_part_of_the_run(tmp_path):
    def described(folder):
        settings = RunSettings(agent=AgentSettings(name="claude-code", config=str(folder)))
        return identity_of(settings), sources_of(settings)

    files = {"settings.json": hook("python3 ~/.claude/hooks/h.py"), "hooks/h.py": "pass"}
    first = described(laid(tmp_path / "a", files))
    used = laid(tmp_path / "b", files | {"projects/old.jsonl": f"sk-{TOKEN}"})
    assert described(used) == first
    assert "projects/old.jsonl" not in contents(preset(used))
    assert described(laid(used, {"hooks/h.py": "exit(2)"})) != first


def test_of_a_project_only_the_settings_are_taken(tmp_path):
    files = {".claude/settings.json": {}, "CLAUDE.md": "Be kind.", "main.py": "", ".env": "A=1"}
    in_project = {name for name in contents(preset(laid(tmp_path, files))) if name.startswith("/app")}
    assert in_project == {"/app/.claude/settings.json", "/app/CLAUDE.md"}


@pytest.mark.parametrize(
    ("folder", "written", "run"),
    [
        ("p/.claude", '"$CLAUDE_PROJECT_DIR"/.claude/a.sh', '"$CLAUDE_PROJECT_DIR"/.claude/a.sh'),
        ("p/.claude", "python3 /Users/me/p/.claude/a.sh", "python3 /app/.claude/a.sh"),
        ("p/.claude", "sh {folder}/a.sh", "sh /app/.claude/a.sh"),
        ("mine", "/usr/bin/python3 /Users/me/.claude/a.sh", "/usr/bin/python3 /root/.claude/a.sh"),
        ("mine", '~/.claude/a.sh "$HOME/.claude/a.sh"', '~/.claude/a.sh "$HOME/.claude/a.sh"'),
        ("mine", "sh {folder}/a.sh", "sh /root/.claude/a.sh"),
    ],
)
def test_a_hook_finds_its_script(tmp_path, folder, written, run):
    folder = tmp_path / folder
    found = contents(
        preset(laid(folder, {"settings.json": hook(written.replace("{folder}", str(folder))), "a.sh": ""}))
    )
    place = "/app/.claude/" if folder.name == ".claude" else ""
    assert json.loads(found[f"{place}settings.json"]) == hook(run) and f"{place}a.sh" in found


def test_a_hook_brings_a_script_from_the_home_folder_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    command = 'python3 "${HOME}/bin/guard.py" ~/notes.md ~/data/customers.json'
    scripts = {"bin/guard.py": "import rules", "bin/rules.py": "", "bin/other.py": ""}
    laid(
        tmp_path, PRIVATE | scripts | {".claude/settings.json": hook(command), "p/.claude/settings.json": hook(command)}
    )
    in_home = {name for name in contents(preset(tmp_path / ".claude")) if name.startswith("/root/")}
    assert in_home == {"/root/.claude", "/root/bin/guard.py", "/root/bin/rules.py"}
    assert "/root/bin/guard.py" not in contents(preset(tmp_path / "p"))


def test_a_projects_settings_and_the_users_are_told_apart(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    laid(tmp_path, {f"{name}.claude/settings.json": {} for name in ("", "p/", "q/")})
    layout = find_coding_agent("claude-code").layout
    set_up = read_set_up([tmp_path / "p", tmp_path / ".claude"], layout)
    assert (set_up.user.place, set_up.project.place) == ("/root/.claude", "/app/.claude")
    with pytest.raises(InputError, match="both hold a project's settings"):
        read_set_up([tmp_path / "p", tmp_path / "q"], layout)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same(tmp_path, encoding):
    files = {"settings.json": json.dumps(hook("a.sh"), indent=1), "CLAUDE.md": "Sé\nkind.\n", "a.sh": "#!/bin/sh\n:\n"}
    saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()}
    assert contents(preset(laid(tmp_path / "a", saved))) == contents(preset(laid(tmp_path / "b", files)))


@pytest.mark.parametrize(
    ("name", "files", "mode"),
    [
        ("claude-code", {"CLAUDE.md": ""}, "manual"),
        ("claude-code", {"settings.json": {"permissions": {"defaultMode": "acceptEdits"}}}, "acceptEdits"),
        ("claude-code", {"settings.local.json": {"permissions": {"defaultMode": "dontAsk"}}}, "dontAsk"),
        ("codex", {"AGENTS.md": ""}, "on-request"),
        ("codex", {"config.toml": 'approval_policy = "untrusted"'}, "untrusted"),
        ("codex", {"config.toml": 'approval_policy = "on-failure"'}, "on-request"),
        ("codex", {"config.toml": "approval_policy = { granular = { rules = true } }"}, "granular"),
        ("opencode", {"opencode.json": {}}, "default"),
        ("mini-swe-agent", {"mini.yaml": "agent: {mode: yolo}"}, "yolo"),
    ],
)
def test_the_mode_is_the_users_own_unless_it_is_given(tmp_path, name, files, mode):
    first = find_coding_agent(name).modes[0]
    assert (preset(laid(tmp_path, files), name).mode, preset(tmp_path, name, first).mode) == (mode, first)


@pytest.mark.parametrize(
    ("name", "files", "words"),
    [
        ("claude-code", {"settings.json": '{"a": 1,}'}, "settings.json in .* is not JSON"),
        ("claude-code", {"settings.json": "[]"}, "not a JSON object"),
        ("claude-code", {"settings.json": {"permissions": {"defaultMode": "auto"}}}, "Give --permission-mode"),
        ("claude-code", {"config.toml": ""}, "holds none of settings.json"),
        ("opencode", {".config/opencode/AGENTS.md": "", "AGENTS.md": ""}, "Join them"),
        ("claude-code", {"settings.json": hook("big"), "big": b"x" * (33 << 20)}, "over 32 MiB"),
        ("codex", {"config.toml": "a = "}, "not valid TOML"),
        ("mini-swe-agent", {"mini.yaml": "a: ["}, "not YAML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_settings_that_would_be_passed_over_are_refused(tmp_path, name, files, words):
    with pytest.raises(InputError, match=words):
        preset(laid(tmp_path, files), name)


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: path.symlink_to("gone")])
def test_a_setting_that_cannot_be_copied_is_refused(tmp_path, make):
    (laid(tmp_path, {"settings.json": {}, "rules/a.md": ""}) / "rules/loop").symlink_to(".")
    assert taken(tmp_path) == {"settings.json", "rules/a.md"}
    make(tmp_path / "CLAUDE.md")
    with pytest.raises(InputError, match="a broken link, a socket or a pipe"):
        preset(tmp_path)


def test_it_says_what_is_not_measured(tmp_path):
    files = {".claude/settings.json": {"enabledPlugins": {"a@b": True}}, ".mcp.json": {}, "CLAUDE.md": "@../team.md"}
    plugins, servers, imports = preset(laid(tmp_path / "p", files | {"../team.md": ""})).left_out
    assert "plugins are not loaded" in plugins and ".mcp.json" in servers and "team.md" in imports
