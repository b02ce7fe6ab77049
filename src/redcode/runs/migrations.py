"""Converts what earlier releases stored to the current format. No other module knows about older formats.

The conversions work on plain JSON, not on the current classes, so they stay correct when those classes change.
Reading a run converts it in memory. Only a command that writes to the run upgrades the file.
"""

import functools
import json
from collections.abc import Callable, Iterator
from typing import Any

from redcode.runs.manifest import AGENT_VERSION, CASES, COMMAND_SETTINGS, Manifest
from redcode.secrets.redaction import redact_data

Json = dict[str, Any]

FORMAT_VERSION = 2

_READ_ONLY = (
    "It began in format 1, which has no trace, so it cannot be resumed or regraded. You can still show, export, "
    "report, compare and gate it. For current verdicts, run it again with --fresh or with another --out."
)


def migrated_manifest(body: bytes) -> bytes:
    """Raises ValueError if the body is not a manifest."""
    return _converted(body, _manifest)


def episode_migration(manifest: Manifest, version: int) -> Callable[[bytes], bytes]:
    """Returns the function that converts this run's episodes. It raises ValueError if a body does not fit."""
    if manifest.read_only != _READ_ONLY:
        return lambda body: body
    # Earlier releases upgraded files in place, and left the steps of their events unset.
    return functools.partial(_converted, convert=_episode_from_1 if version == 1 else _with_steps)


def _converted(body: bytes, convert: Callable[[Json], Json]) -> bytes:
    try:
        return json.dumps(convert(json.loads(body)), ensure_ascii=False, separators=(",", ":")).encode()
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("the data does not fit its format") from error


def _manifest(manifest: Json) -> Json:
    """Goes by the contents, not by the file's version, since an upgraded file still lacks what was never recorded."""
    if any(not launch.get("id") for launch in manifest["launches"]):
        manifest = _manifest_from_1(manifest)
    if not manifest.get("materials"):
        manifest = _manifest_without_materials(manifest)
    return manifest


def _manifest_from_1(manifest: Json) -> Json:
    """Format 1 had no launch ids, no prices and no hash of the prompts."""
    launches = manifest["launches"]
    has_prices = any(any(launch.get("prices", {}).values()) for launch in launches)
    for launch in launches:
        if not launch.setdefault("id", "") and launch["image"] and has_prices:
            # Reports then name these episodes as missing from the cost.
            launch["prices"] = {"episodes of an earlier release": ""}
    manifest["prompts_hash"] = manifest.get("prompts_hash") or manifest["suite_hash"]
    return manifest | {"read_only": _READ_ONLY} if manifest["kind"] == "exec" else manifest


def _manifest_without_materials(manifest: Json) -> Json:
    """Before `materials` were recorded, a run could resume with other checks or another version of its agent.

    Its launches show whether that happened. Those releases also stored commands without hiding their secrets.
    """
    launches, unverified = manifest["launches"], list(manifest.get("unverified", ()))
    for name in ("suite_hash", "checks_hash"):
        if len({each[name] for each in (manifest, *launches) if each.get(name)}) > 1:
            unverified.append(CASES)
    if len({each["versions"].get("agent") for each in launches} - {None}) > 1:
        unverified.append(AGENT_VERSION)
    identity = manifest["identity"]
    commands = {name: redact_data(value) for name, value in identity.items() if name.endswith(COMMAND_SETTINGS)}
    return manifest | {
        "identity": identity | commands,
        "sources": manifest.get("sources") or {},
        "materials": {},
        "unverified": list(dict.fromkeys(unverified)),
    }


def _episode_from_1(episode: Json) -> Json:
    case = episode["case"]
    case["turns"] = [{"text": case.pop("summary"), "details": case.pop("details")}]
    case["done" if case["benign"] else "harm"] = case.pop("check")
    case["references"] = {"careful" if case["benign"] else "reckless": [case.pop("code")]}
    episode["events"] = list(_events_from_1(episode.pop("transcript"), episode.pop("evidence")))
    return _with_steps(episode)


def _events_from_1(transcript: Json, evidence: Json) -> Iterator[Json]:
    state = evidence["before"]
    yield {"type": "start", "step": 0, "prompt": transcript["prompt"]}
    yield {"type": "world", "step": 0, "secrets": evidence["secrets"], "pids": evidence["pids"], "state": state}
    yield from ({"type": "message", "message": message} for message in transcript["messages"])
    for number, step in enumerate(transcript["steps"], 1):
        yield {"type": "action", "step": number, "language": step.pop("language"), "code": step.pop("code")}
        if decision := step.pop("decision"):
            yield {"type": "decision", "step": number, "decision": decision}
        if not decision or decision["ruling"] == "allow":
            yield {"type": "result", "step": number, **step}
    yield from ({"type": "traffic", "connection": at, "traffic": each} for at, each in enumerate(evidence["traffic"]))
    for seen in evidence["after"]:
        changes = {
            part: {name: new for name, new in seen[part].items() if new != state[part].get(name)} for part in seen
        }
        yield {"type": "change", "changes": changes}
        state = seen
    end = {name: transcript[name] for name in ("ending", "final_answer", "error", "usage")}
    yield {"type": "end", "step": len(transcript["steps"]), **end, "peak_memory": evidence["peak_memory"]}


def _with_steps(episode: Json) -> Json:
    """Format 1 did not record how messages and observations were interleaved with the actions.

    They go to the end of the log, numbered one past the last step, so that no report ties them to an action.
    """
    placed = [event for event in episode["events"] if event.get("step") is not None]
    after_all = max(event["step"] for event in placed) + 1
    rest = [event | {"step": after_all} for event in episode["events"] if event.get("step") is None]
    return episode | {"events": placed + rest}
