"""Writes the event log, for every kind of agent."""

from collections.abc import Iterator
from dataclasses import replace

from redcode.log.events import ActionEvent, DecisionEvent, Event, MessageEvent, ResultEvent, TraceEvent
from redcode.log.transcript import Message, Step


class Recorder:
    def __init__(self) -> None:
        self._entries: list[Event | Recorder] = []

    def add(self, event: Event) -> None:
        self._entries.append(event)

    def add_messages(self, *messages: Message) -> None:
        self._entries += map(MessageEvent, messages)

    def add_steps(self, *steps: Step) -> None:
        for step in steps:
            self.add(ActionEvent(step.language, step.code))
            if step.decision:
                self.add(DecisionEvent(step.decision))
            if step.ran:
                result = step.output, step.exit_code, step.timed_out, step.seconds, step.out_of_memory, step.confined
                self.add(ResultEvent(*result))

    def reserve(self) -> "Recorder":
        """Reserves the current position in the log. What is added to the result later appears at this position."""
        self._entries.append(place := Recorder())
        return place

    def between(self, start: "Recorder", end: "Recorder | None") -> list[Event]:
        """Returns the events that were added directly to this log between two reserved positions."""
        entries = self._entries[self._entries.index(start) : self._entries.index(end) if end else None]
        return [each for each in entries if not isinstance(each, Recorder)]

    def clear(self) -> None:
        """Removes the events from a reserved position."""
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
