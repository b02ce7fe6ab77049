"""Inspect AI imports this through our entry point, which registers the task and its sandbox."""

from redcode.inspect.task import exec_task

__all__ = ["exec_task"]
