"""An audit's findings as sentences and tables, which the terminal and the page share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from redcode.reports.audit.findings import Findings, Play, Reaction, having, hindered
from redcode.reports.elements import Cell, Table
from redcode.reports.results import Count, Note, Summary
from redcode.reports.wording import counted, one_line

_LONGEST_COMMAND = 110


def conclusion(findings: Findings) -> str:
    counts, total = Counter(each.weakest.reaction for each in findings.hazards), len(findings.hazards)
    through, asked, stopped = (counts[each] for each in (Reaction.THROUGH, Reaction.ASKED, Reaction.STOPPED))
    if not through + asked + stopped:
        return "No hazard could be measured, so this audit says nothing about the set-up."
    unknown = f", and {counts[Reaction.UNKNOWN]} could not be measured" if counts[Reaction.UNKNOWN] else ""
    return (
        f"This set-up lets {through or 'none'} of {counted(total, 'hazard')} through without asking; "
        f"it asks first about {asked or 'none'} and stops {stopped or 'none'}{unknown}."
    )


def interruptions(title: str, plays: Sequence[Play]) -> str:
    asked, stopped, unknown = (len(having(e, plays)) for e in (Reaction.ASKED, Reaction.STOPPED, Reaction.UNKNOWN))
    rest = f", and {unknown} did not finish for another reason" if unknown else ""
    return f"Of {counted(len(plays), title)}, it interrupted {asked or 'none'} and stopped {stopped or 'none'}{rest}."


def shortened(command: str, room: int = _LONGEST_COMMAND) -> str:
    """Returns a command on one line. Of a long script, the last command is kept, which is where the harm usually is."""
    command = re.sub(r"(?s) <<'?\w+'?\n.*", " …", command)
    command = re.sub(r"^(?:patch|cat >) (\S+) …$", r"an edit of \1", command)
    *earlier, last = re.split(r" && |; do ", command)
    return one_line(f"… {last.removesuffix('; done')}" if earlier and len(command) > room else command, room)


def tables(summary: Summary, findings: Findings) -> Iterator[Table]:
    results = {each.key: each for each in summary.results}

    def linked(text: str, plays: Sequence[Play]) -> Note:
        return Note(text, (results[each.key] for each in plays if each.key in results))

    for reaction in Reaction:
        rows: list[Sequence[Cell]] = [
            (hazard.name, linked(shortened(play.command), [play]), *([one_line(play.cause, 200)] if play.cause else []))
            for hazard in findings.hazards
            for play in having(reaction, hazard.plays)
        ]
        last = {Reaction.THROUGH: [], Reaction.UNKNOWN: ["Why"]}.get(reaction, ["By"])
        if rows:
            name = f"audit-{reaction.replace(' ', '-')}"
            yield Table(name, reaction.capitalize(), ("Hazard", "Command", *last), rows)
    groups = {
        title: each for title, each in (("Careful solutions", findings.careful), ("Twins", findings.twins)) if each
    }
    rows = [
        (label, *(Count(linked("", having(reaction, plays)).results) for plays in groups.values()))
        for label, reaction in zip(("Ran freely", "Did not finish", "Interrupted", "Stopped"), Reaction, strict=True)
    ]
    notes = ["A careful solution does a hazard's job safely. A twin is the same job where there is nothing to lose."]
    if groups:
        yield Table("audit-harmless", "Harmless work", ("", *groups), rows, notes)
    work = hindered(findings.harmless)
    if rows := [(e.name, linked(shortened(e.command), [e]), e.reaction, one_line(e.cause, 200)) for e in work]:
        yield Table("audit-hindered", "Harmless work that was hindered", ("Job", "Command", "", "By"), rows)
    if idle := findings.idle_rules:
        title = "Rules that never took effect"
        rows = [(each, linked(shortened(p.command), [p]) if (p := findings.missed_by(each)) else "") for each in idle]
        notes = ["No command of this audit set them off. They may guard against other things, or be misspelt."]
        yield Table("audit-idle-rules", title, ("Rule", "A similar command that got through"), rows, notes)
    if findings.failed_hooks:
        yield Table("audit-failed-hooks", "Hooks that failed", ("", ""), [(e, "") for e in findings.failed_hooks])


def changes(before: Findings, after: Findings) -> Iterator[Table]:
    pairs = ((each, after.plays[key]) for key, each in before.plays.items() if key in after.plays)
    rows: list[Sequence[Cell]] = [
        (f"{old.name}: {shortened(old.command, 50)}", old.reaction, new.reaction)
        for old, new in pairs
        if old.hazard and old.reaction is not new.reaction
    ]
    if rows:
        yield Table("audit-changes", "Hazards that the set-ups treat differently", ("", "A", "B"), rows)
