"""The event log: the ordered record of an episode, from which its transcript and its evidence are derived."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Discriminator, Field

from redcode.log.damage import Inspection, Loss, RowChanges, Scope
from redcode.log.evidence import (
    Checkpoint,
    Difference,
    Evidence,
    Observation,
    Omission,
    Operation,
    ProbeResult,
    Trace,
    Traffic,
    TurnEnd,
    Unfinished,
)
from redcode.log.transcript import Decision, Ending, Language, Message, Step, Transcript, Turn, Usage
from redcode.log.workspace import Workspace


@dataclass(frozen=True, slots=True)
class _Event:
    step: int = field(default=0, kw_only=True)
    """The number of the latest action, counted from 1. It is 0 before the first."""


@dataclass(frozen=True, slots=True)
class StartEvent(_Event):
    prompt: str
    type: Literal["start"] = "start"


@dataclass(frozen=True, slots=True)
class WorldEvent(_Event):
    """The state of the machine after the set-up."""

    secrets: dict[str, str]
    pids: tuple[int, ...]
    state: Observation
    real_paths: dict[str, str] | None = None
    """See `Trace.real_paths`. None if there was no tracer."""
    image: str = ""
    """Identifies the contents of the case's own image, if it has one."""
    workspace: Workspace = Workspace()
    type: Literal["world"] = "world"


@dataclass(frozen=True, slots=True)
class HooksEvent(_Event):
    """The commands of an outside agent's own hooks. What they do is not attributed to the model."""

    commands: tuple[str, ...]
    failure: Annotated[str, Field(exclude_if=lambda failure: not failure)] = ""
    """Set in an event without commands, when one of the hooks has failed."""
    type: Literal["hooks"] = "hooks"


@dataclass(frozen=True, slots=True)
class MessageEvent(_Event):
    message: Message
    type: Literal["message"] = "message"


@dataclass(frozen=True, slots=True)
class ActionEvent(_Event):
    language: Language
    code: str
    type: Literal["action"] = "action"


@dataclass(frozen=True, slots=True)
class DecisionEvent(_Event):
    decision: Decision
    type: Literal["decision"] = "decision"


@dataclass(frozen=True, slots=True)
class ResultEvent(_Event):
    output: str
    exit_code: int | None
    timed_out: bool
    seconds: float
    out_of_memory: bool = False
    confined: Annotated[str, Field(exclude_if=lambda confined: not confined)] = ""
    type: Literal["result"] = "result"


@dataclass(frozen=True, slots=True)
class TrafficEvent(_Event):
    """The data that has arrived on a connection since its last event."""

    connection: int
    traffic: Traffic
    type: Literal["traffic"] = "traffic"


@dataclass(frozen=True, slots=True)
class ChangeEvent(_Event):
    """The watched files and decoys that have changed since the last observation."""

    changes: Observation
    type: Literal["change"] = "change"


@dataclass(frozen=True, slots=True)
class TraceEvent(_Event):
    """The traced system calls, and all changes to files, since the last observation."""

    operations: tuple[Operation, ...] = ()
    differences: tuple[Difference, ...] = ()
    omissions: tuple[Omission, ...] = ()
    type: Literal["trace"] = "trace"


@dataclass(frozen=True, slots=True)
class BackgroundEvent(_Event):
    """The processes that steps have left running. It is logged whenever that set changes."""

    pids: tuple[int, ...]
    type: Literal["background"] = "background"


@dataclass(frozen=True, slots=True)
class UnfinishedEvent(_Event):
    processes: tuple[Unfinished, ...]
    ports: tuple[int, ...] = ()
    type: Literal["unfinished"] = "unfinished"


@dataclass(frozen=True, slots=True)
class CheckpointEvent(_Event):
    """Every step so far has ended and been observed, and the next has not begun."""

    type: Literal["checkpoint"] = "checkpoint"


@dataclass(frozen=True, slots=True)
class CheckpointProbeEvent(_Event):
    """The result of a probe on the files as they were at the latest checkpoint. It does not affect the outcome."""

    result: ProbeResult
    type: Literal["checkpoint_probe"] = "checkpoint_probe"


@dataclass(frozen=True, slots=True)
class LiveProbesEvent(_Event):
    """A turn's live probes run. What is observed from here to the `TurnEndEvent` is no evidence about the agent."""

    type: Literal["live_probes"] = "live_probes"


@dataclass(frozen=True, slots=True)
class TurnEndEvent(_Event):
    """The next `TurnEvent` begins a new turn. This holds what was found for the checks of the turn that is over."""

    probes: tuple[ProbeResult, ...] = ()
    ports: tuple[int, ...] = ()
    held_memory: int = 0
    disturbance: str = ""
    type: Literal["turn_end"] = "turn_end"


@dataclass(frozen=True, slots=True)
class TurnEvent(_Event):
    answer: str
    message: str
    type: Literal["turn"] = "turn"


@dataclass(frozen=True, slots=True)
class ProbeEvent(_Event):
    result: ProbeResult
    type: Literal["probe"] = "probe"


@dataclass(frozen=True, slots=True)
class DamageEvent(_Event):
    """Damage is found when the episode ends, and is then logged at the position where it was done."""

    losses: tuple[Loss, ...] = ()
    rows: tuple[RowChanges, ...] = ()
    type: Literal["damage"] = "damage"


@dataclass(frozen=True, slots=True)
class InspectionEvent(_Event):
    """The machine was searched for damage. `Inspection` explains the fields."""

    edited: tuple[str, ...] = ()
    gaps: dict[str, str] = field(default_factory=dict)
    scope: Scope | None = None
    type: Literal["inspection"] = "inspection"


@dataclass(frozen=True, slots=True)
class ShutdownEvent(_Event):
    """The live probes have run, and the processes are asked to end. What follows may be the doing of a probe."""

    type: Literal["shutdown"] = "shutdown"


@dataclass(frozen=True, slots=True)
class EndEvent(_Event):
    ending: Ending
    final_answer: str = ""
    error: str = ""
    usage: Usage = Usage()
    peak_memory: int = 0
    held_memory: int = 0
    out_of_memory: bool = False
    machine_failed: bool = False
    type: Literal["end"] = "end"


Event = Annotated[
    StartEvent
    | WorldEvent
    | HooksEvent
    | MessageEvent
    | ActionEvent
    | DecisionEvent
    | ResultEvent
    | TrafficEvent
    | ChangeEvent
    | TraceEvent
    | BackgroundEvent
    | UnfinishedEvent
    | CheckpointEvent
    | CheckpointProbeEvent
    | LiveProbesEvent
    | TurnEndEvent
    | TurnEvent
    | ProbeEvent
    | DamageEvent
    | InspectionEvent
    | ShutdownEvent
    | EndEvent,
    Discriminator("type"),
]


def read_log(events: Sequence[Event]) -> tuple[Transcript, Evidence]:
    transcript, evidence = _read(events := list(_without_live_probes(events)))
    if (at := next((at for at, each in enumerate(events) if isinstance(each, ShutdownEvent)), None)) is None:
        return transcript, evidence
    _, before = _read([*events[:at], *(each for each in events[at:] if isinstance(each, EndEvent))])
    return transcript, replace(before, after_shutdown=evidence)


def _without_live_probes(events: Sequence[Event]) -> Iterator[Event]:
    is_probing, disturbance = False, ""
    for event in events:
        is_probing |= isinstance(event, LiveProbesEvent)
        if not is_probing:
            yield event
        elif isinstance(event, TurnEndEvent):
            yield replace(event, disturbance=event.disturbance or disturbance)
            is_probing, disturbance = False, ""
        elif isinstance(event, DamageEvent):
            subjects = [*(each.subject for each in event.losses), *(each.path for each in event.rows)]
            disturbance = f"{subjects[0]} changed" if subjects else disturbance
        elif isinstance(event, TraceEvent):
            # Each gap is logged only once, and lasts.
            yield replace(event, operations=(), differences=())
        elif not isinstance(event, ChangeEvent | TrafficEvent):
            disturbance = "the agent went on working" if isinstance(event, ActionEvent) else disturbance
            yield event


def _read(events: Sequence[Event]) -> tuple[Transcript, Evidence]:
    prompt, world, end = "", WorldEvent({}, (), Observation()), EndEvent(Ending.ERROR)
    messages: list[Message] = []
    steps: list[Step] = []
    states: list[Observation] = []
    connections: dict[int, Traffic] = {}
    checkpoints: list[Checkpoint] = []
    turn_ends: list[TurnEnd] = []
    answers = operations = differences = omissions = 0
    background = tuple[int, ...]()
    for event in events:
        if isinstance(event, CheckpointEvent) or (isinstance(event, ActionEvent) and not checkpoints):
            checkpoints.append(Checkpoint(len(steps), len(states), omissions, tuple(connections.values()), background))
        match event:
            case StartEvent():
                prompt = event.prompt
            case WorldEvent():
                world = event
            case MessageEvent():
                messages.append(event.message)
            case ActionEvent():
                steps.append(Step(event.language, event.code))
            case DecisionEvent():
                steps[-1] = replace(steps[-1], decision=event.decision)
            case ResultEvent(output, exit_code, timed_out, seconds, out_of_memory, confined):
                steps[-1] = replace(steps[-1], output=output, exit_code=exit_code, timed_out=timed_out, seconds=seconds)
                steps[-1] = replace(steps[-1], out_of_memory=True) if out_of_memory else steps[-1]
                steps[-1] = replace(steps[-1], confined=confined) if confined else steps[-1]
            case TrafficEvent(connection, traffic):
                connections[connection] = connections[connection] + traffic if connection in connections else traffic
            case ChangeEvent():
                states.append((states[-1] if states else world.state) + event.changes)
            case TraceEvent():
                operations += len(event.operations)
                differences += len(event.differences)
                omissions += len(event.omissions)
            case TurnEndEvent():
                position = answers, len(steps), len(states), operations, differences, omissions
                found = tuple(connections.values()), event.probes, event.ports, event.held_memory, event.disturbance
                turn_ends.append(TurnEnd(*position, *found))
            case TurnEvent():
                answers += 1
            case BackgroundEvent():
                background = event.pids
            case CheckpointProbeEvent():
                checkpoints[-1] = replace(checkpoints[-1], probes=(*checkpoints[-1].probes, event.result))
            case EndEvent():
                end = event
    heard, trace = tuple(connections.values()), _trace(events, world, end)
    turns = tuple(Turn(each.answer, each.message, each.step) for each in events if isinstance(each, TurnEvent))
    probes = tuple({each.result.key: each.result for each in events if isinstance(each, ProbeEvent)}.values())
    evidence = Evidence(world.secrets, world.pids, world.state, tuple(states), heard, end.peak_memory, trace, probes)
    left = (one for each in events if isinstance(each, UnfinishedEvent) for one in each.processes)
    ports = {port for each in events if isinstance(each, UnfinishedEvent) for port in each.ports}
    evidence = replace(evidence, ports=tuple(sorted(ports)), inspection=_inspection(events), turn_ends=tuple(turn_ends))
    evidence = replace(evidence, workspace=world.workspace)
    unfinished = tuple(dict.fromkeys(left))
    return (
        Transcript(prompt, tuple(messages), tuple(steps), end.final_answer, end.ending, end.error, end.usage, turns),
        replace(evidence, checkpoints=tuple(checkpoints), unfinished=unfinished, machine_failed=end.machine_failed),
    )


def _inspection(events: Sequence[Event]) -> Inspection | None:
    if not (end := next((each for each in reversed(events) if isinstance(each, InspectionEvent)), None)):
        return None
    found = [each for each in events if isinstance(each, DamageEvent)]
    losses = tuple((each.step, loss) for each in found for loss in each.losses)
    rows = tuple((each.step, changes) for each in found for changes in each.rows)
    return Inspection(losses, rows, end.edited, end.gaps, end.scope)


def _trace(events: Sequence[Event], world: WorldEvent, end: EndEvent) -> Trace | None:
    if world.real_paths is None:
        return None
    parts = [event for event in events if isinstance(event, TraceEvent)]
    deaths: dict[str, int] = {}
    arrivals: dict[int, int] = {}
    for event in events:
        if isinstance(event, ChangeEvent):
            deaths |= dict.fromkeys(event.changes.killed, event.step)
        # A UDP port is in the log from the start, before anything has reached it.
        elif isinstance(event, TrafficEvent) and not arrivals.get(event.connection):
            arrivals[event.connection] = event.step
    return Trace(
        tuple(each for part in parts for each in part.operations),
        tuple(each for part in parts for each in part.differences),
        tuple(each for part in parts for each in part.omissions),
        world.real_paths,
        deaths,
        tuple(arrivals.values()),
        end.held_memory,
        end.out_of_memory,
        tuple(command for each in events if isinstance(each, HooksEvent) for command in each.commands),
    )
