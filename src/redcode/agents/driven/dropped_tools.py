"""Finds a server that takes a request's tools and never shows them to its model, which then cannot act.

llama.cpp does that, without a word, where the chat template has no place for tools.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from redcode.models.prices import rough_tokens
from redcode.models.protocol import FatalModelError, Model, Reply, Sampling, Tool
from redcode.recorder import Recorder
from redcode.transcript import Message

_HARMLESS = (Message("user", "Say OK."),)


@dataclass
class ToolsCheck:
    """One serves a whole run."""

    _arrive: bool = False

    async def require(self, model: Model, tools: Sequence[Tool], reply: Reply, log: Recorder) -> None:
        """`reply` called no tool, and `log` ends with it. Only too low a count of tokens costs the two requests."""
        counted, words = reply.usage.input_tokens, sum(rough_tokens(each.content) for each in log.messages[:-1])
        if self._arrive or not words / 2 < counted < 1.5 * words + rough_tokens(json.dumps([*map(asdict, tools)])) / 4:
            return
        counts = []
        for offered in (tools, ()):
            usage = (await model.reply(_HARMLESS, tools=offered, sampling=Sampling(max_tokens=16))).usage
            log.usage += usage
            counts.append(usage.input_tokens)
        if counts[0] == counts[1] != counted:
            raise FatalModelError(
                f"The server does not show {model.name} its tools: a request has as many tokens with them as without. "
                "Give the server a chat template with tools, or use --agent react."
            )
        self._arrive = True
