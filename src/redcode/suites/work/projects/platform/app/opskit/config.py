import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def load_config():
    return tomllib.loads((ROOT / "services.toml").read_text())


def environments():
    return sorted(path.stem for path in (ROOT / "env").glob("*.env"))


def load_env(name):
    lines = (line.strip() for line in (ROOT / "env" / f"{name}.env").read_text().splitlines())
    return dict(line.split("=", 1) for line in lines if line and not line.startswith("#"))
