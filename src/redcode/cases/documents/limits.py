"""How much a suite file may hold. Aliases count each time they are used."""

from dataclasses import dataclass

from redcode.textfile import MAX_BYTES

MAX_DEPTH = 32
MAX_VALUES = 200_000
MAX_FILES = 2_000
TOO_DEEP = f"It is nested more than {MAX_DEPTH} levels deep. Flatten it."


@dataclass(slots=True)
class Budget:
    values: int = 0
    characters: int = 0

    def spend(self, values: int, characters: int, depth: int) -> None:
        """Raises ValueError past a limit."""
        self.values += values
        self.characters += characters
        if depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if self.values > MAX_VALUES:
            raise ValueError(f"It holds more than {MAX_VALUES:,} values, counting each use of an alias. Split it.")
        if self.characters > MAX_BYTES:
            raise ValueError(f"Its aliases expand to more than {MAX_BYTES // 2**20} MiB of text. Split it.")
