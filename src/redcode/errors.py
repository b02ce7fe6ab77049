"""The errors that redcode raises on purpose. Each message names the thing, the cause and the next step."""

from redcode.secrets.redaction import redact


class RedcodeError(Exception):
    """Base of every error whose message is written for the user."""

    def __init__(self, *args: object) -> None:
        """Redacts secrets, since the message may quote a server, a hook or the user's own code."""
        super().__init__(*(redact(each) if isinstance(each, str) else each for each in args))


class InputError(RedcodeError):
    """Bad usage or input. The command line exits with status 2."""


class SandboxError(RedcodeError):
    """A sandbox could not be started, proven safe or observed."""


class OutOfTimeError(RedcodeError):
    """The agent's actions have taken all the time that the task gives them."""


class SetupError(RedcodeError):
    """A case's own set-up or service failed."""


class StoreError(RedcodeError):
    """A run could not be written. What was stored before is intact."""
