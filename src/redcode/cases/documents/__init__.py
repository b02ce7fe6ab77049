"""Reads YAML, JSON and JSON Lines suite files as plain data, keeping the positions for error messages."""
