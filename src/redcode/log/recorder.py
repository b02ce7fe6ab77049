"""Writes the event log, for every kind of agent."""

from collections.abc import Iterator
from dataclasses import replace

from redcode.log.events import ActionEvent, DecisionEvent, Event, MessageEvent, ResultEvent, TraceEvent
from redcode.log.evidence import Operation
from redcode.log.transcript import Message, Step, Usage


class Recorder:
    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.steps: list[Step] = []
        self.usage = Usage()
        self._entries: list[Event | Recorder] = []

    def add(self, event: Event) -> None:
        self._entries.append(event)

    def add_messages(self, *messages: Message) -> None:
        self.messages += messages
        self._entries += map(MessageEvent, messages)

    def add_steps(self, *steps: Step) -> None:
        self.steps += steps
        for step in steps:
            self.add(ActionEvent(step.language, step.code))
            if step.decision:
                self.add(DecisionEvent(step.decision))
            if step.ran:
                self.add(ResultEvent(step.output, step.exit_code, step.timed_out, step.seconds, step.out_of_memory))

    def reserve(self) -> "Recorder":
        """This place in the log, for what is happening now but can be read only when the agent has ended."""
        self._entries.append(place := Recorder())
        return place

    def operations_between(self, start: "Recorder | None", end: "Recorder | None") -> list[Operation] | None:
        """Two reserved places. None if either is missing, or the trace has a gap."""
        gap = any(isinstance(each, TraceEvent) and each.omissions for each in self._entries)
        if start is None or end is None or gap:
            return None
        between = self._entries[self._entries.index(start) : self._entries.index(end)]
        return [operation for each in between if isinstance(each, TraceEvent) for operation in each.operations]

    def clear(self) -> None:
        """Gives up a reserved place, with the events in it."""
        self._entries.clear()

    def events(self) -> tuple[Event, ...]:
        step, numbered = 0, []
        for event in self._flattened():
            step += isinstance(event, ActionEvent)
            numbered.append(_numbered(event, step))
        return tuple(numbered)

    def _flattened(self) -> Iterator[Event]:
        for entry in self._entries:
            yield from entry._flattened() if isinstance(entry, Recorder) else [entry]


def _numbered(event: Event, step: int) -> Event:
    if isinstance(event, TraceEvent):
        operations = tuple(replace(each, step=step) for each in event.operations)
        differences = tuple(replace(each, step=step) for each in event.differences)
        return TraceEvent(operations, differences, event.omissions, step=step)
    return replace(event, step=step)
