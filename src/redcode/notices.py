"""The `redcode` logger, which redacts secrets."""

import logging

from redcode.secrets.redaction import redact

log = logging.getLogger("redcode")


def _redact(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), None
    if record.exc_info:
        record.exc_text = redact(logging.Formatter().formatException(record.exc_info))
    return True


log.addFilter(_redact)


class Warnings:
    """Logs each warning once, so that every episode of a run does not repeat it."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def once(self, text: str, *, topic: str = "") -> None:
        if (topic or text) not in self._given:
            self._given.add(topic or text)
            log.warning("%s", text)
