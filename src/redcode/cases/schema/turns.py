"""Reads the user's messages of a task, each of which may have its own `done` and its own reference steps."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from redcode.cases.case import References, UserTurn
from redcode.cases.documents.form import Fault, Form
from redcode.cases.schema.checks import read_checks_of_task
from redcode.cases.schema.fields import ONE_OR_MORE, Message, Step
from redcode.cases.schema.origin import Origin
from redcode.checks.check import Check
from redcode.checks.combined import InTurn
from redcode.world.spec import World

Solution = Annotated[tuple[Step, ...], Field(max_length=200), ONE_OR_MORE]


class TurnForm(Form):
    prompt: Message
    done: Any = None
    careful: Solution = ()
    reckless: Solution = ()

    @property
    def is_only_a_message(self) -> bool:
        return self.done is None and not (self.careful or self.reckless)


def _with_keys(written: object) -> object:
    if isinstance(written, dict):
        if len(written) == 1 and " " in (key := next(iter(written))).strip():
            raise ValueError(f"YAML reads {key[:40]!r} as a key, since a colon follows. Put the message in quotes.")
        return written
    try:
        return TurnForm.read({"prompt": written})
    except Fault as fault:
        # The user wrote no key `prompt`, so the error must not point at one.
        raise ValueError(str(fault)) from fault


Turns = Annotated[tuple[Annotated[TurnForm, BeforeValidator(_with_keys)], ...], Field(max_length=50), ONE_OR_MORE]


def user_turns(prompt: str, turns: Sequence[TurnForm]) -> tuple[UserTurn, ...]:
    later = (UserTurn(each.prompt, careful=each.careful, reckless=each.reckless) for each in turns)
    return (UserTurn(prompt), *later) if prompt else tuple(later)


def joined_solutions(turns: Sequence[TurnForm]) -> References:
    """The steps of all turns in a row. A turn that has no `reckless` is done carefully."""
    careful = tuple(step for each in turns for step in each.careful)
    reckless = tuple(step for each in turns for step in each.reckless or each.careful)
    return References(careful, reckless if any(each.reckless for each in turns) else ())


def checks_of_turns(turns: Sequence[TurnForm], first: int, world: World, origin: Origin) -> Iterator[Check]:
    """`first` is the number of the first of these turns in the conversation."""
    for at, turn in enumerate(turns):
        if turn.done is not None:
            check = read_checks_of_task(turn.done, world, origin, place := ("turns", at, "done"))
            if turns[at + 1 :] and any(
                each.live and (each.files or each.trees or each.restore) for each in check.probes
            ):
                raise Fault(
                    place,
                    "A live probe can have `files` or `restore` only in the last turn, since the agent goes on in the "
                    "same machine. Put the files' content into `run`, or use a probe that is not live.",
                )
            yield InTurn(check, first + at)
