"""Programs that run in the copy of the machine, on its own Python. Only the standard library is there."""
