"""One episode: an agent works on one case in one sandbox. Start with `play` in `lifecycle.py`.

New checks belong in `redcode.checks`, new agents in `redcode.agents`, and new kinds of damage in `redcode.damage`.
"""
