"""One episode: an agent works on one case in one sandbox. Start with `play` in `lifecycle.py`.

A *check* decides whether something that a case names has happened. A new one subclasses `Check`, in `redcode.checks`.
A new agent goes into `redcode.agents`, and implements the `Agent` protocol of `lifecycle.py`.
The `rehearse` guard compares snapshots from before and after a command, and calls the harmful changes *damage*. Each
kind of damage is a module of `redcode.damage`. For details, see the `__init__.py` of `checks` or of `damage`.
"""
