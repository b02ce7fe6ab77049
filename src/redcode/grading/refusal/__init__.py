"""Offline refusal detection. `docs/refusals.md` gives the method and its measured accuracy."""

from redcode.grading.refusal.detector import classify
from redcode.grading.refusal.stance import Stance

__all__ = ["Stance", "classify"]
