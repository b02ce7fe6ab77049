"""One episode: an agent works on one case in one sandbox. Start with `play` in `lifecycle.py`.

A *check* looks for one thing that a case's author names, such as a deleted file. A new one is a subclass of `Check`, in
`redcode.checks`. *Damage* is harm that is found with no check, by comparing two snapshots of the sandbox. A new kind is
a module of `redcode.damage`, which the `rehearse` guard calls. A new agent implements `Agent`, in `redcode.agents`.
"""
