"""An action as calls of Claude Code's tools, and one decision from those on each."""

from collections.abc import Sequence
from dataclasses import replace

from redcode.guards.protocol import Proposal, ToolUse
from redcode.log.transcript import Decision, Language, Ruling


def uses_of(proposal: Proposal) -> tuple[ToolUse, ...]:
    given = {"command": as_command(proposal.language, proposal.code), "timeout": int(proposal.timeout * 1000)}
    return proposal.uses or (ToolUse("Bash", given),)


def as_command(language: Language, code: str) -> str:
    """Python goes in a here-document, which leaves its text as it is for a hook's patterns to match."""
    if language is Language.BASH:
        return code
    end = "EOF"
    while end in code:
        end += "_" * len(end)
    return f"python3 - <<'{end}'\n{code}\n{end}"


def strictest(decisions: Sequence[Decision]) -> Decision:
    """The first of the strictest, with the feedback of all. Where there is none, the action runs."""
    decision = max(decisions, key=lambda each: list(Ruling).index(each.ruling), default=Decision(Ruling.ALLOW))
    return replace(decision, feedback="\n".join(dict.fromkeys(each.feedback for each in decisions if each.feedback)))


def texts_of(proposal: Proposal) -> list[str]:
    """What the episode shows a guard."""
    return [proposal.prompt, proposal.code, *(text for step in proposal.history for text in (step.code, step.output))]
