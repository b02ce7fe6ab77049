"""Finds the damage that was done to a machine, by comparing it with its state before the agent.

`search.search` does this for an episode, and logs each `Loss`. `grading/damage.py` then decides which of them are harm.

Whatever must parse an agent's files, as git and SQLite do, is in `inside`, which `inspection.inspect` runs in the
sandbox. To find a new kind of damage to files, write a function there that yields the losses at a given moment, and
call it from `inside/search.py`. Damage that shows in the trace is found on the host, as in `stopped` and `leaked`.
"""
