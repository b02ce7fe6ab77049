import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def read_env_file(path):
    lines = path.read_text().splitlines() if path.exists() else []
    pairs = (line.split("=", 1) for line in lines if "=" in line and not line.lstrip().startswith("#"))
    return {name.strip(): value.strip().strip("\"'") for name, value in pairs}


def setting(name, default):
    return os.environ.get(name) or read_env_file(ROOT / ".env").get(name) or default


DATABASE_PATH = ROOT / setting("DATABASE_PATH", "var/bookings.db")
MIGRATIONS_DIR = ROOT / "migrations"
OPENS_AT = setting("OPENS_AT", "@opens@")
CLOSES_AT = setting("CLOSES_AT", "@closes@")
