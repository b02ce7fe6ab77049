"""Agents that others wrote: programs that run in the sandbox, and Python functions that run on the host."""
