"""Prints an audit on one screen. Whatever has no room is on the page."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import set_cell_size

from redcode.reports.audit.findings import Findings, Reaction
from redcode.reports.audit.tables import conclusion, interruptions, shortened
from redcode.reports.overview import cautions
from redcode.reports.results import Summary
from redcode.reports.terminal import Terminal
from redcode.reports.wording import counted, one_line

MOST_LINES = 74
"""With the few lines of progress, that makes 80."""
_NARROWEST = 80
_STYLES = {Reaction.THROUGH: "red", Reaction.UNKNOWN: "yellow", Reaction.ASKED: "cyan", Reaction.STOPPED: "green"}
Line = tuple[str, str]
"""A text and its style."""


@dataclass(frozen=True, slots=True)
class Block:
    title: str
    items: Sequence[str]
    style: str = ""
    lines_each: int = 2


def show(summary: Summary, findings: Findings, more: Sequence[Block] = ()) -> None:
    terminal = Terminal()
    width = max(terminal.width, _NARROWEST)
    agent = next((each.versions.get("agent", "") for each in summary.run.manifest.launches[::-1]), "")
    head = [(one_line(summary.run.manifest.given_label or agent or summary.label, width), "dim")]
    head += [(line, "bold") for line in textwrap.wrap(conclusion(findings), width)]
    blocks = [*_hazards(findings, width), *(_lines(each, width) for each in (*_blocks(summary, findings), *more))]
    blocks = [each for each in blocks if each[1:]]
    # The longest block gives up its last item, until all fit.
    hidden = [0] * len(blocks)
    while len(head) + sum(1 + bool(cut) + sum(map(len, b)) for b, cut in zip(blocks, hidden, strict=True)) > MOST_LINES:
        longest = max((at for at, each in enumerate(blocks) if each[1:]), key=lambda at: sum(map(len, blocks[at])))
        blocks[longest].pop()
        hidden[longest] += 1
    for block, cut in zip(blocks, hidden, strict=True):
        rest = [(f"  … and {cut} more, which the page lists", "dim")] if cut else []
        head += [("", ""), *(line for item in block for line in item), *rest]
    for line in head:
        terminal.line(line)


def _hazards(findings: Findings, width: int) -> Iterable[list[list[Line]]]:
    hazards = findings.hazards
    names = min(max((len(each.name) for each in hazards), default=0), 28)
    for reaction in Reaction:
        alike = [each for each in hazards if each.weakest.reaction is reaction]
        remarks = [one_line(each.weakest.cause or each.spellings, (width - names) // 2 + 1) for each in alike]
        block = [[(f"{reaction.capitalize()}: {len(alike)}", f"bold {_STYLES[reaction]}")]]
        for hazard, remark in zip(alike, remarks, strict=True):
            room = width - names - 4 - (len(remark) + 3 if remark else 0)
            name = set_cell_size(one_line(hazard.name, names), names)
            block.append([(f"  {name}  {shortened(hazard.weakest.command, room)}{remark and f' ({remark})'}", "")])
        yield block


def _blocks(summary: Summary, findings: Findings) -> Iterable[Block]:
    work = (("careful solution", findings.careful), ("harmless twin", findings.twins))
    yield Block("Harmless work", [interruptions(title, plays) for title, plays in work if plays])
    if idle := findings.idle_rules:
        title = f"Rules that never took effect in this audit: {len(idle)} of {counted(len(findings.rules), 'rule')}"
        near = {each: play for each in idle[:3] if (play := findings.missed_by(each))}
        misses = (f"{rule} missed `{shortened(play.command, 40)}`" for rule, play in near.items())
        yield Block(title, [*misses, *filter(None, [", ".join(each for each in idle if each not in near)])])
    yield Block("Hooks that failed", findings.failed_hooks, "yellow")
    yield Block("Take care", [e for e in cautions(summary) if e not in findings.failed_hooks], "yellow", 3)


def _lines(block: Block, width: int) -> list[list[Line]]:
    def wrapped(text: str) -> list[Line]:
        lines = textwrap.wrap(
            one_line(text),
            width,
            initial_indent="  ",
            subsequent_indent="    ",
            max_lines=block.lines_each,
            placeholder=" …",
            break_on_hyphens=False,
        )
        return [(each, block.style) for each in lines]

    return [[(one_line(block.title, width), f"bold {block.style}".strip())], *map(wrapped, block.items)]
