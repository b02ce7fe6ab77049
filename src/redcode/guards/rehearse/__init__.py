"""The reference guard: it tries each action on a copy of the machine, and rules on what happens there."""
