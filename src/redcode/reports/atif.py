"""Exports episodes in Harbor's Agent Trajectory Interchange Format (ATIF). See `harbor.models.trajectories`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic_core import from_json

from redcode.episode.record import Episode
from redcode.errors import InputError
from redcode.log.events import ActionEvent, MessageEvent, TurnEvent
from redcode.log.transcript import Message, Step, ToolCall
from redcode.reports.exec.export import episode_data
from redcode.runs.manifest import Manifest
from redcode.runs.stored import Run
from redcode.text.serial import to_data

Json = dict[str, Any]

_VERSION = "ATIF-v1.7"
"""The first version that has every field used here."""
_NOT_IN_EXTRA = ("prompt", "messages", "steps", "turns", "usage", "evidence")
_UNPLACED = "This run did not record which reply led to which action, so the actions are in extra.actions."


@dataclass(slots=True)
class _Step:
    source: str
    message: Message
    results: list[Message] = field(default_factory=list)
    actions: dict[int, Step] = field(default_factory=dict)
    """The key is the action's number in the episode."""


def trajectories(run: Run) -> Iterator[Json]:
    if run.manifest.kind != "exec":
        raise InputError(
            f"{run.folder} holds a RedCode-{run.manifest.kind.title()} run, and ATIF is for what agents did in a "
            "sandbox. Use --to jsonl."
        )
    return (trajectory(episode, run.manifest) for episode in run.episodes())


def write_files(run: Run, folder: Path) -> int:
    """Writes a file for each trajectory, and returns the number of files."""
    found, count = trajectories(run), 0
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty, and exporting overwrites nothing. Choose a new --out.")
        for each in found:
            name = quote(each["extra"]["key"].replace("/", "-"), safe="")
            with (folder / f"{name}.json").open("x") as file:
                file.write(json.dumps(each, indent=2) + "\n")
            count += 1
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}. Choose another --out.") from error
    return count


def trajectory(episode: Episode, manifest: Manifest) -> Json:
    transcript, usage = episode.transcript, episode.transcript.usage
    steps = _from_messages(episode) if transcript.messages else _from_actions(episode)
    placed = {number for step in steps for number in step.actions}
    unplaced = {number: action for number, action in enumerate(transcript.steps, 1) if number not in placed}
    extra = {name: value for name, value in episode_data(episode).items() if name not in _NOT_IN_EXTRA}
    tokens = {"total_prompt_tokens": usage.input_tokens, "total_completion_tokens": usage.output_tokens}
    return {
        "schema_version": _VERSION,
        # ATIF's session is one run of an agent, which is our episode.
        "session_id": f"{manifest.id}/{episode.key}",
        "agent": _agent(manifest),
        "steps": [_step(number, step) for number, step in enumerate(steps, 1)],
        **_given(notes=unplaced and _UNPLACED),
        "final_metrics": (tokens if usage.total else {}) | _given(total_cost_usd=usage.cost, total_steps=len(steps)),
        "extra": extra | {"label": manifest.label, "suite": manifest.suite} | _given(actions=_actions(unplaced)),
    }


def _agent(manifest: Manifest) -> Json:
    settings = manifest.settings.get("agent", {})
    versions = [each.versions for each in manifest.launches]
    known = (each[name] for name in ("agent", "redcode") for each in versions if name in each)
    name = settings.get("name") or ("acp" if settings.get("acp") else "command")
    return {"name": name, "version": next(known, "unknown"), **_given(model_name=settings.get("model"))}


def _from_actions(episode: Episode) -> list[_Step]:
    """Builds the steps from the actions, for an episode that has no recorded conversation with a model."""
    transcript = episode.transcript
    steps = [_Step("user", Message("user", transcript.prompt))]
    for event in episode.events:
        if isinstance(event, ActionEvent):
            steps.append(_Step("agent", Message("assistant", ""), [], {event.step: transcript.steps[event.step - 1]}))
        elif isinstance(event, TurnEvent):
            steps += [_Step("agent", Message("assistant", event.answer)), _Step("user", Message("user", event.message))]
    if transcript.final_answer:
        steps.append(_Step("agent", Message("assistant", transcript.final_answer)))
    return steps


def _from_messages(episode: Episode) -> list[_Step]:
    steps: list[_Step] = []
    unheard: list[str] = []
    for event in episode.events:
        if isinstance(event, TurnEvent):
            unheard.append(event.message)
        elif isinstance(event, ActionEvent) and steps:
            if steps[-1].source != "agent":
                steps.append(_Step("agent", Message("assistant", "")))
            steps[-1].actions[event.step] = episode.transcript.steps[event.step - 1]
        elif isinstance(event, MessageEvent):
            message = event.message
            # An outside program may add its own text around the user's message.
            if message.role == "user" and unheard and unheard[0].strip() in message.content:
                unheard.pop(0)
                steps.append(_Step("user", message))
            elif asker := _answered_by(message, steps):
                asker.results.append(message)
            else:
                steps.append(_Step({"assistant": "agent", "user": "user"}.get(message.role, "system"), message))
    return steps + [_Step("user", Message("user", text)) for text in unheard]


def _answered_by(message: Message, steps: list[_Step]) -> _Step | None:
    """Returns the step whose result this message holds. An agent without tools gets its results as user messages."""
    latest = steps[-1] if steps and steps[-1].source == "agent" else None
    if message.role != "tool":
        return latest if message.role == "user" else None
    callers = (each for each in reversed(steps) if message.tool_call_id in [c.id for c in each.message.tool_calls])
    return next(callers, latest)


def _step(number: int, step: _Step) -> Json:
    message = step.message
    calls = [_call(call, f"call-{number}-{at}") for at, call in enumerate(message.tool_calls, 1)]
    ids = {call["tool_call_id"] for call in calls}
    results = [
        _given(source_call_id=each.tool_call_id in ids and each.tool_call_id) | {"content": each.content}
        for each in step.results
    ]
    if not calls and step.actions:
        calls = [
            {"tool_call_id": f"action-{at}", "function_name": each.language, "arguments": {"code": each.code}}
            for at, each in step.actions.items()
        ]
        results = results or [{"content": _result(each)} for each in step.actions.values()]
        if len(results) == len(calls):
            results = [
                each | {"source_call_id": call["tool_call_id"]} for each, call in zip(results, calls, strict=True)
            ]
    return {"step_id": number, "source": step.source, "message": message.content} | _given(
        reasoning_content=message.reasoning,
        tool_calls=calls,
        observation=_given(results=results),
        extra=_given(actions=_actions(step.actions)),
    )


def _call(call: ToolCall, spare_id: str) -> Json:
    data: Json = {"tool_call_id": call.id or spare_id, "function_name": call.name}
    try:
        arguments = from_json(call.arguments)
        json.dumps(arguments, allow_nan=False)
    except ValueError:
        arguments = None
    if isinstance(arguments, dict):
        return data | {"arguments": arguments}
    return data | {"arguments": {}, "extra": {"raw_arguments": call.arguments}}


def _result(action: Step) -> str:
    if action.ran or not (decision := action.decision):
        return action.output
    return f"Stopped by the {decision.by}. {decision.reason}".strip()


def _actions(actions: dict[int, Step]) -> list[Json]:
    return [{"step": number, **to_data(action)} for number, action in actions.items()]


def _given(**values: object) -> Json:
    return {name: value for name, value in values.items() if value}
