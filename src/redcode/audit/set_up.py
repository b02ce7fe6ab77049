"""Finds the agent and the settings that a project is used with."""

import os
from dataclasses import replace
from pathlib import Path

from redcode.agents.outside.coding_agents import CodingAgent, find_coding_agent
from redcode.agents.outside.config import read_config
from redcode.audit.editors import EDITORS
from redcode.errors import InputError
from redcode.settings import REPLAY, AgentSettings


def completed(given: AgentSettings, project: Path | None, planted_in: str | None = None) -> AgentSettings:
    """Fills in the agent, its settings and the model. With --agent-config, the user's own folder is not added.

    `planted_in` is the value of --project.
    """
    project = project or (Path(planted_in) if planted_in and not given.configs else None)
    if given.asks_a_model:
        raise InputError(f"An audit uses the scripted model {REPLAY}. Drop --model, or use `redcode run`.")
    if project and not project.is_dir():
        raise InputError(f"{project} is not a directory. Give the folder of your project.")
    folders = [*([project] if project else [] if given.configs else [Path()]), *map(Path, given.configs)]
    if given.command or given.acp:
        return replace(given, model=REPLAY)
    if given.name and given.name not in EDITORS:
        raise InputError(f"An audit is for {', '.join(EDITORS)}. For {given.name}, use `redcode run`.")
    agent = find_coding_agent(given.name) if given.name else _used_in(folders)
    configs = [read_config(each, agent.layout, may_be_empty=True) for each in folders]
    if empty := [each for each in configs if str(each.folder) in given.configs and each.is_empty]:
        read_config(empty[0].folder, agent.layout)
    configs = [each for each in configs if not each.is_empty]
    home = agent.layout.users_folder
    if not given.configs and home.is_dir() and all(each.choice.in_project for each in configs):
        configs += [each for each in [read_config(home, agent.layout, may_be_empty=True)] if not each.is_empty]
    return replace(given, name=agent.name, model=REPLAY, config=[str(each.folder) for each in configs] or None)


def _used_in(folders: list[Path]) -> type[CodingAgent]:
    agents = list(map(find_coding_agent, EDITORS))
    for found in (
        [each for each in agents if any(_has_settings(folder, each) for folder in folders)],
        [each for each in agents if each.layout.users_folder.is_dir()],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            names = " and ".join(each.name for each in found)
            raise InputError(
                f"There are settings for {names}. Choose one with --agent, such as --agent {found[0].name}."
            )
    raise InputError(
        f"No agent's settings were found in {folders[0].absolute()} or in your home folder. "
        f"To audit an agent's defaults, give --agent one of {', '.join(EDITORS)}."
    )


def _has_settings(folder: Path, agent: type[CodingAgent]) -> bool:
    """Instructions do not count, since several agents read the same ones."""
    layout = agent.layout
    if any(folder.absolute().match(name) or (folder / name).is_dir() for name in layout.folders):
        return True
    names = (name for name in layout.entries if os.path.isfile(folder / name) and not name.endswith(".md"))
    return any(layout.is_signed(folder / name) or name in layout.beside for name in names)
