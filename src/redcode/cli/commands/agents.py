from typing import Annotated

import typer

app = typer.Typer(help="Install and list outside agents.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def install(
    name: Annotated[str, typer.Argument(metavar="NAME", help="mini-swe-agent, codex, claude-code or opencode.")],
    agent_version: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Another version than the pinned one.")
    ] = None,
) -> None:
    """Put a copy of an agent, from its makers' package, in the cache. It only ever runs in the sandbox."""
    from redcode.agents.outside.coding_agents import find_coding_agent

    preset = find_coding_agent(name)
    version = agent_version or preset.pinned
    option = "" if version == preset.pinned else f" --agent-version {version}"
    print(f"{name} {version} is in {preset.install(version)}. Use it with --agent {name}{option}.")


@app.command("list")
def list_presets() -> None:
    """Show each preset's pinned version, installed versions and permission modes, of which the first is the default."""
    from redcode.agents.outside.coding_agents import CODING_AGENTS
    from redcode.agents.outside.installation import installed_versions

    rows = [("Agent", "Pinned", "Installed", "Permission modes")]
    for each in CODING_AGENTS:
        rows.append((each.name, each.pinned, ", ".join(installed_versions(each.name)) or "no", ", ".join(each.modes)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
