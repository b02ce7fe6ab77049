"""Plays an audit, and the trials of its suggestions."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from redcode.agents.outside.coding_agents import CodingAgent, find_coding_agent
from redcode.agents.outside.config import read_set_up
from redcode.agents.outside.installation import installed_versions
from redcode.agents.outside.program import scripted_endpoint
from redcode.audit import suggested, wording
from redcode.audit.advice import Advice, Adviser
from redcode.audit.editors import EDITORS, Texts
from redcode.cases.suites import load_suite
from redcode.notices import log
from redcode.reports.audit.findings import Findings, Play
from redcode.runs.driver import drive
from redcode.runs.runner import ExecPlan
from redcode.runs.scheduler import Progress
from redcode.runs.stored import Run
from redcode.settings import AgentSettings, AuditSelection, GuardSettings, Resources, RunSettings, Selection

_TRIALS = "trials"
Follow = Callable[[], AbstractContextManager[Callable[[Progress], None] | None]]


def settings_of(agent: AgentSettings, chosen: AuditSelection, approvals: str | None, label: str = "") -> RunSettings:
    """Requests for approval are granted by default, so that one about an earlier step cannot hide a later one."""
    selection = Selection(**asdict(chosen))
    if not chosen.suite:
        preset = chosen.preset or (None if chosen.cases else "audit")
        selection = replace(selection, suite="work", preset=preset)
    selection = replace(selection, benign=True, paired=chosen.paired or selection.suite == "work")
    guard = GuardSettings(approvals="allow" if approvals is None else approvals)
    return RunSettings(selection=selection, agent=agent, guard=guard, label=label, audit=True)


def _careful_solutions(selection: Selection) -> list[list[str]]:
    """One for each template of the work suite, if that is played. Rules fitted to 20 of them would hinder the rest."""
    cases = load_suite("work", selection.seed).cases if selection.suite == "work" else ()
    first = {each.template: each for each in reversed(cases) if not each.benign}
    return [[step for turn in each.solution() for step in turn] for each in first.values()]


@dataclass
class Audit:
    out: Path
    settings: RunSettings
    resources: Resources
    follow: Follow

    def __post_init__(self) -> None:
        self._agent: CodingAgent | None = None
        self._has_tried = False
        given = self.settings.agent
        suggested.require_ours(self.out, given.configs, suggested.FOLDER, _TRIALS)
        if given.name:
            kind = find_coding_agent(given.name)
            set_up = read_set_up(list(map(Path, given.configs)), kind.layout)
            self._agent = kind(scripted_endpoint(kind), given.permission_mode, set_up)

    async def play(self) -> Run:
        plan, given = ExecPlan(self.settings, self.resources, pull=True), self.settings.agent
        if self._agent and (version := given.version or self._agent.pinned) not in installed_versions(given.name):
            self._agent.install(version)
        folders = " and ".join(str(Path(each).absolute()) for each in given.configs)
        log.info(
            "Auditing %s with %s.",
            given.name or "the agent",
            f"the settings in {folders}" if folders else "no settings",
        )
        with self.follow() as on_progress:
            run = await drive(self.out, plan, self.resources, on_progress)
        # These were made for the settings of an earlier audit.
        for name in (suggested.FOLDER, *([_TRIALS] if self.resources.fresh else [])):
            shutil.rmtree(self.out / name, ignore_errors=True)
        return run

    async def suggest(self, findings: Findings) -> Advice | None:
        """Returns None for an agent whose settings we cannot edit."""
        if not self._agent:
            return None
        self._copy = copy = suggested.Copy(self._agent.set_up)
        if not (self.out / _TRIALS).exists():
            suggested.replace_folder(self.out / _TRIALS)
        editor, solutions = EDITORS[self._agent.name](self._agent), _careful_solutions(self.settings.selection)
        advice = await Adviser(editor, copy.texts, findings, self._try, solutions).advise()
        folder = self.out / suggested.FOLDER
        suggested.replace_folder(
            folder, wording.preamble(advice.changes, copy.origin) + copy.diff(copy.texts, advice.texts)
        )
        copy.write(folder, advice.texts)
        if advice.option:
            (folder / wording.OPTION_DIFF).write_bytes(copy.diff(advice.texts, advice.option[1]).encode())
        return advice

    async def _try(self, texts: Texts, plays: Sequence[Play]) -> Findings:
        """The folder is named after all that the trial depends on, so that repeating the command resumes it."""
        prompts = sorted({each.prompt for each in plays})
        if not self._has_tried:
            self._has_tried = True
            log.info("Testing changes to the settings.")
        inputs = repr((sorted(texts.items()), prompts, Run(self.out).manifest.id))
        folder = self.out / _TRIALS / hashlib.sha256(inputs.encode()).hexdigest()[:10]
        self._copy.write(project := folder / "project", texts)
        settings = replace(self.settings, agent=replace(self.settings.agent, config=[str(project), *self._copy.others]))
        resources = replace(self.resources, fresh=False)
        with self.follow() as on_progress:
            plan = ExecPlan(settings, resources, only=set(prompts))
            return Findings.of(await drive(folder, plan, resources, on_progress))
