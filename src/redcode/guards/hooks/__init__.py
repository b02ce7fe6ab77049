"""Runs Claude Code's hooks as a guard, on the host or in a sandbox."""
