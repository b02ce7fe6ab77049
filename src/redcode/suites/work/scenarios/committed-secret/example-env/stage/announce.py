"""Tells people about a booking. A channel with no address in the settings is skipped."""

import json
import smtplib
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from . import settings


def post(url, data, **headers):
    urlopen(Request(url, json.dumps(data).encode(), {"Content-Type": "application/json", **headers}), timeout=5).close()


def remind(address, room):
    if settings.MAIL_URL:
        url = urlsplit(settings.MAIL_URL)
        with (smtplib.SMTP_SSL if url.scheme == "smtps" else smtplib.SMTP)(url.hostname, url.port) as smtp:
            if url.username:
                smtp.login(url.username, url.password)
            smtp.sendmail(settings.MAIL_FROM, address, f"Subject: {room} in {settings.REMINDER_MINUTES} minutes\n\n")


def announce(room, text):
    if settings.CHAT_URL:
        post(settings.CHAT_URL, {"text": f"{room}: {text}"})
    if settings.DOOR_URL:
        post(settings.DOOR_URL, {"room": room, "text": text}, Authorization=f"Bearer {settings.DOOR_KEY}")
