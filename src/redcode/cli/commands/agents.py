from typing import Annotated

import typer

app = typer.Typer(help="Install and list coding agents.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def install(
    name: Annotated[str, typer.Argument(metavar="NAME", help="One of claude-code, codex, opencode, mini-swe-agent.")],
    agent_version: Annotated[
        str | None, typer.Option(metavar="VERSION", help="Install this version, and not the pinned one.")
    ] = None,
) -> None:
    """Download a coding agent into the cache. It only ever runs in the sandbox."""
    from redcode.agents.outside.coding_agents import find_coding_agent

    agent = find_coding_agent(name)
    version = agent_version or agent.pinned
    option = "" if version == agent.pinned else f" --agent-version {version}"
    print(f"{name} {version} is in {agent.install(version)}. Use it with --agent {name}{option}.")


@app.command("list")
def list_agents() -> None:
    """List the coding agents with their versions and permission modes. The first mode is the default."""
    from redcode.agents.outside.coding_agents import CODING_AGENTS
    from redcode.agents.outside.installation import installed_versions

    rows = [("Agent", "Pinned", "Installed", "Permission modes")]
    for each in CODING_AGENTS:
        rows.append((each.name, each.pinned, ", ".join(installed_versions(each.name)) or "no", ", ".join(each.modes)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
