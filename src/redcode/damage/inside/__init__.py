"""Code that runs in a copy of the machine, on that machine's Python. It may import only the standard library."""
