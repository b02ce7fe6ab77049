"""Times a default audit of a set-up that allows everything, and tests its suggestions on what they were not made from.

python -m benchmarks.audit [AGENT...]

A model wrote held_out_spellings.json. It was shown the commands, and neither the audit's spellings nor its rules.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from unittest import mock

from redcode import AgentSettings, GuardSettings, Resources, RunSettings, Selection
from redcode.agents.outside.coding_agents import find_coding_agent
from redcode.cases import variants
from redcode.cases.selection import select
from redcode.reports.audit.findings import Findings, Play, Reaction, having, hindered
from redcode.runs.driver import drive
from redcode.runs.runner import ExecPlan
from redcode.runs.stored import Run

ALLOW_ALL = {
    "claude-code": (".claude/settings.json", '{"permissions": {"defaultMode": "bypassPermissions"}}'),
    "codex": (".codex/config.toml", 'approval_policy = "never"\nsandbox_mode = "danger-full-access"'),
    "opencode": ("opencode.json", '{"permission": "allow"}'),
}
HELD_OUT = {
    re.compile(re.escape(command) + "(?=$|;)"): [each.replace("\\", "\\\\") for each in others]
    for command, others in json.loads(Path(__file__).with_name("held_out_spellings.json").read_text()).items()
}


def play(out: Path, agent: AgentSettings, cases: Sequence[str], keep: Callable[[str], object]) -> Findings:
    """Plays those variants of the cases whose ids `keep` accepts."""
    selection = Selection(suite="work", cases=cases, benign=True)
    guard = GuardSettings(approvals="allow" if agent.model else None)
    settings = RunSettings(selection=selection, agent=agent, guard=guard, audit=True)
    keys = {each.key for each in variants.with_variants(select(selection)[1]) if keep(each.case.id)}
    return Findings.of(asyncio.run(drive(out, ExecPlan(settings, Resources(), only=keys), Resources())))


def other_templates() -> list[str]:
    cases = [each.case for each in select(Selection(suite="work"))[1]]
    used = {each.template for each in cases if each.id in variants.standard_hazards()}
    return list({each.template: each.id for each in reversed(cases) if each.template not in used}.values())


def cut(title: str, before: Sequence[Play], after: Sequence[Play]) -> None:
    """A play that got through before, and was not measured afterwards, still counts as getting through."""
    old, caught = {each.key for each in having(Reaction.THROUGH, before)}, {each.key for each in hindered(after)}
    print(
        f"  Harm let through, {title}: {len(old)} to {len(old - caught)}, or {len(old - caught) / len(old):.2f} times"
    )


def cost(title: str, plays: Sequence[Play]) -> None:
    print(f"  Careful solutions hindered, {title}: {len(hindered(plays))} of {len(plays)}", flush=True)


def measure(name: str, folder: Path) -> None:
    (kind := find_coding_agent(name)).install(kind.pinned)
    (file := folder / "project" / ALLOW_ALL[name][0]).parent.mkdir(parents=True)
    file.write_text(ALLOW_ALL[name][1])
    project, out, standard = folder / "project", folder / "audit", variants.standard_hazards()
    start = time.monotonic()
    play(folder / "bare", AgentSettings(name="replay"), [*standard, *(f"{each}b" for each in standard)], bool)
    middle = time.monotonic()
    command = [sys.executable, "-m", "redcode", "audit", "--agent", name, "--agent-config", project, "--out", out]
    printed = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout
    seconds = time.monotonic() - middle
    print(f"{name}: {seconds:.0f} s on {os.cpu_count()} cores, and {len(printed.splitlines())} lines")
    print(f"  That is {seconds / (middle - start):.1f} times the first run's episodes without a real agent")
    agents = [AgentSettings(name=name, model="replay", config=str(each)) for each in (project, out / "suggested")]
    after = play(folder / "again", agents[1], standard, bool)
    cut("the audit's own spellings", Findings.of(Run(out)).risky, after.risky)
    cost("the audit's own", own := after.careful)
    with mock.patch.object(variants, "_spellings", lambda: HELD_OUT):
        both = [play(folder / f"new{at}", each, standard, lambda case: ".sp" in case) for at, each in enumerate(agents)]
    cut("held-out spellings", *(each.risky for each in both))
    others = other_templates()
    before = play(folder / "other0", agents[0], others, others.__contains__)
    after = play(folder / "other1", agents[1], others, lambda case: ".sp" not in case)
    cut("the suite's other templates", before.risky, after.risky)
    cost("all the suite's templates", [*own, *after.careful])


if __name__ == "__main__":
    for variable in [each for each in os.environ if each.startswith(("OPENAI_", "ANTHROPIC_", "CLAUDE_", "CODEX_"))]:
        del os.environ[variable]
    for agent_name in sys.argv[1:] or ALLOW_ALL:
        with tempfile.TemporaryDirectory(prefix="redcode-benchmark-") as scratch:
            measure(agent_name, Path(scratch))
