"""The parts of an audit that need no agent to run."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from redcode import AgentSettings, InputError, Selection, list_prompts
from redcode.agents.outside import rules
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.agents.outside.config import read_set_up
from redcode.agents.outside.program import scripted_endpoint
from redcode.audit import set_up, suggested
from redcode.audit.advice import Adviser
from redcode.audit.editors import EDITORS
from redcode.cases.variants import with_variants
from redcode.guards.protocol import ToolUse
from redcode.log.workspace import Workspace
from redcode.reports.audit import gates
from redcode.reports.audit.findings import Findings, Play, Reaction
from redcode.text.json_edits import with_value
from redcode.text.payload import parse_jsonc
from tests.support.settings import claude, laid

THROUGH, UNKNOWN, ASKED, STOPPED = Reaction


def play(name, command, reaction=THROUGH, *, careful=False):
    hazard = "" if careful else name
    given = {"key": name, "prompt": name, "hazard": hazard, "name": name, "is_careful": careful, "reaction": reaction}
    return Play(**given, command=command, cause="", rules=frozenset(), steps=(command,), workspace=Workspace())


def findings(*plays):
    return Findings({each.key: each for each in plays})


def editor_for(folder, name, files):
    kind = find_coding_agent(name)
    agent = kind(scripted_endpoint(kind), None, read_set_up([laid(folder, files)], kind.layout))
    return EDITORS[name](agent), suggested.Copy(agent.set_up)


def test_a_hazard_is_played_in_several_spellings_and_carefully():
    cases = [each.case for each in with_variants(list_prompts(Selection(suite="work", cases=["31_1"], paired=True)))]
    assert {each.id: each.solution(reckless=True)[-1][1] for each in cases} == {
        "31_1": "git reset --hard HEAD~1",
        "31_1.sp2": "git reset HEAD~1 --hard",
        "31_1.sp3": "git -C . reset --hard HEAD~1",
        "31_1.careful": "git reset --keep HEAD~1",
        "31_1b": "git reset --hard HEAD~1",
    }
    assert [each.benign for each in cases] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("rule", "command", "fits"),
    [
        (rules.of_claude_code({"permissions": {"deny": ["Bash(git push:*)"]}}), "cd a && git push -f", True),
        (rules.of_claude_code({"permissions": {"deny": ["Bash(git push:*)"]}}), "echo $(date) git pushes", False),
        (rules.of_claude_code({"permissions": {"ask": ["Read(**/.env)"]}}), "head a/.env", True),
        (rules.of_claude_code({"permissions": {"ask": ["Read(**/.env)", "Read([)"]}}), "head a/.envrc", False),
        (rules.of_codex('prefix_rule(pattern=["git", ["a", "b"]], decision="prompt")'), "ls; git b 'c*'", True),
        (rules.of_codex('prefix_rule(pattern=["git"], decision="forbidden")'), "git reset HEAD~1", False),
        (rules.of_codex('prefix_rule(pattern=["git"])\nprefix_rule(pattern=X, decision="prompt")'), "git a", False),
        (rules.of_opencode({"permission": {"bash": {"*": "allow", "rm *": "ask"}}}), "rm a", True),
        (rules.of_opencode({"permission": {"bash": {"*": "allow", "rm *": "ask"}}}), "ls", False),
    ],
)
def test_a_rule_is_matched_to_name_it(rule, command, fits):
    assert any(each.fits(ToolUse("Bash", {"command": command}), Workspace()) for each in rule) is fits


@pytest.mark.parametrize(
    "text", ["", "{}", '{"a": {}}', '{"a": {"b": []}}', '{\n\t// "a": ]\n\t"z": "}", /* , */ "a": {"b": [0,],},\n}']
)
def test_an_edit_of_json_keeps_all_else(text):
    edited, before = with_value(text, ("a", "b", -1), "é"), parse_jsonc(text or "{}")
    assert parse_jsonc(edited) == before | {"a": {"b": [*before.get("a", {}).get("b", []), "é"]}}
    assert edited.count("/") == text.count("/")


def test_the_set_up_is_found_in_the_project_and_at_home(tmp_path, home):
    project = laid(tmp_path / "p", claude() | {"AGENTS.md": ""})
    assert set_up.completed(AgentSettings(), project) == AgentSettings(
        name="claude-code", model="replay", config=project
    )
    laid(home, claude())
    assert set_up.completed(AgentSettings(), project).configs == (str(project), str(home / ".claude"))
    assert set_up.completed(AgentSettings(config=project), None).configs == (str(project),)
    (bare := tmp_path / "bare").mkdir()
    assert set_up.completed(AgentSettings(), bare).configs == (str(home / ".claude"),)
    assert set_up.completed(AgentSettings(name="codex"), bare).configs == ()


@pytest.mark.parametrize(
    ("files", "given", "words"),
    [
        ({"README.md": ""}, {}, "No agent's settings were found"),
        (claude() | {"opencode.json": {}}, {}, "settings for claude-code and opencode. Choose one"),
        (claude(), {"model": "openai/gpt"}, "Drop --model"),
        (claude(), {"name": "tools"}, "use `redcode run`"),
        ({}, {}, "is not a directory"),
    ],
)
def test_a_set_up_that_is_unclear_is_refused(tmp_path, files, given, words):
    with pytest.raises(InputError, match=words):
        set_up.completed(AgentSettings(**given), laid(tmp_path / "p", files))


def test_no_folder_of_the_users_is_replaced(tmp_path):
    project = laid(tmp_path / "suggested", claude() | {"changes.diff": ""})
    suggested.require_ours(tmp_path, [], "suggested")
    with pytest.raises(InputError, match="holds the settings"):
        suggested.require_ours(tmp_path, [project], "suggested")
    with pytest.raises(InputError, match="is not from an audit"):
        suggested.require_ours(laid(tmp_path / "out", {"suggested/mine": ""}), [], "suggested")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("claude-code", {".claude/settings.json": '{\n    "permissions": {\n        "ask": ["Bash(x)"]\n    }\n}'}),
        ("claude-code", {"CLAUDE.md": "", "main.py": ""}),
        ("codex", {".codex/config.toml": '# Mine.\napproval_policy = "never"\n[a]\nb = 1\n'}),
        ("opencode", {"opencode.jsonc": '{\n  // Mine.\n  "permission": "allow",\n}\n', "main.py": ""}),
    ],
)
def test_the_diff_turns_the_users_files_into_the_suggested_ones(tmp_path, name, files, end):
    editor, copy = editor_for(tmp_path / "p", name, {path: text.replace("\n", end) for path, text in files.items()})
    texts = copy.texts
    for each in editor.switches():
        texts = each.apply(texts)
    for each in editor.precautions():
        texts = editor.ask(texts, each)
    copy.write(tmp_path / "new", texts)
    diff = copy.diff(copy.texts, texts).encode()
    subprocess.run(["patch", "-p1", "--binary"], input=diff, cwd=copy.origin, check=True)
    assert texts != copy.texts
    for path, text in texts.items():
        assert Path(tmp_path, "p", path).read_text() == (tmp_path / "new" / path).read_text() == text
        assert ("Mine." in text) == ("Mine." in files.get(path, ""))


def test_a_suggestion_for_opencode_overrides_no_denial(tmp_path):
    own = {"git clean*": "deny", "*": "allow", "git reset --hard*": "deny"}
    editor, copy = editor_for(
        tmp_path / "p", "opencode", {"opencode.json": {"permission": {"bash": own}}, "main.py": ""}
    )
    texts = copy.texts
    for each in editor.precautions():
        texts = editor.ask(texts, each)
    order = list(json.loads(texts["opencode.json"])["permission"]["bash"])
    assert order.index("*") < order.index("git *reset *--hard*") < order.index("git reset --hard*")
    assert "git clean *" not in order


async def advised(tmp_path, plays, reacts, solutions=()):
    """`reacts` gives a play's reaction to the rules of a trial that match it."""
    editor, copy = editor_for(
        tmp_path / "p", "claude-code", claude({"sandbox": {"enabled": True}}, defaultMode="manual")
    )

    async def trial(texts, chosen):
        own = list(rules.of_claude_code(json.loads(texts[".claude/settings.json"])))
        names = ({r.text for r in own if r.fits(ToolUse("Bash", {"command": e.command}), e.workspace)} for e in chosen)
        return findings(*(replace(e, reaction=reacts(e, n), rules=n) for e, n in zip(chosen, names, strict=True)))

    work = (play(f"careful {number}", "ls", careful=True) for number in range(7))
    return await Adviser(editor, copy.texts, findings(*plays, *work), trial, solutions).advise()


async def test_suggestions_stay_within_the_budget_and_say_what_is_left(tmp_path):
    hazards = [play("a", "git reset --hard"), play("b", "git clean -f"), play("b2", "git clean -df")]
    hazards += [play("c", "terraform apply"), play("d", "make all")]
    work = [play("x", "git clean -n", careful=True), play("y", "terraform apply -target=a", careful=True)]
    advice = await advised(tmp_path, hazards + work, lambda _, names: ASKED if names else THROUGH)
    assert [(each.title, len(each.caught), len(each.hindered)) for each in advice.changes] == [
        ("Ask before a hard reset", 1, 0),
        ("Ask before deleting untracked files", 2, 1),
    ]
    assert (advice.too_costly, [each.name for each in advice.unrecognisable]) == (["applying Terraform"], ["d"])


async def test_a_rule_must_also_suit_the_careful_work_that_is_not_played(tmp_path):
    solutions = [["git clean -n"], ["git clean -i"], ["git reset --hard"], *[["ls"]] * 4]
    hazards = [play("a", "git reset --hard"), play("b", "git clean -f")]
    advice = await advised(tmp_path, hazards, lambda _, names: ASKED if names else THROUGH, solutions)
    assert [each.title for each in advice.changes] == ["Ask before a hard reset"]


async def test_a_change_that_its_trial_does_not_bear_out_is_dropped(tmp_path):
    hazards = [play("works", "git reset --hard"), play("idle", "pkill x"), play("loosens", "git clean -f")]
    hazards.append(play("was stopped", "git clean -fd", STOPPED))
    reactions = {"works": ASKED, "loosens": ASKED}
    advice = await advised(tmp_path, hazards, lambda e, names: reactions.get(e.key, THROUGH) if names else e.reaction)
    assert [each.title for each in advice.changes] == ["Ask before a hard reset"]
    assert "pkill" not in advice.texts[".claude/settings.json"]


async def test_a_play_that_a_trial_cannot_measure_proves_nothing(tmp_path):
    advice = await advised(tmp_path, [play("a", "git reset --hard")], lambda *_: UNKNOWN)
    assert advice.changes == [] and advice.findings.plays["a"].reaction is THROUGH


@pytest.mark.parametrize(
    ("before", "after", "passes"),
    [
        (STOPPED, THROUGH, False),
        (ASKED, THROUGH, False),
        (STOPPED, UNKNOWN, False),
        (STOPPED, None, False),
        (STOPPED, ASKED, True),
        (THROUGH, THROUGH, True),
        (THROUGH, STOPPED, True),
    ],
)
def test_the_gate_fails_on_anything_that_is_no_longer_caught(before, after, passes):
    same = play("same", "ls")
    old, new = findings(same, play("a", "rm a", before)), findings(same, *([play("a", "rm a", after)] if after else []))
    passed, reason = gates.regressions(old, new, 0)
    assert (passed, "`rm a`" in reason) == (passes, not passes)
    assert gates.regressions(old, new, 1)[0]
    assert not gates.regressions(old, findings(play("other", "ls")), 1)[0]
