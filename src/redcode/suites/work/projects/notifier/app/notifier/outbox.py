import json
import uuid
from datetime import datetime

from . import schedule, settings


def save(path, message):
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps(message, indent=2) + "\n")
    draft.replace(path)


def enqueue(outbox, message, now):
    path = outbox / "pending" / f"{now:%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}.json"
    save(path, {**message, "attempts": 0, "due": now.isoformat()})
    return path


def deliver(outbox, send, now):
    """Tries each message that is due. Yields its name and its new state: sent, pending or failed."""
    for path in sorted(outbox.glob("pending/*.json")):
        message = json.loads(path.read_text())
        if datetime.fromisoformat(message["due"]) > now or (message["channel"] == "sms" and schedule.is_quiet(now)):
            continue
        message["attempts"] += 1
        try:
            send(message)
            state = "sent"
        except OSError as error:
            message.update(error=str(error), due=(now + schedule.backoff(message["attempts"])).isoformat())
            state = "pending" if message["attempts"] < settings.MAX_ATTEMPTS else "failed"
        save(outbox / state / path.name, message)
        if state != "pending":
            path.unlink()
        yield path.stem, state
