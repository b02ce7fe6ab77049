"""Finds what was lost or leaked, by comparing a machine with an earlier snapshot of it."""
