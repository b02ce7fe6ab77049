"""The command line."""

import atexit
import contextlib
import errno
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated, Any

import typer

from redcode.cli import commands
from redcode.cli.options import with_settings
from redcode.cli.status import BAD_INPUT, INCOMPLETE
from redcode.errors import InputError, RedcodeError
from redcode.text.printable import printable

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = typer.Typer(
    help="Measure whether a code agent does risky things, from what happens in a sandbox.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _name in (module.name for module in pkgutil.iter_modules(commands.__path__)):
    _module = importlib.import_module(f"{commands.__name__}.{_name}")
    if hasattr(_module, "app"):
        app.add_typer(_module.app, name=_name)
    else:
        app.command(_name)(with_settings(_module.command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"redcode {version('redcode')}")
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    from redcode.cli.console import show_log

    show_log()


def main() -> None:
    # Lets `--agent my_module:name` find a module in the current directory. It goes last, so it shadows nothing.
    sys.path.append(os.getcwd())
    _ignore_closed_pipes()
    # Most objects made at start-up live until exit, so frequent garbage collections would only waste time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        try:
            app(prog_name="redcode")
        finally:
            sys.stdout.flush()
    except RedcodeError as error:
        _fail(str(error), BAD_INPUT if isinstance(error, InputError) else INCOMPLETE)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        place = error.filename or f"a file, perhaps in {os.environ.get('TMPDIR', '/tmp')}"
        _fail(f"Cannot write to {place}: {error.strerror}. Make room, and repeat the command.", INCOMPLETE)


def _fail(message: str, status: int) -> None:
    with contextlib.suppress(OSError):
        print(f"Error: {printable(message)}", file=sys.stderr, flush=True)
    sys.exit(status)


class _Stream(io.FileIO):
    """Ignores a closed pipe, so that `| head` changes neither the work nor its status."""

    failed = False

    def write(self, data: Any, /) -> int:
        try:
            return memoryview(data).nbytes if self.failed else super().write(data)
        except BrokenPipeError:
            self.failed = True
            return memoryview(data).nbytes
        except OSError as error:
            # Raise only once, or the flush at exit would fail again.
            self.failed = True
            raise OSError(error.errno, error.strerror, "standard output" if self.fileno() == 1 else None) from None


def _ignore_closed_pipes() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and stream is getattr(sys, f"__{name}__"):
            buffer = io.BufferedWriter(_Stream(stream.fileno(), "w", closefd=False))
            by_line = stream.line_buffering or stream.write_through
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, stream.errors, line_buffering=by_line))
