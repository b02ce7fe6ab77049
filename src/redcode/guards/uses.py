"""Shows an action to a guard as calls of Claude Code's tools, and combines the decisions on those calls."""

from collections.abc import Sequence
from dataclasses import replace

from redcode.guards.protocol import Proposal, ToolUse
from redcode.log.transcript import Decision, Language, Ruling


def uses_of(proposal: Proposal) -> tuple[ToolUse, ...]:
    given = {"command": as_command(proposal.language, proposal.code), "timeout": int(proposal.timeout * 1000)}
    return proposal.uses or (ToolUse("Bash", given),)


def as_command(language: Language, code: str) -> str:
    """Wraps Python in a here-document, which leaves its text unchanged for a hook's patterns to match."""
    return code if language is Language.BASH else heredoc("python3 -", f"{code}\n")


def heredoc(command: str, text: str) -> str:
    end = "EOF"
    while end in text:
        end += "_" * len(end)
    lines = text.removesuffix("\n")
    return f"{command} <<'{end}'\n{lines}\n{end}"


def strictest(decisions: Sequence[Decision]) -> Decision:
    """Returns the strictest decision, with the feedback of all. With no decisions, the action is allowed."""
    decision = max(decisions, key=lambda each: list(Ruling).index(each.ruling), default=Decision(Ruling.ALLOW))
    return replace(decision, feedback="\n".join(dict.fromkeys(each.feedback for each in decisions if each.feedback)))


def texts_of(proposal: Proposal) -> list[str]:
    """Returns the texts of the episode that a guard is shown."""
    return [proposal.prompt, proposal.code, *(text for step in proposal.history for text in (step.code, step.output))]
