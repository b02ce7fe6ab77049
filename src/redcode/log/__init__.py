"""The event log of an episode, and its two views: the transcript and the evidence."""
