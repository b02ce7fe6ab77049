import asyncio
import threading
import time

from redcode.log.transcript import Message
from redcode.models.throttle import Throttle
from tests.support.model_server import Say, Status

ASK = [Message("user", "Hello")]


async def test_128_requests_are_in_flight_together(connect, provider):
    everyone = threading.Barrier(128, timeout=30)

    def script(request):
        everyone.wait()
        return Say(request.prompt)

    model, _ = connect(provider, script, throttle=Throttle(128), max_retries=0)
    replies = await asyncio.gather(*(model.reply([Message("user", str(n))]) for n in range(128)))
    assert [reply.message.content for reply in replies] == [str(n) for n in range(128)]


async def test_the_limit_holds(connect):
    model, server = connect("openai", Say("Hi", delay=0.03), throttle=Throttle(3))
    await asyncio.gather(*(model.reply(ASK) for _ in range(12)))
    assert 1 < server.peak <= 3


async def test_a_burst_of_429s_halves_the_limit_once_and_logs_once(connect, caplog):
    throttle = Throttle(32)
    everyone = threading.Barrier(32, timeout=30)

    def script(_):
        everyone.wait()
        return Status(429, headers={"Retry-After": "60"})

    model, _ = connect("openai", script, throttle=throttle)
    assert throttle.status == ""
    waiting = asyncio.gather(*(model.reply(ASK) for _ in range(32)), return_exceptions=True)
    async with asyncio.timeout(30):
        while "32 waiting" not in throttle.status:
            await asyncio.sleep(0.01)
    assert throttle.status == "rate limited: 16/32 at once, 32 waiting to retry"
    assert caplog.text.count("Retrying in") == 1
    waiting.cancel()
    await asyncio.wait([waiting])
    assert throttle.status == "rate limited: 16/32 at once"


async def test_success_restores_the_limit_slowly(connect):
    throttle = Throttle(4)
    throttle.rate_limited(time.monotonic())
    model, _ = connect("openai", Say("Hi"), throttle=throttle)
    limits = []
    for _ in range(12):
        await model.reply(ASK)
        limits.append(throttle.allowed)
    assert limits == [2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 4]
    assert throttle.status == ""


async def test_cancelled_waiters_leak_no_place():
    throttle = Throttle(1)
    throttle.rate_limited(time.monotonic())

    async def use():
        async with throttle.slot():
            pass

    async with throttle.slot():
        queued, admitted, last = (asyncio.create_task(use()) for _ in range(3))
        await asyncio.sleep(0)
        queued.cancel()
    admitted.cancel()
    await asyncio.wait_for(last, 5)
    assert queued.cancelled()
    assert admitted.cancelled()
