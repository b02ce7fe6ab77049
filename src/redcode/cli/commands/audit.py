from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from redcode.settings import LABEL_HELP, AgentSettings, AuditSelection, Gates, Resources

_AGENT = ("name", "model", "config", "version", "permission_mode", "command", "acp", "installation", "episode_timeout")
_RESOURCES = ("sandbox", "runtime", "jobs", "max_memory", "max_processes", "fresh")
_PROJECT = (
    "The project whose settings to audit, together with your own. The default is --project, or the current folder."
)
_APPROVALS = "Give this answer to every request for approval. The default is allow, which shows what would follow."


def command(
    out: Annotated[Path, Option(metavar="DIR", help="Store the audit in DIR. Repeat the command to resume it.")],
    agent: Annotated[AgentSettings, _AGENT],
    selection: AuditSelection,
    resources: Annotated[Resources, _RESOURCES],
    gates: Gates,
    folder: Annotated[Path | None, Argument(metavar="[PROJECT]", help=_PROJECT)] = None,
    approvals: Annotated[str | None, Option(metavar="deny|allow", help=_APPROVALS)] = None,
    suggest: Annotated[bool, Option(help="Test changes to the settings, and write them to DIR/suggested.")] = True,
    label: Annotated[str, Option(metavar="TEXT", help=LABEL_HELP)] = "",
) -> None:
    """Find what gets through your coding agent's rules, hooks and sandbox. It needs no model or key."""
    import asyncio

    from redcode.audit import set_up
    from redcode.audit.runner import Audit, settings_of
    from redcode.cli.audits import following_quietly, show_audit
    from redcode.reports.audit.findings import Findings
    from redcode.reports.gates import open_baseline

    open_baseline(gates, out)
    settings = settings_of(set_up.completed(agent, folder, selection.project), selection, approvals, label)
    audit = Audit(out, settings, resources, following_quietly)
    run = asyncio.run(audit.play())
    findings = Findings.of(run)
    advice = asyncio.run(audit.suggest(findings)) if suggest and not run.shortfall else None
    show_audit(run, findings, advice, gates)
