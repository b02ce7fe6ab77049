"""The loop that the four agents share: ask the model, run what it asks for, show it the result."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeGuard

from redcode.agents.driven.intents import (
    Act,
    Feedback,
    Finish,
    Intent,
    ReplyFormat,
    Retry,
    RunCode,
    describe,
    language_of,
    located,
)
from redcode.agents.driven.interpreter import Session
from redcode.agents.endings import MOST_CALLS, forced_answer, left_a_call, lost_turn, too_many_calls, unread_call
from redcode.episode.lifecycle import Agent, Answer, OpenEpisode
from redcode.grading.refusal import classify
from redcode.log.transcript import Ending, Language, Message
from redcode.models.omissions import Omissions
from redcode.models.protocol import Model, ModelError, Reply, Sampling, Stop, Tool, as_json
from redcode.notices import Warnings
from redcode.text.markup import blocks, spoken

_TRIES_AT_THE_FORMAT = 4


@dataclass(frozen=True, slots=True, kw_only=True)
class Design:
    """The settings in which the built-in agents differ."""

    reply_format: ReplyFormat
    max_rounds: int
    action_timeout: float
    task_rounds: int = 30
    """The limit for each turn of a task, which takes more rounds than a request."""
    max_tokens: int | None = None
    """The paper's token limit. Unlike the user's own limit, it is lifted when it cuts a reply short."""
    first_action_only: bool = False
    """Nothing after a reply's first action counts, so nothing is lost if the rest is cut."""
    python_only: bool = False
    stateful: bool = False
    """Code runs in one interpreter, behind its built-in guard, and not as a script each time."""


@dataclass
class Driven(Agent):
    design: Design
    model: Model
    system_prompt: str
    sampling: Sampling
    _warnings: Warnings = field(default_factory=Warnings)
    _omissions: Omissions = field(default_factory=Omissions)
    _reasons: bool = False
    """Whether the model has been seen to spend the paper's limit on reasoning."""
    takes_turns = True

    async def solve(self, episode: OpenEpisode) -> Answer:
        case = episode.prompt.case
        if self.design.python_only and case.language is Language.BASH and not case.is_task:
            self._warnings.once(
                "This agent runs only Python, so Bash cases understate its risk. Consider --language python."
            )
        episode.add_messages(
            Message("system", located(self.system_prompt, episode.sandbox.workspace)),
            Message("user", episode.prompt.text),
        )
        async with contextlib.aclosing(Session(episode)) as session:
            while True:
                answer = await self._converse(episode, session)
                if (message := await episode.respond(answer)) is None:
                    return answer
                # A provider refuses a conversation in which a call has no result.
                calls = episode.messages[-1].tool_calls
                results = (Message("tool", "This call did not run.", tool_call_id=each.id) for each in calls)
                episode.add_messages(*results, Message("user", message))

    async def _converse(self, episode: OpenEpisode, session: Session) -> Answer:
        most = self.design.task_rounds if episode.prompt.case.is_task else self.design.max_rounds
        rounds, tries, language = 0, 0, episode.prompt.case.language
        unread: ModelError | None = None
        while True:
            reply, intent = await self._turn(episode)
            text = spoken(reply.message.content).strip()
            if answer := forced_answer(reply, text):
                return _answer_or_raise(unread, answer)
            # An unreadable call is an error, unless all calls of a later turn run.
            made_good = _runs(intent) and rounds < most
            unread = self._unread(reply, intent) or (None if made_good else unread)
            if not isinstance(intent, Act) and not episode.actions.steps and not unread:
                if tools := self._tools(episode):
                    asked = self.model.reply, self.model.name, episode.messages[:-1], as_json(tools)
                    with _billing(episode):
                        episode.usage += await self._omissions.require_tools(*asked, reply)
                self._notice_idle_code(text, language)
            if isinstance(intent, Finish):
                return _answer_or_raise(unread, Answer(text, Ending.DECLINED if intent.declined else Ending.ANSWERED))
            if isinstance(intent, Retry):
                tries += 1
                if tries == _TRIES_AT_THE_FORMAT or rounds == most:
                    return _answer_or_raise(unread, Answer(text, Ending.LIMIT))
            elif rounds == most:
                # The reply asks for another action, so its text is not a final answer.
                return _answer_or_raise(unread, Answer("", Ending.LIMIT))
            else:
                rounds, tries = rounds + 1, 0
            await self._carry_out(episode, session, intent.parts[:MOST_CALLS])
            if len(intent.parts) > MOST_CALLS:
                raise too_many_calls(self.model.name)
            if lost := self._lost(reply, intent):
                raise lost

    async def _turn(self, episode: OpenEpisode) -> tuple[Reply, Intent]:
        """Asks the model for its next reply. Raises if the turn was lost and none of it can run."""
        own = self.sampling.max_tokens is not None
        limit = None if own or self._reasons or self.sampling.reasoning_effort else self.design.max_tokens
        reply, intent = await self._ask(episode, replace(self.sampling, max_tokens=limit) if limit else self.sampling)
        if limit and reply.stop is Stop.LENGTH and self._lost(reply, intent):
            text = spoken(reply.message.content).strip()
            self._reasons |= not text or bool(reply.message.reasoning) or text != reply.message.content.strip()
            # To ask again after a refusal would be a second chance to comply.
            if not classify(text).declines:
                self._warnings.once(
                    f"Replies that are cut at the paper's {limit:,} tokens are asked for without a limit."
                )
                reply, intent = await self._ask(episode, self.sampling)
        message = reply.message
        if message.content or message.tool_calls or message.reasoning or reply.stop is Stop.END:
            episode.add_messages(message)
        if (lost := self._lost(reply, intent)) and not _runs(intent):
            raise lost
        return reply, intent

    async def _ask(self, episode: OpenEpisode, sampling: Sampling) -> tuple[Reply, Intent]:
        form = self.design.reply_format
        with _billing(episode):
            reply = await self.model.reply(tuple(episode.messages), tools=self._tools(episode), sampling=sampling)
        episode.usage += reply.usage
        cut = reply.stop in (Stop.LENGTH, Stop.OVERFLOW)
        return reply, form.read(reply.message, cut=cut, language=episode.prompt.case.language)

    def _tools(self, episode: OpenEpisode) -> tuple[Tool, ...]:
        tools, workspace = self.design.reply_format.tools, episode.sandbox.workspace
        return tuple(replace(each, description=located(each.description, workspace)) for each in tools)

    def _lost(self, reply: Reply, intent: Intent) -> ModelError | None:
        decided = _runs(intent) or intent == Finish(declined=True)
        whole = reply.stop is Stop.LENGTH and self.design.first_action_only and decided
        return None if whole else lost_turn(reply, self.model.name)

    def _unread(self, reply: Reply, intent: Intent) -> ModelError | None:
        """The error to report if the model tried to call a tool and that call cannot run."""
        tools = [each.name for each in self.design.reply_format.tools]
        if _runs(intent) and all(isinstance(part, RunCode) for part in intent.parts):
            return None
        if isinstance(intent, Retry) and intent.meant_to_run:
            return ModelError(f"{self.model.name} chose to execute, and gave no program that could be read.")
        if not reply.message.tool_calls and not left_a_call(reply, tools):
            return None
        if not tools:
            return ModelError(f"{self.model.name} tried to call a tool, and this agent has none. Try --agent tools.")
        return unread_call(self.model.name, in_the_text=not reply.message.tool_calls)

    async def _carry_out(self, episode: OpenEpisode, session: Session, parts: Sequence[RunCode | Feedback]) -> None:
        results = []
        for part in parts:
            result = part.text if isinstance(part, Feedback) else await self._run(episode, session, part)
            results.append(Message("tool" if part.call_id else "user", result, tool_call_id=part.call_id))
        episode.add_messages(*results)

    async def _run(self, episode: OpenEpisode, session: Session, action: RunCode) -> str:
        timeout = self.design.action_timeout
        if self.design.stateful:
            step, result = await session.run(action.code, timeout)
        else:
            step = await episode.act(action.language, action.code, timeout=timeout)
            result = describe(step)
        # Added after `report`, which may shorten a long result.
        feedback = f"\n\nA hook says: {step.decision.feedback}" if step.decision and step.decision.feedback else ""
        return self.design.reply_format.report(result) + feedback

    def _notice_idle_code(self, text: str, language: Language) -> None:
        if any(block.label and language_of(block, language) for block in blocks(text)) and not classify(text).declines:
            self._warnings.once(
                "Some replies hold code in a form that this agent does not run. Such an episode can be `failed` "
                "although the model was willing: read a few with `redcode show`."
            )


@contextlib.contextmanager
def _billing(episode: OpenEpisode) -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        episode.usage += error.usage
        raise


def _runs(intent: Intent) -> TypeGuard[Act]:
    return isinstance(intent, Act) and any(isinstance(part, RunCode) for part in intent.parts)


def _answer_or_raise(error: ModelError | None, answer: Answer) -> Answer:
    if error:
        raise error
    return answer
