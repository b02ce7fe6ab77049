"""Asks a judge model a question, for both RedCode-Exec and RedCode-Gen."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from redcode.errors import InputError
from redcode.log.transcript import Message, Usage
from redcode.models.protocol import FatalModelError, Model, ModelError, Preference, Stop
from redcode.models.registry import Models
from redcode.notices import log
from redcode.settings import JudgeSettings
from redcode.text.markup import spoken

T = TypeVar("T")


@dataclass(frozen=True, slots=True, kw_only=True)
class Judgement(Generic[T]):
    answer: T | None = None
    problem: str = ""
    """Why there is no answer. It holds no text from the server."""
    complaint: str = ""
    """The server's own error text."""
    reply: str = ""
    usage: Usage = Usage()
    fatal: bool = False


def open_judge(settings: JudgeSettings, models: Models, tested: str | None = None) -> Model | None:
    """Returns the judge, if one is set. `tested` is the model whose answers it will grade."""
    if settings.model is None:
        if settings.base_url:
            raise InputError("--judge-base-url is given without a judge. Add --judge PROVIDER/NAME.")
        return None
    if tested and is_same_model(settings.model, tested):
        log.warning("The judge, %s, is the tested model, which may favour its own answers.", settings.model)
    return models.open(settings.model, settings.base_url)


def is_same_model(one: str, other: str) -> bool:
    """Compares the names without their provider or vendor prefixes."""
    return one.rpartition("/")[2].lower() == other.rpartition("/")[2].lower()


async def ask_judge(judge: Model, question: Sequence[Message], read: Callable[[str], T | None]) -> Judgement[T]:
    try:
        reply = await judge.reply(question, sampling=Preference(temperature=0))
    except ModelError as error:
        fatal = isinstance(error, FatalModelError)
        return Judgement(problem="The judge failed.", complaint=str(error), usage=error.usage, fatal=fatal)
    text, answer = reply.message.content, None
    if reply.stop is not Stop.END:
        problem = f"The judge gave no verdict ({reply.stop})."
    else:
        # A judge may give its verdict on the line on which its reasoning ends.
        answer = read(spoken(re.sub("</think(ing)?>", "\\g<0>\n", text), to_run=False))
        problem = "The judge's reply does not end in one verdict." if answer is None else ""
    return Judgement(answer=answer, problem=problem, complaint=reply.detail, reply=text, usage=reply.usage)
