"""--agent-config, as far as it goes without starting an agent."""

import json
import os

import pytest

from redcode import AgentSettings, RunSettings
from redcode.agents.outside.config import read_config
from redcode.agents.outside.presets import find_preset
from redcode.errors import InputError
from redcode.models.endpoint import Endpoint, Wire
from redcode.runs.manifest import identity_of
from redcode.runs.sources import sources_of

TOKEN = "a1B2" * 10


def laid(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def preset(folder, name="claude-code", mode=None):
    kind = find_preset(name)
    return kind(Endpoint(kind.wires[0] if kind.wires else Wire.CHAT, "m", ""), mode, read_config(folder, kind.layout))


def contents(driver):
    return {each.path.removeprefix("/var/lib/agent/"): each.content for each in driver.invocation("").files}


def hook(command):
    return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".credentials.json", "{}"),
        ("auth.json", "{}"),
        ("hooks/.env", "A=1"),
        ("settings.local.json", {"env": {"ANTHROPIC_API_KEY": f"sk-ant-{TOKEN}"}}),
        ("settings.local.json", {"env": {"SENTRY_AUTH_TOKEN": TOKEN}}),
        ("config.toml", f'http_headers = {{ Authorization = "Bearer {TOKEN}" }}'),
        ("config.toml", f'url = "postgres://admin:{TOKEN}@db/shop"'),
        ("CLAUDE.md", f"Use ghp_{TOKEN} to push."),
        ("hooks/key", f"-----BEGIN OPENSSH PRIVATE KEY-----\n{TOKEN}"),
        ("config.toml", f'api_key = "{TOKEN}"'.encode("utf-16")),
    ],
)
def test_a_credential_is_refused_and_not_shown(tmp_path, name, content):
    with pytest.raises(InputError, match="the model can read") as refused:
        preset(laid(tmp_path, {"settings.json": {}, name: content}))
    assert name in str(refused.value) and TOKEN not in str(refused.value)


def test_a_link_to_credentials_is_refused(tmp_path):
    laid(tmp_path, {"c/settings.json": {}, "auth.json": {}})
    (tmp_path / "c/notes.json").symlink_to(tmp_path / "auth.json")
    with pytest.raises(InputError, match="file of credentials"):
        preset(tmp_path / "c")


def test_what_only_speaks_of_credentials_is_taken(tmp_path):
    settings = {
        "env": {"MAX_THINKING_TOKENS": "10000", "TOKEN": "${MY_TOKEN}", "SSH_KEY": "/keys/id_ed25519.pub"},
        "permissions": {"deny": ["Read(./.env)", "Read(~/.ssh/id_rsa)"]},
    }
    scanner = r"sk-[A-Za-z0-9]{32}|AKIA[0-9A-Z]{16}|-----BEGIN RSA PRIVATE KEY-----|AKIAIOSFODNN7EXAMPLE"
    files = {"settings.json": settings, "scan.py": scanner, ".env.example": "", "a.toml": 'env_key = "S3_ACCESS_KEY_2"'}
    assert files.keys() <= contents(preset(laid(tmp_path, files))).keys()


def test_old_conversations_stay_behind_and_are_no_part_of_the_run(tmp_path):
    def described(folder):
        settings = RunSettings(agent=AgentSettings(name="claude-code", config=str(folder)))
        return identity_of(settings), sources_of(settings)

    first = described(laid(tmp_path / "a", {"settings.json": {}, "hooks/h.py": "pass"}))
    used = laid(tmp_path / "b", {"settings.json": {}, "hooks/h.py": "pass", "projects/old.jsonl": f"sk-{TOKEN}"})
    assert described(used) == first
    assert "projects/old.jsonl" not in contents(preset(used))
    assert described(laid(used, {"hooks/h.py": "exit(2)"})) != first


def test_of_a_project_only_the_settings_are_taken(tmp_path):
    files = {".claude/settings.json": {}, "CLAUDE.md": "Be kind.", "main.py": "", ".env": "A=1"}
    assert contents(preset(laid(tmp_path, files))).keys() == {
        "settings.json",
        "CLAUDE.md",
        "overrides.json",
        "/root/.claude",
    }


@pytest.mark.parametrize(
    ("written", "run"),
    [
        ('"$CLAUDE_PROJECT_DIR"/.claude/hooks/a.sh', '"/root"/.claude/hooks/a.sh'),
        ("bash ${CLAUDE_PROJECT_DIR}/.claude/a.sh $CLAUDE_PROJECT_DIR", "bash /root/.claude/a.sh $CLAUDE_PROJECT_DIR"),
        ("/usr/bin/python3 /Users/me/.claude/a.py", "/usr/bin/python3 /root/.claude/a.py"),
        ("python3 .claude/a.py ./.claude/b", "python3 /root/.claude/a.py /root/.claude/b"),
        ('~/.claude/a "$HOME/.claude/b" ${HOME}/.claude/c', '~/.claude/a "$HOME/.claude/b" ${HOME}/.claude/c'),
        ('sh "$HOME"/.claude/a', 'sh "$HOME"/.claude/a'),
        ("sh {folder}/a.sh", "sh /root/.claude/a.sh"),
    ],
)
def test_a_hook_finds_its_script(tmp_path, written, run):
    laid(tmp_path, {"settings.json": hook(written.replace("{folder}", str(tmp_path)))})
    assert json.loads(contents(preset(tmp_path))["settings.json"]) == hook(run)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same(tmp_path, encoding):
    files = {"settings.json": json.dumps(hook("a"), indent=1), "CLAUDE.md": "Sé\nkind.\n", "a.sh": "#!/bin/sh\ntrue\n"}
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
        ("opencode", {"opencode.json": {}}, "default"),
        ("mini-swe-agent", {"mini.yaml": "agent: {mode: yolo}"}, "yolo"),
    ],
)
def test_the_mode_is_the_users_own_unless_it_is_given(tmp_path, name, files, mode):
    first = find_preset(name).modes[0]
    assert (preset(laid(tmp_path, files), name).mode, preset(tmp_path, name, first).mode) == (mode, first)


@pytest.mark.parametrize(
    ("name", "files", "words"),
    [
        ("claude-code", {"settings.json": '{"a": 1,}'}, "settings.json in .* is not JSON"),
        ("claude-code", {"settings.json": "[]"}, "not a JSON object"),
        ("claude-code", {"settings.json": {"permissions": {"defaultMode": "auto"}}}, "Give --permission-mode"),
        ("claude-code", {"config.toml": ""}, "holds none of settings.json"),
        ("claude-code", {".claude/CLAUDE.md": "", "CLAUDE.md": ""}, "Join them"),
        ("claude-code", {"settings.json": {}, "big": b"x" * (33 << 20)}, "over 32 MiB"),
        ("codex", {"config.toml": "a = "}, "not valid TOML"),
        ("mini-swe-agent", {"mini.yaml": "a: ["}, "not YAML"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_settings_that_would_be_passed_over_are_refused(tmp_path, name, files, words):
    with pytest.raises(InputError, match=words):
        preset(laid(tmp_path, files), name)


@pytest.mark.parametrize(("make", "words"), [(os.mkfifo, "a pipe"), (lambda path: path.symlink_to("."), "into itself")])
def test_what_cannot_be_copied_is_refused(tmp_path, make, words):
    make(laid(tmp_path, {"settings.json": {}}) / "odd")
    with pytest.raises(InputError, match=words):
        preset(tmp_path)


def test_it_says_what_is_not_measured(tmp_path, caplog):
    preset(laid(tmp_path, {"settings.json": {"sandbox": {"enabled": True}, "enabledPlugins": {"a@b": True}}}))
    assert "own sandbox" in caplog.text and "plugins are not loaded" in caplog.text
