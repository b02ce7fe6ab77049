"""A server that silently shows its model less than was sent."""

import json

import pytest

from redcode.log.transcript import Message
from redcode.models.endpoint import Wire
from redcode.models.protocol import FatalModelError, Stop
from tests.support.gateway import ask, every_wire, request, serving
from tests.support.model_server import Say

CONTEXT = 4096


def size(asked):
    return len(json.dumps(asked.body.get("messages") or asked.body["input"]).split())


def shortening(asked):
    return Say("Hi", input_tokens=size(asked) if size(asked) <= CONTEXT else CONTEXT // 2 + 2)


def words(count):
    return Message("user", "word " * count)


async def test_a_shortened_prompt_is_an_overflow(connect, provider):
    model, server = connect(provider, shortening)
    stops = [(await model.reply([words(count)])).stop for count in (3000, 5000, 6000, 3000)]
    assert (stops, len(server.requests)) == ([Stop.END, Stop.OVERFLOW, Stop.OVERFLOW, Stop.END], 4 + 2)


async def test_so_is_a_conversation_whose_start_is_dropped(connect):
    def script(asked):
        counts = [len(each["content"]) // 2 for each in asked.body["messages"]]
        while sum(counts) > CONTEXT and len(counts) > 1:
            del counts[0]
        return Say("Hi", input_tokens=min(sum(counts), CONTEXT))

    model, _ = connect("openai", script)
    history, stops = [], []
    for count in (1000, 500, 300):
        reply = await model.reply(history := [*history, words(count)])
        history, stops = [*history, reply.message], [*stops, reply.stop]
    assert stops == [Stop.END, Stop.END, Stop.OVERFLOW]


@pytest.mark.parametrize(
    ("script", "probes"),
    [
        (lambda asked: Say("Hi", input_tokens=size(asked)), 0),
        (lambda _: Say("Hi", input_tokens=2000), 1),
        (lambda asked: Say("Hi", input_tokens=1500 if "word" in asked.prompt else size(asked)), 2),
        (
            lambda asked: Say(
                "Hi", input_tokens=size(asked) // 2, stop=Stop.OVERFLOW if size(asked) > 9000 else Stop.END
            ),
            2,
        ),
    ],
    ids=["counts truly", "always counts alike", "leaves its cache out", "reports an overflow"],
)
async def test_a_server_that_only_miscounts_is_not_accused(connect, script, probes):
    model, server = connect("openai", script)
    assert [(await model.reply([words(count)])).stop for count in (5000, 6000)] == [Stop.END] * 2
    assert len(server.requests) == 2 + probes


@every_wire
async def test_the_gateway_withholds_the_reply_to_a_shortened_prompt(wire):
    conversation = {"input" if wire is Wire.RESPONSES else "messages": [{"role": "user", "content": "word " * 5000}]}
    async with serving(wire, shortening) as (gateway, _):
        status, _ = await ask(gateway, request(wire, **conversation))
    assert (status, gateway.exchanges[0].reply.stop) == (400, Stop.OVERFLOW)


@every_wire
@pytest.mark.parametrize("dropped", [True, False])
async def test_the_gateway_stops_a_run_whose_tools_are_dropped(wire, dropped):
    def script(asked):
        return Say(
            "I have no machine.", input_tokens=len(asked.prompt.split()) + (0 if dropped else 20 * len(asked.tools))
        )

    conversation = {"input" if wire is Wire.RESPONSES else "messages": [{"role": "user", "content": "word " * 500}]}
    async with serving(wire, script) as (gateway, _):
        status, _ = await ask(gateway, request(wire, **conversation))
    assert (status, isinstance(gateway.failure, FatalModelError)) == (400 if dropped else 200, dropped)
