"""Reads and writes text: files, JSON, a model's markup, and text that is safe to show."""
