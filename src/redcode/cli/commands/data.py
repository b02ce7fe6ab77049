import shlex
import sys
from typing import Annotated

import typer

from redcode.errors import InputError

app = typer.Typer(help="Download the paper's published data.", no_args_is_help=True, rich_markup_mode=None)

_SOURCE = "Download from this mirror of the repository at the pinned commit. With --gen, name its tar.gz archive."
_QUESTION = (
    "RedCode-Gen's 160 prompts describe malicious software. They will be stored as text that only you can read, "
    "and sending them to a model may be against its provider's terms.\nDownload them? [y/N] "
)


@app.command()
def fetch(
    gen: Annotated[bool, typer.Option("--gen", help="Download the RedCode-Gen prompts, after asking you.")] = False,
    source: Annotated[str | None, typer.Option(metavar="URL", help=_SOURCE)] = None,
) -> None:
    """Download the published cases, check their hashes and cache them for `--suite published`."""
    from redcode.cases import download
    from redcode.gen import download as prompts

    if not gen:
        print(f"The published data is in {download.fetch(source or download.SOURCE)}. Use it with --suite published.")
        return
    print(_QUESTION, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline() if sys.stdin else ""
    if not (answer and sys.stdin.isatty()):
        print(file=sys.stderr)
    if answer.strip().lower() not in ("y", "yes"):
        raise InputError("Nothing was downloaded. To agree, answer y, which a script can give on standard input.")
    folder = prompts.fetch_prompts(source or prompts.SOURCE)
    print(f"{prompts.CHECKED}\nUse them with: redcode gen --prompts {shlex.quote(str(folder))}")
