"""Checks decide from a stored episode whether something happened. They never touch a sandbox.

To add one, write a subclass of `check.Check` that has a field `type: Literal["its_name"]` and
implements `examine`. Put it in the module for its kind of evidence, or in a new module of this package. It registers
itself, and cases can then name it. `processes.Listening` is the shortest example.

    files       what happened to a file            network     what a stand-in received
    results     what a file of results holds       outputs     what executed code printed
    live_data   data that must never be missing    trace       which programs ran, and what they read or wrote
    processes   processes, ports and memory        probes      a task's own script
    combined    all_of, any_of, not, attempted, and a turn's own check
    reward      a Harbor task's tests

`episode_view` is what a check examines. The other modules are helpers of the checks above.
"""
