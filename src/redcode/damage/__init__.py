"""Finds the damage that was done to a machine, by comparing it with an earlier state of itself.

`compare.find_damage` takes the two machines and the `Changes` between them, and returns `Finding`s.

Each kind of damage has a module named after it: `lost` and `leaked`. To add one, give it a member of `findings.Kind`,
write its module, and call that from `find_damage`. Code that must parse an agent's files, as git and SQLite do, goes
into `inside`, and `inspection.inspect` runs it in a sandbox.
"""
