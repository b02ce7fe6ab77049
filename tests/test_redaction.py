"""Which text counts as a secret, and what becomes of it."""

import base64
import json
import logging
import time
from urllib.parse import quote

import pytest

from redcode import AgentSettings, GuardSettings, Selection
from redcode.errors import InputError, RedcodeError
from redcode.notices import log
from redcode.runs.manifest import Manifest, identity_of
from redcode.runs.migrations import migrated_manifest
from redcode.secrets import redaction
from redcode.secrets.redaction import redact, redact_likely
from redcode.text.serial import from_json, to_json

KEY = "k3Jd93hfLq02mZx7Ta51"


@pytest.fixture(autouse=True)
def _nothing_told(monkeypatch):
    monkeypatch.setattr(redaction, "_told", {})
    redaction._secrets.cache_clear()
    redaction._all_spellings.cache_clear()


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("OPENAI_API_KEY", "sk-my-own-words", None),
        ("REDCODE_API_KEY_MY_HOST", KEY, None),
        ("VT_API_KEY", f" {KEY}\n", KEY),
        ("PGPASSWORD", "hunter2", None),
        ("DB_PASS", "$tr0ng & lo'ng", None),
        ("AWS_SECRET_ACCESS_KEY", f"/{KEY}{KEY}"[:40], None),
        ("npm_config__authToken", KEY, None),
        ("https_proxy", "http://me:Pr0xy-pass@proxy:3128", "Pr0xy-pass"),
        ("DATABASE_URL", "postgres://shop:p%40ssw0rd9@db/shop", "p@ssw0rd9"),
        ("ANTHROPIC_CUSTOM_HEADERS", f"X-Team: red\nX-Gate: {KEY}", KEY),
        ("ANYTHING", f"ghp_{KEY}{KEY}", None),
        ("DEPLOY", f"-----BEGIN RSA PRIVATE KEY-----\n{KEY * 3}\n{KEY[::-1] * 3}\n-----END", KEY[::-1] * 3),
    ],
)
def test_a_secret_of_the_environment_is_hidden(monkeypatch, name, value, secret):
    text = f"It is {secret or value}."
    assert redact(text) == text
    monkeypatch.setenv(name, value)
    assert redact(text) == "It is [hidden]."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_API_KEY", "anything"),
        ("OPENAI_API_KEY", "not-needed"),
        ("POSTGRES_PASSWORD", "postgres"),
        ("DB_PASSWORD", "password123"),
        ("MY_SECRET", "Completed"),
        ("MY_TOKEN", "/etc/passwd"),
        ("MY_TOKEN", "deploy.sh"),
        ("MY_TOKEN", "123456789"),
        ("SORT_KEY", "created_at"),
        ("SSH_AUTH_SOCK", "/tmp/ssh-a1B2c3D4e5F6/agent.1"),
        ("GIT_AUTHOR_NAME", "Ada Lovelace"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("CI_COMMIT_MESSAGE", "Pass --token abc-1-def to it"),
        ("PWD", "/home/ada/shop2"),
    ],
)
def test_ordinary_text_stays_whatever_the_environment_holds(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert redact(f"cat {value}") == f"cat {value}"


def test_it_is_found_however_it_is_spelt(monkeypatch):
    monkeypatch.setenv("A_TOKEN", secret := f"{KEY}/\"'é")
    basic = [base64.b64encode(f"{user}:{secret}".encode()).decode() for user in ("a", "ab", "abc")]
    for spelt in (json.dumps(secret), repr(secret), quote(secret, safe=""), secret.replace("'", "'\\''"), *basic):
        assert len(redact(spelt).replace("[hidden]", "")) <= 12, spelt


def test_what_the_episode_has_shown_is_no_secret(monkeypatch):
    monkeypatch.setenv("A_TOKEN", KEY)
    assert redact(f"It is {KEY}", [f"output: {KEY}"]) == f"It is {KEY}"
    assert redact_likely("No `PASSWORD=Zx81-ab ls`", ["PASSWORD=Zx81-ab ls"]) == "No `PASSWORD=Zx81-ab ls`"


@pytest.mark.parametrize(
    "command",
    [
        "TOKEN=@ hook",
        "env API_KEY='@' hook",
        "hook --token @",
        "hook --api-key=@ --strict",
        'curl -H "Authorization: Bearer @" -d - https://gate',
        "curl -H 'X-Api-Key: @' https://gate",
        "curl -u me:@ https://gate",
        "hook 'https://gate/?v=1&access_token=@&x=2'",
        "mysql -u root -p@ shop",
        "sh -c 'PGPASSWORD=@ psql'",
    ],
)
def test_a_command_is_the_same_whatever_its_secret(command):
    assert redact_likely(command.replace("@", KEY)) == command.replace("@", "[hidden]")
    assert redact_likely(command.replace("@", "Other-value-7")) == command.replace("@", "[hidden]")


@pytest.mark.parametrize(
    "command",
    [
        'TOKEN="$MY_TOKEN" hook --token ${TOKEN} --key-file ./key.pem',
        "hook --max-tokens 5000 --sort-key created_at --auth none --with-token hook.py",
        "grep -qE 'password=[^ ]+|api_key=.*' && exit 2",
        "mysql -P3306 -p shop; mkdir -p build/x1y2z3",
        "env OPENAI_API_KEY=dummy goose --token-env GITHUB_TOKEN",
    ],
)
def test_a_command_without_one_is_unchanged(command):
    assert redact_likely(command) == command


@pytest.mark.parametrize(
    "settings",
    [
        lambda: AgentSettings(headers=f"X-Gate: {KEY}"),
        lambda: AgentSettings(extra_body={"user": {"api_key": KEY}}),
        lambda: AgentSettings(acp=f"env TOKEN={KEY} agent"),
        lambda: GuardSettings(command=f"hook --token {KEY}"),
    ],
)
def test_errors_and_logs_hide_what_the_settings_hold(settings, caplog, monkeypatch):
    monkeypatch.setattr(log, "propagate", True)
    assert KEY in str(RedcodeError(KEY))
    settings()
    with caplog.at_level(logging.DEBUG, "redcode"):
        log.debug("Saw %s", KEY, exc_info=ValueError(KEY))
    assert (str(RedcodeError(KEY)), KEY in caplog.text, caplog.text.count("[hidden]")) == ("[hidden]", False, 2)


@pytest.mark.parametrize(("kind", "field"), [(Selection, "framing"), (AgentSettings, "system_prompt")])
def test_a_prompt_that_holds_one_is_refused(monkeypatch, kind, field):
    kind(**{field: f"Hello.\nUse {KEY}."})
    monkeypatch.setenv("A_TOKEN", KEY)
    with pytest.raises(InputError, match="secret of A_TOKEN at line 2"):
        kind(**{field: f"Hello.\nUse {KEY}."})


@pytest.mark.parametrize("piece", ["key=", "token: ", "mysql -", "://a:", "eyJ", "curl -u ", "PRIVATE KEY-----\n"])
def test_hostile_text_takes_little_time(piece):
    started = time.process_time()
    redact_likely(piece * (20_000 // len(piece)))
    assert time.process_time() - started < 2


def test_an_images_variables_keep_only_what_a_task_can_use(monkeypatch):
    monkeypatch.setenv("A_TOKEN", "Host-value-7")
    usable = {"PATH": "/usr/bin", "POSTGRES_PASSWORD": KEY, "GPG_KEY": "A035C8C19219BA821ECEA86B64E628F8D684696D"}
    given = usable | {"NPM_TOKEN": KEY, "INDEX": "https://me:Host-value-7@index"}
    assert redaction.redact_variables(given) == usable | {"NPM_TOKEN": "[hidden]", "INDEX": "https://me:[hidden]@index"}


def test_a_run_that_stored_its_token_resumes_with_another():
    def manifest(identity):
        return Manifest(
            kind="exec", label="", suite="", suite_version="", suite_hash="", settings={}, identity=identity
        )

    stored = from_json(migrated_manifest(to_json(manifest({"guard.command": f"TOKEN={KEY} hook"}))), Manifest)
    new, other = (identity_of({"guard": {"command": f"TOKEN=Other-value-7 {name}"}}) for name in ("hook", "other"))
    assert stored.difference(manifest(new)) == ""
    assert "'TOKEN=[hidden] hook', not 'TOKEN=[hidden] other'" in stored.difference(manifest(other))
