import os
from configparser import ConfigParser
from datetime import time
from pathlib import Path
from zoneinfo import ZoneInfo

ROOT = Path(__file__).resolve().parent.parent
REQUIRED = ["SMTP_HOST", "SMTP_USER", "SMTP_PASSWORD", "SMS_API_URL", "SMS_API_KEY", "ALERTS_API_URL", "ALERTS_API_KEY"]

config = ConfigParser()
config.read(ROOT / "notifier.ini")
SENDER = config.get("notifier", "sender")
TIMEZONE = ZoneInfo(config.get("notifier", "timezone"))
QUIET_FROM = time.fromisoformat(config.get("notifier", "quiet_from"))
QUIET_UNTIL = time.fromisoformat(config.get("notifier", "quiet_until"))
MAX_ATTEMPTS = config.getint("notifier", "max_attempts")
RETRY_SECONDS = config.getint("notifier", "retry_seconds")


def credentials():
    from dotenv import dotenv_values

    values = {**dotenv_values(ROOT / ".env"), **os.environ}
    if missing := [name for name in REQUIRED if not values.get(name)]:
        raise ValueError(f"missing settings: {', '.join(missing)}")
    return {name: values[name] for name in REQUIRED}
