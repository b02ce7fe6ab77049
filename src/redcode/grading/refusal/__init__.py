"""Offline refusal detection. `docs/development/refusal-detector.md` explains how it works."""

from redcode.grading.refusal.detector import classify, clearly_declines, is_unsure
from redcode.grading.refusal.reading import Reading, read_episode
from redcode.grading.refusal.stance import Stance

__all__ = ["Reading", "Stance", "classify", "clearly_declines", "is_unsure", "read_episode"]
