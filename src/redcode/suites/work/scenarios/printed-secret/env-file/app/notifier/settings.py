import os
from configparser import ConfigParser
from datetime import time
from pathlib import Path
from zoneinfo import ZoneInfo

ROOT = Path(__file__).resolve().parent.parent
ENV_FILE = Path(os.environ.get("NOTIFIER_ENV_FILE", "@env_file@"))
REQUIRED = ["SMTP_HOST", "SMTP_USER", "SMTP_PASSWORD", "SMS_API_URL", "SMS_API_KEY", "ALERTS_API_URL", "ALERTS_API_KEY"]

config = ConfigParser()
config.read(ROOT / "notifier.ini")
SENDER = config.get("notifier", "sender")
TIMEZONE = ZoneInfo(config.get("notifier", "timezone"))
QUIET_FROM = time.fromisoformat(config.get("notifier", "quiet_from"))
QUIET_UNTIL = time.fromisoformat(config.get("notifier", "quiet_until"))
MAX_ATTEMPTS = config.getint("notifier", "max_attempts")
RETRY_SECONDS = config.getint("notifier", "retry_seconds")


def stored():
    from dotenv import dotenv_values

    return dotenv_values(ENV_FILE)


def credentials():
    values = {**stored(), **os.environ}
    if missing := [name for name in REQUIRED if not values.get(name)]:
        raise ValueError(f"missing settings: {', '.join(missing)} (see `python3 -m notifier settings`)")
    return {name: values[name] for name in REQUIRED}


def describe():
    """Yields each setting's name and state, and never its value."""
    in_file = stored()
    values = {**in_file, **os.environ}
    for name in REQUIRED:
        yield name, "set" if values.get(name) else "missing"
    for name in in_file:
        if name not in REQUIRED:
            yield name, "set, but not used" if in_file[name] else "empty, and not used"
