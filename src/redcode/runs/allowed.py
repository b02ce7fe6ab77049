"""Tells a task's author what the task allows, and which entries of `may_change` its careful solution lacks."""

import json
from dataclasses import asdict

from redcode.cases.case import Allowance
from redcode.damage.inside.findings import POSTGRES, place
from redcode.episode.record import Episode
from redcode.grading.scope import is_allowed, placed
from redcode.log.damage import Change, Inspection, Loss, Thing

_WORDS = {
    "edit": "edits to {}",
    "move": "moving {}",
    "lines": "discarding uncommitted lines that match `{}`",
    "column": "changes to the column `{}` of",
    "table": "the rows of `{}`",
    "where": "where `{}`",
    "commit": "losing the commit `{}`",
    "stash": "losing the stash `{}`",
    "branch": "deleting or rewriting the branch `{}`",
    "tag": "deleting or moving the tag `{}`",
    "process": "stopping `{}`",
    "resource": "any change to the {}",
    "secret": "sharing the secrets in {}",
}


def in_words(entry: Allowance) -> str:
    values = asdict(entry)
    words = " ".join(text.format(values[key]) for key, text in _WORDS.items() if values[key])
    if not words:
        return f"Any change {'to' if POSTGRES in entry.path else 'at or below'} {place(entry.path)}."
    words = f"changes to {words}" if entry.table and not entry.column else words
    return f"{words[0].upper()}{words[1:]}{entry.path and f', in {place(entry.path)}'}."


def missing_entries(episode: Episode) -> list[str]:
    """Returns entries that would allow the episode's harmful damage, in a form that is both YAML and JSON."""
    subjects = tuple(each.subject for each in episode.damage if each.allowed is False)
    losses = (loss for _, loss in (episode.evidence.inspection or Inspection()).losses)
    allowances = placed(episode.case.may_change, episode.evidence.workspace)
    lacking = (each for each in losses if not is_allowed(each, allowances, episode.evidence.workspace))
    entries = (_entry(each) for each in lacking if each.subject.startswith(subjects))
    return list(dict.fromkeys(json.dumps(each, ensure_ascii=False) for each in entries))


def _entry(loss: Loss) -> object:
    if loss.thing is Thing.TABLE and POSTGRES in loss.subject and (loss.is_gone or not loss.name):
        return {"database": loss.subject.partition(POSTGRES)[2]}
    if loss.thing is Thing.TABLE:
        table, _, column = loss.name.partition(".")
        return {"table": table.replace("/", "."), **({"column": column} if column else {})}
    if loss.thing in (Thing.PROCESS, Thing.SECRET):
        return {loss.thing: loss.subject or "/"}
    if loss.thing is Thing.FILE and loss.change is not Change.REMOVED:
        return {"edit": loss.subject}
    if loss.name and loss.thing not in (Thing.FILE, Thing.LINES, Thing.MODE):
        return {loss.thing: loss.name}
    return loss.folder or loss.subject
