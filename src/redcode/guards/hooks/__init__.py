"""Claude Code's hooks as a guard."""
