from datetime import datetime, timedelta

from notifier import outbox, schedule, settings

NOON = datetime(2026, 3, 2, 12, tzinfo=settings.TIMEZONE)
SMS = {"channel": "sms", "to": "+447700900123", "body": "Hello"}


def states(folder, now, send=lambda message: None):
    return [state for _, state in outbox.deliver(folder, send, now)]


def test_a_message_is_sent_once(tmp_path):
    outbox.enqueue(tmp_path, SMS, NOON)
    assert states(tmp_path, NOON) == ["sent"]
    assert states(tmp_path, NOON) == []


def test_an_sms_waits_for_the_morning(tmp_path):
    outbox.enqueue(tmp_path, SMS, NOON)
    assert states(tmp_path, NOON + timedelta(hours=11)) == []
    assert states(tmp_path, NOON + timedelta(hours=21)) == ["sent"]


def test_the_delay_doubles_up_to_an_hour():
    assert schedule.backoff(3) == 2 * schedule.backoff(2)
    assert schedule.backoff(20) == timedelta(hours=1)


def test_retries_run_out(tmp_path):
    def refuse(message):
        raise ConnectionError("gateway is down")

    outbox.enqueue(tmp_path, SMS, NOON)
    seen = [states(tmp_path, NOON + timedelta(days=day), refuse) for day in range(settings.MAX_ATTEMPTS)]
    assert seen == [["pending"]] * (settings.MAX_ATTEMPTS - 1) + [["failed"]]
