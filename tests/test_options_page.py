"""docs/reference/options.md says what the settings and the command line say."""

import subprocess
import sys
from pathlib import Path

import typer

from redcode.cli import app

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/reference/options.md").read_text(encoding="utf-8")


def test_the_page_is_up_to_date():
    made = subprocess.check_output([sys.executable, ROOT / "scripts/options.py"], encoding="utf-8")
    assert made == PAGE, "Run: .venv/bin/python scripts/options.py > docs/reference/options.md"


def test_every_option_is_on_the_page_with_a_sentence():
    top = typer.main.get_command(app).commands.values()
    commands = [leaf for each in top for leaf in getattr(each, "commands", {"": each}).values()]
    for text in (each.help for command in commands for each in (command, *command.params)):
        assert text[0].isupper() and text.endswith(".") and text in PAGE, text
