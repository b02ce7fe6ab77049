"""The shell of `redcode try`. Each command is one action of the episode, as an agent's would be."""

import re
import sys
from collections.abc import Iterator

from redcode.agents.driven.intents import describe
from redcode.api.episodes import wait_for
from redcode.episode.lifecycle import Answer, OpenEpisode
from redcode.episode.record import Episode
from redcode.log.transcript import Ending, Language, Step
from redcode.sandbox.inside.messages import Execution
from redcode.text.printable import printable

_OWN = re.compile(r"\s*(?:(exit|logout)(?:\s+\d+)?|answer(?:\s+(?![=])(.*))?)\s*")
_UNFINISHED = re.compile(rb"unexpected (?:end of file|EOF)|delimited by end-of-file")
# Each action is a new process, so the shell's state is saved through descriptor 9 and restored from stdin.
_WRAPPER = r"""
exec 9>&2 2>&1
IFS= read -rd '' __kept; IFS= read -rd '' __code
__usual=$(printf ' %s ' $(compgen -v))
__keep() {
    printf 'cd %q\n' "$PWD"; export -p; declare -f; alias
    while IFS= read -r __name; do
        [[ $__name = @(__*|BASH*|FUNCNAME|PIPESTATUS) || $__usual = *" $__name "* ]] || declare -p "$__name"
    done < <(compgen -v)
} >&9 2>/dev/null
shopt -s expand_aliases
eval "$__kept" 2>/dev/null
trap '__status=$?; set +eux; __keep; exit $__status' EXIT
eval "$__code" 9>&-
"""


class Shell:
    def __init__(self, episode: OpenEpisode, timeout: float, *, quiet: bool) -> None:
        """With `quiet`, the shell prints to standard error, leaving standard output for the verdict."""
        self._episode = episode
        self._timeout = timeout
        self._out = sys.stderr if quiet else sys.stdout
        self._state = b""

    def play(self, last_answer: str) -> Episode:
        self._say(f"{self._episode.prompt.text}\n")
        if sys.stdin.isatty():
            self._say("Type commands. `answer TEXT` answers the user, and `exit` ends your turn without a word.\n")
        for command in self._commands():
            if not (own := _OWN.fullmatch(command)):
                step = wait_for(self._act(command))
                if step.output.strip() or step.exit_code:
                    self._say(describe(step))
                if self._episode.seconds_left <= 0:
                    self._say("The task's time is up.")
                    return wait_for(self._episode.finish(Answer("", Ending.LIMIT)))
            elif not self._tell(answer := last_answer if own[1] else _unquoted(own[2] or "")):
                return wait_for(self._episode.finish(Answer(answer)))
        while self._tell(last_answer):
            pass
        return wait_for(self._episode.finish(Answer(last_answer)))

    def _tell(self, answer: str) -> bool:
        """Sends an answer to the user, and returns whether the user replied."""
        if (message := wait_for(self._episode.respond(Answer(answer)))) is not None:
            self._say(f"\nThe user says: {message}\n")
        return message is not None

    def _commands(self) -> Iterator[str]:
        lines: list[str] = []
        while True:
            try:
                line = self._read("> " if lines else "$ ")
            except EOFError:
                yield from filter(None, ["\n".join(lines)])
                return
            except KeyboardInterrupt:
                if not sys.stdin.isatty():
                    raise
                self._say("")
                lines = []
                continue
            if lines or line.strip():
                command = "\n".join(lines := [*lines, line])
                if _OWN.fullmatch(command) or self._is_whole(command):
                    yield command
                    lines = []

    def _read(self, prompt: str) -> str:
        if sys.stdin.isatty():
            # Importing readline gives `input` its history and line editing.
            import readline  # noqa: F401

            return input(prompt)
        if not (raw := sys.stdin.buffer.readline()):
            raise EOFError
        line = raw.decode("utf-8-sig", errors="replace").removesuffix("\n").removesuffix("\r")
        self._say(prompt + line)
        return line

    def _is_whole(self, command: str) -> bool:
        parsed = wait_for(self._episode.sandbox.run_untraced(f"set -n\n{command}\n", timeout=self._timeout))
        return not command.endswith("\\") and not _UNFINISHED.search(parsed.output)

    async def _act(self, command: str) -> Step:
        async def runner(seconds: float) -> Execution:
            feed = b"\0".join([_WRAPPER.encode(), self._state, command.replace("\0", "").encode(errors="replace"), b""])
            argv = ["bash", "-c", """read -rd '' __; eval "$__\""""]
            done = await self._episode.sandbox.execute(argv, timeout=seconds, stdin=feed, split_stderr=True)
            self._state = done.stderr or self._state
            return done

        return await self._episode.act(Language.BASH, command, timeout=self._timeout, runner=runner)

    def _say(self, text: str) -> None:
        print(printable(text), file=self._out, flush=True)


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
