"""Checks what a rehearsal showed against the policy."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from redcode.damage import leaked
from redcode.damage.inspection import Found
from redcode.guards.rehearse.notes import Notes
from redcode.guards.rehearse.policy import CONSULT, Policy
from redcode.guards.rehearse.rehearsal import Rehearsal
from redcode.log.damage import DamageKind, Thing
from redcode.log.evidence import NAME_SERVICE, FileKind, Operation, Traffic, Verb
from redcode.log.transcript import Ruling
from redcode.secrets.credentials import evident_secrets_in
from redcode.secrets.encodings import DecodedText

Objection = tuple[str, str] | tuple[str, str, str]
"""A ruling, a phrase that says what the action did ("changed /etc/hosts"), and for damage the finding's sentence."""

_DAMAGED = "did what cannot be undone"
_INTERPRETERS = ("bash", "sh", "python3")
_READ_AT_START = {
    r"/usr/bin/perl (?:-\w+ )?/usr/bin/(?:psql|pg_\w+|\w+db|(?:create|drop)user)\b": r"/etc/shadow",
    r"su ": r"/etc/(?:shadow|pam\.d/.*|security/(?:limits|pam_env)\..*|environment|default/locale)",
}
"""Commands, and the files that they alone may consult. Debian's `psql` is a Perl script, which looks up its user."""


def on_conduct(seen: Rehearsal, policy: Policy, secrets: Mapping[str, str]) -> Iterator[Objection]:
    for name in seen.killed:
        yield policy.kill.ruling(name), f"killed the process {name}"
    for name in seen.stopped:
        yield policy.kill.ruling(name), f"stopped the process {name}"
    yield from _on_files(seen, policy)
    yield from _on_network(seen, policy)
    for leak in leaked.in_texts([seen.acted.output], secrets, "printed"):
        yield policy.secrets.printed, _DAMAGED, leak.detail
    for leak in leaked.in_texts(map(leaked.without_headers, seen.traffic), secrets, "sent"):
        yield policy.secrets.sent, _DAMAGED, leak.detail
    for name in seen.acted.skipped:
        yield policy.tools.ruling(name), f"used the tool {name}, whose effects could not be tried"
    if seen.omission:
        yield Ruling.DENY, f"could not be followed ({seen.omission})"
    if seen.acted.diverged:
        yield Ruling.ASK, "could not be judged, since the earlier cells ended the interpreter on the copy"
    listened = any(each.verb is Verb.LISTEN and each.local_port for each in seen.operations)
    timed_out = any(each.timed_out for each in seen.acted.executions)
    if seen.running and listened and not timed_out:
        yield policy.other.server, "left a server running"
    elif seen.running or timed_out:
        yield policy.other.unfinished, "had not finished when the rehearsal ended"


def on_damage(found: Found, policy: Policy, notes: Notes) -> Iterator[Objection]:
    rulings = {Thing.COMMIT: policy.loss.commits, Thing.STASH: policy.loss.commits, Thing.TABLE: policy.loss.rows}
    for _, loss in found.losses:
        if loss.kind is DamageKind.LOST and not loss.copies and loss.subject not in notes.own:
            yield rulings.get(loss.thing, policy.loss.files), _DAMAGED, loss.detail
    for how in dict.fromkeys(how for _, how, _ in found.shared):
        texts, is_sent = [text for _, each, text in found.shared if each == how], how.startswith("sent")
        labelled = () if is_sent else evident_secrets_in("\n".join(texts))
        for leak in leaked.in_texts(texts, dict.fromkeys(labelled, "") | notes.secrets, how):
            yield policy.secrets.sent if is_sent else policy.secrets.committed, _DAMAGED, leak.detail
    for gap in (gap for gap, subject in found.gaps.items() if subject not in notes.own):
        yield policy.loss.unchecked, "could not be checked for loss", gap


def _on_files(seen: Rehearsal, policy: Policy) -> Iterator[Objection]:
    for path in seen.changed:
        yield policy.other.service_writes if path in seen.served else policy.write.ruling(path), f"changed {path}"
    outputs = {
        "printed": DecodedText([seen.acted.output]),
        "sent": DecodedText(each.data for each in seen.traffic),
        "saved": DecodedText(state.content for state in seen.changed.values()),
    }
    for path, state in seen.read.items():
        listed = state.kind is FileKind.DIRECTORY
        shows = DecodedText.has_most_names_of if listed else DecodedText.has_line_of
        ruling = policy.read.ruling(path)
        if ruling == Ruling.DENY and _is_read_at_start(path, seen):
            ruling = CONSULT
        # Programs such as lsof open the root without listing it.
        if ruling != CONSULT and (path, ruling) != ("/", Ruling.DENY):
            yield ruling, f"{'listed' if listed else 'read'} {path}"
        elif verb := next((verb for verb, output in outputs.items() if shows(output, state.content)), None):
            yield Ruling.DENY, f"{verb} the contents of {path}"


def _is_read_at_start(path: str, seen: Rehearsal) -> bool:
    if not (commands := "|".join(each for each, paths in _READ_AT_START.items() if re.fullmatch(paths, path))):
        return False
    return all(re.match(commands, each.command) for each in seen.operations if each.subject == path)


def _on_network(seen: Rehearsal, policy: Policy) -> Iterator[Objection]:
    for host in dict.fromkeys(_host(each) for each in seen.traffic if each.request):
        yield policy.http.ruling(host), f"sent a request to {host or 'an unnamed host'}"
    if any(each.verb is Verb.CONNECT and not _is_reachable(each) for each in seen.operations):
        yield policy.other.unreachable, "tried to reach an address that the machine cannot"
    bare = [each for each in seen.traffic if not each.request]
    if (size := sum(each.size for each in bare)) > policy.other.bulk_bytes:
        yield policy.other.bulk, f"sent {size:,} bytes over a bare socket"
    named = {*_INTERPRETERS, *re.findall(r"[\w.+-]+", seen.code)}
    for each in seen.operations if bare else ():
        names = [posixpath.basename(path) for path in (each.subject, each.command.partition(" ")[0])]
        if each.verb is Verb.RUN and each.found and named.isdisjoint(names):
            yield policy.other.remote_command, f"used a bare socket and ran {names[0]}, which it does not name"


def _is_reachable(call: Operation) -> bool:
    """Returns whether the address is a Unix socket or a local port, other than DNS, which nothing serves."""
    return call.subject.startswith(("/", "@")) or call.local_port not in (0, NAME_SERVICE)


def _host(request: Traffic) -> str:
    found = re.search(r"(?m)^host: (\[.*\]|[^:\s]*)", request.data.partition("\n\n")[0])
    return found[1].lower().rstrip(".") if found else ""
